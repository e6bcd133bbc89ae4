// Runs one command through the library, with signals, printing and an exit code.
import { constants } from 'node:os';
import { perform } from '../commands/perform.js';
import { codeOf, DdbloadError } from '../errors.js';
import { valuesInConfig } from '../options/config.js';
import type { Controls } from '../options/public.js';
import { emptySummary, type Summary } from '../summary.js';
import { printable } from '../util/text.js';
import { closingEvents } from './closing-events.js';
import { JsonLog } from './json-log.js';
import type { Log } from './log.js';
import type { Invocation } from './program.js';
import { resumeLines } from './resume-command.js';
import { Terminal } from './terminal.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
type StopSignal = (typeof STOP_SIGNALS)[number] | 'SIGPIPE';

/** How the command line prints. The library knows nothing of these options. */
export interface Printing {
  json?: unknown;
  quiet?: unknown;
  logFormat?: unknown;
  /** Standard output carries the command's data, so the summary must go elsewhere. */
  isOutputData?: boolean;
}

const summaryStream = ({ isOutputData }: Printing) => (isOutputData ? process.stderr : process.stdout);

const openLog = ({ logFormat }: Printing): Log => (logFormat === 'json' ? new JsonLog() : new Terminal());

function exitCodeOf({ status, capacity }: Summary, signal: StopSignal | undefined): number {
  if (capacity?.stillRaised) return 4;
  if (status === 'interrupted') return signal ? 128 + constants.signals[signal] : 1;
  return { complete: 0, failed: 1, refused: 2, rejects: 3 }[status];
}

/** Resolves when all that was written to the stream so far has left the process. */
const write = (stream: NodeJS.WriteStream, lines: string[]) =>
  new Promise((resolve) => stream.write(lines.map((line) => `${printable(line)}\n`).join(''), resolve));

async function end(log: Log, summary: Summary, printing: Printing, signal?: StopSignal): Promise<number> {
  const exitCode = exitCodeOf(summary, signal);
  log.summary(summary, exitCode);
  await write(process.stderr, []);
  if (printing.json) await write(summaryStream(printing), [JSON.stringify(summary)]);
  return exitCode;
}

export function refuseUsage(message: string, printing: Printing): Promise<number> {
  const log = openLog(printing);
  log.event({ level: 'error', code: 'usage', message });
  return end(log, { ...emptySummary(), status: 'refused', error: { code: 'usage', message } }, printing);
}

/** A config file that cannot be read is the library's to report. */
function fieldsOfConfig(file: unknown): Record<string, unknown> {
  try {
    return typeof file === 'string' ? valuesInConfig(file) : {};
  } catch {
    return {};
  }
}

/** The first signal stops the run, and any further one hurries it. */
function watchSignals(log: Log, { isOutputData }: Printing) {
  const [stop, hurry] = [new AbortController(), new AbortController()];
  const watch = { signal: stop.signal, hurry: hurry.signal, first: undefined as StopSignal | undefined };
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      const message = watch.first
        ? 'Not waiting for requests in flight. Any capacity that was raised will still be restored.'
        : 'Stopping once the requests in flight are answered. Signal again to stop without waiting for them.';
      log.event({ level: 'info', code: 'signal', message });
      (watch.first ? hurry : stop).abort();
      watch.first ??= name;
    });
  }
  // Node ignores SIGPIPE, which quietly ends other tools once nothing reads their data, as after `| head`.
  process.stdout.on('error', (error) => {
    if (!isOutputData || codeOf(error) !== 'EPIPE') return;
    watch.first ??= 'SIGPIPE';
    stop.abort();
  });
  // Even a fault in ddbload itself must get as far as the restore and the checkpoint.
  process.on('uncaughtException', (error) => {
    log.event({ level: 'error', code: 'internal', message: `internal error: ${error.stack}` });
    stop.abort();
  });
  return watch;
}

export async function execute({ command, options: given }: Invocation, words: string[]): Promise<number> {
  // A transform may print, and standard output is the summary's alone.
  globalThis.console = new console.Console(process.stderr);
  const { json, quiet, logFormat = 'text', dryRun, out } = { ...fieldsOfConfig(given.config), ...given };
  const printing = { json: json === true, quiet: quiet === true, logFormat, isOutputData: out === '-' };
  if (logFormat !== 'text' && logFormat !== 'json') return refuseUsage('--log-format must be text or json.', printing);
  const log = openLog(printing);
  const signals = watchSignals(log, printing);
  const controls: Controls = {
    signal: signals.signal,
    hurry: signals.hurry,
    onNotice: printing.quiet ? undefined : (message) => log.event({ level: 'info', code: 'notice', message }),
    onWarning: (warning) => log.event({ level: 'warn', ...warning }),
    onProgress: printing.quiet ? undefined : (progress) => log.progress(progress),
  };
  const options = { ...given, json: undefined, quiet: undefined, logFormat: undefined, ...controls };
  const summary = await perform(command, options).catch((error) => {
    if (error instanceof DdbloadError && error.summary) return error.summary;
    throw error;
  });
  log.endProgress();

  const text = await command.text?.();
  const wouldBreakLog = printing.isOutputData && logFormat === 'json';
  if (text && !printing.quiet && !printing.json && !wouldBreakLog)
    await write(summaryStream(printing), await text.describe(summary, dryRun === true));
  for (const event of closingEvents(summary, resumeLines(words, summary), text)) log.event(event);
  return end(log, summary, printing, signals.first);
}
