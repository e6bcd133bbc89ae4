// Drives the built command line, as a user's shell would.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import type { BenchSummary, CheckSummary, ConvertSummary, SyncSummary, VerifySummary } from '../../src/index.js';
import type { Row } from './wire.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = `${ROOT}bin/ddbload.js`;

type Word = string | number;
type AnySummary = BenchSummary & CheckSummary & ConvertSummary & SyncSummary & VerifySummary;

export interface Launch {
  env?: Record<string, string | undefined>;
  /** Text for standard input, or null to leave it open. */
  stdin?: string | Uint8Array | null;
  /** Print for a person rather than with --json. */
  plain?: boolean;
}

export interface Ended {
  code: number | string;
  stdout: string;
  stderr: string;
  summary: AnySummary;
}

export class Cli {
  constructor(
    readonly dir: string,
    public env: Launch['env'] = {},
  ) {}

  start(
    words: Word[],
    { env, stdin = '', plain }: Launch = {},
  ): { child: ChildProcessWithoutNullStreams; ended: Promise<Ended> } {
    const args = [BIN, ...words.map(String), ...(plain ? [] : ['--json'])];
    const child = spawn(process.execPath, args, {
      cwd: this.dir,
      env: { ...process.env, TMPDIR: this.dir, ...this.env, ...env },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    child.stdin.on('error', () => {});
    if (stdin !== null) child.stdin.end(stdin);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = once(child, 'close').then(([code, signal]) => ({
      ...output,
      code: code ?? signal,
      summary: plain || !output.stdout ? undefined : JSON.parse(output.stdout),
    }));
    return { child, ended };
  }

  async run(words: Word[], { exit = 0, ...launch }: Launch & { exit?: number } = {}): Promise<Ended> {
    return endedWith(await this.start(words, launch).ended, exit);
  }
}

/** Checks what holds of every run: its exit code, no stack trace, and counts that add up. */
export function endedWith(ended: Ended, exit: number): Ended {
  expect(ended.code, ended.stderr).toBe(exit);
  expect(ended.stderr).not.toMatch(/^\s+at /m);
  if (ended.summary) {
    const { read, ...outcomes } = ended.summary.rows;
    expect(Math.min(...Object.values(outcomes))).toBeGreaterThanOrEqual(0);
    expect(Object.values(outcomes).reduce((sum, rows) => sum + rows)).toBe(read);
    if (exit === 0 || exit === 3) expect(outcomes.unsent).toBe(0);
  }
  return ended;
}

export const readLines = (path: string) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const toNdjson = (rows: unknown[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export function toCsv(rows: Row[]): string {
  const cell = (value: unknown) =>
    /[",\r\n]/.test(String(value)) ? `"${String(value).replaceAll('"', '""')}"` : value;
  return [Object.keys(rows[0]!), ...rows.map(Object.values)].map((cells) => `${cells.map(cell).join()}\n`).join('');
}

export const until = (condition: () => boolean | Promise<boolean>) =>
  expect.poll(condition, { timeout: 60_000, interval: 10 }).toBe(true);
