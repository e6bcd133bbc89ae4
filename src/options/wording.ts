// Messages are written once, for the command line. This rewords them for a caller of the library.
import { optionNameOf, specOf } from './catalog.js';
import { ALL_COMMANDS } from './spec.js';

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
/** Bare or in a shell's quotes. The punctuation after it is the sentence's. */
const WORD = String.raw`(?:'[^']*'|[.,](?= |$)|[^\s'"]*[^\s'".,;:)])`;
/** A command to run in a terminal is right as it stands. */
const COMMAND_LINE = String.raw`\b(?:ddbload (?:${ALL_COMMANDS.join('|')})|aws [\w-]+ [\w-]+)(?: (?!--)${WORD})?(?: --[\w-]+(?: (?!--)${WORD})?)+`;
const FLAG = String.raw`(?<![^\s(])--(?<flag>[a-z]+(?:-[a-z]+)*)(?![\w/-]|\.\w)(?= (?<next>${WORD})|)`;

const asPattern = (text: string) => text.replace(/[^\w ]/g, (symbol) => `\\u${hexOf(symbol)}`);
const hexOf = (symbol: string) => symbol.charCodeAt(0).toString(16).padStart(4, '0');

function accepts(name: string, value: string): boolean {
  try {
    specOf(name)!.parse(value);
    return true;
  } catch {
    return false;
  }
}

/** Whether the word after a flag is its value, as in `--mode put`, or the rest of the sentence, as in `--key describes`. */
function isValueOf(name: string, word: string, before: string): boolean {
  if (word.startsWith('--') || !accepts(name, word)) return false;
  const isExample = /(as in|such as) $/.test(before);
  const takesAnyWord = accepts(name, 'anything');
  return isExample || !takesAnyWord || !/^[a-z(]+$/.test(word);
}

/**
 * Turns `--max-errors` into `maxErrors`, and `--mode put` into `mode: 'put'`. Quoted text, paths and each of
 * `usersTexts` are left as they are.
 */
export function withOptionNames(message: string, usersTexts: string[] = []): string {
  const kept = [QUOTED, COMMAND_LINE, ...usersTexts.filter((text) => text.includes('--')).map(asPattern)];
  let reworded = '';
  let end = 0;
  for (const match of message.matchAll(new RegExp([...kept, FLAG].join('|'), 'g'))) {
    const { flag, next } = match.groups!;
    const name = flag && optionNameOf(flag);
    if (!name || !specOf(name) || match.index < end) continue;
    const value = next?.replace(/^'(.*)'$/, '$1');
    const hasValue = value !== undefined && isValueOf(name, value, message.slice(0, match.index));
    reworded += message.slice(end, match.index) + (hasValue ? `\`${name}: ${literalOf(value)}\`` : `\`${name}\``);
    end = match.index + match[0].length + (hasValue ? 1 + next!.length : 0);
  }
  return reworded + message.slice(end);
}

const literalOf = (value: string) => (/^\d+$/.test(value) ? value : `'${value.replace(/['\\]/g, '\\$&')}'`);
