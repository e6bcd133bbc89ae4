// `--log-format json`: one event a line, for a log system.
import type { Progress, Status, Summary } from '../summary.js';
import { printable } from '../util/text.js';
import { type Log, type LogEvent, type LogLevel, PROGRESS_EVERY_MS } from './log.js';
import { progressText } from './progress-line.js';

const LEVELS: Record<Status, LogLevel> = {
  complete: 'info',
  rejects: 'warn',
  interrupted: 'warn',
  refused: 'error',
  failed: 'error',
};

export class JsonLog implements Log {
  #last: { phase: Progress['phase']; at: number } | undefined;

  event(event: LogEvent, details: object = {}): void {
    process.stderr.write(`${printable(JSON.stringify({ time: new Date(), ...event, ...details }))}\n`);
  }

  /** Each phase is logged once at least, however short it is. */
  progress(progress: Progress): void {
    const at = performance.now();
    if (this.#last?.phase === progress.phase && at < this.#last.at + PROGRESS_EVERY_MS) return;
    this.#last = { phase: progress.phase, at };
    this.event({ level: 'info', code: 'progress', message: progressText(progress) }, progress);
  }

  endProgress(): void {}

  summary(summary: Summary, exitCode: number): void {
    const message = `The run ended with the status ${summary.status}.`;
    this.event({ level: LEVELS[summary.status], code: 'summary', message }, { exitCode, summary });
  }
}
