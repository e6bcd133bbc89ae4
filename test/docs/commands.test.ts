// Runs the manual's commands, page by page, in a folder that has a copy of examples/.
// In a `console` block the output must be what the page shows, where `...` stands for anything that is left out.
// With `-u`, vitest replaces an output that differs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { parseArguments } from '../../src/cli/program.js';
import { BIN, ROOT } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { CODE_BLOCK, ddbloadWords, type Example, examplesIn, needsAws, PAGES, textOf } from './manual.js';

/** At the start of a line of output, it stands for the user's interrupt. */
const CTRL_C = '^C';

/** What differs from one run or machine to the next. */
const VARYING = [
  /\d{4}-?\d\d-?\d\dT[\d:.]+Z(?!")/g,
  /\b[\da-f]{16,}\b/g,
  / *\b[\d.]+ (s|min)\b/g,
  /[\d.]+% throttled|bottleneck: [^.]+/g,
  /The limit is .*/g,
  /\d+ read units? \(\w+\)/g,
  // Which of many changed orders become the examples depends on the threads.
  /customer="c\d+", id=\d+|(?<=[-+] city: ).*/g,
  // The rows and the advice of bench.
  /^ +\d+ +\d.*\$.*|^Use (about )?[\d,]+ WCU.*/gm,
];
/** What depends on the moment of an interrupt. */
const COUNTS = /([\d,]+ (written|skipped|unsent)(, )?)+|\d[\d,]*| and saved.*units?/g;
/** A slow machine prints these on the way. */
const PROGRESS_LINE = /^\w+( \d+%)? \| [\d,]+ rows \|/;

function matches(shown: string[], printed: string[], varying: RegExp[]): boolean {
  const steady = (lines: string[]) => varying.reduce((text, part) => text.replace(part, ''), `${lines.join('\n')}\n`);
  const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const pattern = steady(shown)
    .split(/\.\.\.\n?/)
    .map(literal)
    .join('[^]*');
  return new RegExp(`^${pattern}$`).test(steady(printed));
}

class Terminal {
  readonly #dir: string;
  #exitCode = 0;
  #wasInterrupted = false;

  constructor() {
    const { dir, file } = scratch();
    this.#dir = realpathSync(dir);
    cpSync(`${ROOT}examples`, `${dir}/examples`, { recursive: true });
    chmodSync(file('bin/ddbload', `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`), 0o755);
  }

  async run(command: string, interrupts = false): Promise<{ exitCode: number; lines: string[] }> {
    const dir = this.#dir;
    // Set the last exit code again, for a command that shows it.
    const script = `exec 2>&1; (exit ${this.#exitCode}); ${interrupts ? 'exec ' : ''}${command}`;
    const PATH = `${dir}/bin:${process.env.PATH}`;
    const env = { ...process.env, PATH, LC_ALL: 'C', TMPDIR: dir, XDG_STATE_HOME: `${dir}/state` };
    const shell = spawn('sh', ['-c', script], { cwd: dir, env, stdio: ['ignore', 'pipe', 'ignore'] });
    onTestFinished(() => void shell.kill('SIGKILL'));
    let output = '';
    shell.stdout.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
    const closed = once(shell, 'close');
    if (interrupts) {
      await expect.poll(() => output, { timeout: 60_000 }).toContain('WCU/s');
      await sleep(1000);
      output += CTRL_C;
      shell.kill('SIGINT');
    }
    [this.#exitCode] = await closed;
    const asAtHome = output.replaceAll(`${dir}/state`, '~/.local/state').replaceAll(dir, '~/ddbload');
    const lines = asAtHome
      .split('\n')
      .slice(0, -1)
      .filter((line) => !PROGRESS_LINE.test(line));
    return { exitCode: this.#exitCode, lines };
  }

  /** The output that the page should show: its own, if that differs only in what varies. */
  async outputFor({ command, shown = [] }: Example): Promise<string[]> {
    const interrupts = shown.some((line) => line.startsWith(CTRL_C));
    const varying = [...VARYING];
    if (interrupts || this.#wasInterrupted) varying.push(COUNTS);
    this.#wasInterrupted = interrupts;
    const { lines } = await this.run(command, interrupts);
    return matches(shown, lines, varying) ? shown : lines;
  }
}

test.each(PAGES)('the commands in %s work as it says', async (page) => {
  const terminal = new Terminal();
  let text = textOf(page);
  for (const [block, language, content] of text.matchAll(CODE_BLOCK)) {
    const examples = examplesIn(language!, content!);
    const calls = examples.flatMap(({ command }) => {
      const words = ddbloadWords(command);
      return words ? [{ command, words }] : [];
    });
    const [onAws, offline] = [
      calls.filter(({ words }) => needsAws(words)),
      calls.filter(({ words }) => !needsAws(words)),
    ];
    for (const { command, words } of onAws) expect(() => parseArguments(words), command).not.toThrow();

    if (language === 'console') {
      expect(onAws, 'Output that is shown must come from commands that run here').toEqual([]);
      const transcript: string[] = [];
      for (const example of examples) transcript.push(`$ ${example.command}`, ...(await terminal.outputFor(example)));
      text = text.replace(block, () => ['```console', ...transcript, '```'].join('\n'));
      continue;
    }
    for (const { command } of offline) {
      const { exitCode, lines } = await terminal.run(command);
      expect(exitCode, [command, ...lines].join('\n')).toBe(0);
    }
  }
  await expect(text).toMatchFileSnapshot(ROOT + page);
});
