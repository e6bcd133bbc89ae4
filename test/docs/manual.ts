// Reads the pages of the manual, and the links and commands in them.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../support/cli.js';

const inDocs = readdirSync(`${ROOT}docs`).filter((name) => name.endsWith('.md'));
export const PAGES = ['README.md', 'CONTRIBUTING.md', ...inDocs.map((name) => `docs/${name}`)];

export const textOf = (page: string): string => readFileSync(ROOT + page, 'utf8');

/** Its groups are the language and the text. */
export const CODE_BLOCK = /^ *```(\w*)\n([\s\S]*?)^ *```$/gm;

export const proseOf = (page: string): string => textOf(page).replace(CODE_BLOCK, '');

/** Each target is a path from the root of the repository. */
export function linksOf(page: string) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

export const ALL_LINKS = [...PAGES, 'CHANGELOG.md', 'examples/README.md'].flatMap(linksOf);

export interface Example {
  /** As the page spells it, without the prompt. */
  command: string;
  /** The lines after it, in a block that has prompts. */
  shown?: string[];
}

export function examplesIn(language: string, block: string): Example[] {
  // A backslash at the end of a line continues the command.
  const lines = block.trimEnd().split(/(?<!\\)\n/);
  if (language === 'sh') return lines.map((command) => ({ command: command.trim() }));
  if (!block.startsWith('$ ')) return [];
  const examples: Example[] = [];
  for (const line of lines) {
    if (line.startsWith('$ ')) examples.push({ command: line.slice(2), shown: [] });
    else examples.at(-1)!.shown!.push(line);
  }
  return examples;
}

const WORD = /(?:'[^']*'|"[^"]*"|[^\s'"])+/g;
const END_OF_COMMAND = /^([|&;#<>]|2>)/;

/** The words that a line of shell passes to ddbload, or undefined if it does not call it. */
export function ddbloadWords(command: string): string[] | undefined {
  const words = [...(command.replaceAll('\\\n', ' ').match(WORD) ?? [])];
  const start = words.findIndex((word, i) => word === 'ddbload' && (i === 0 || /^[|&]|=/.test(words[i - 1]!)));
  if (start < 0) return undefined;
  const end = words.findIndex((word, i) => i > start && END_OF_COMMAND.test(word));
  return words.slice(start + 1, end < 0 ? undefined : end).map((word) => word.replace(/(['"])(.*?)\1/g, '$2'));
}

export function needsAws(words: string[]): boolean {
  if (words.some((word) => /^s3:|^--source-/.test(word))) return true;
  if (words.some((word) => /^--(local|help|version)/.test(word))) return false;
  const describesTable = words.includes('--key') || words.includes('--schema');
  return !(describesTable && ['check', 'convert'].includes(words[0]!));
}
