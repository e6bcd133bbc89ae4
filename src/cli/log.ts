import type { Progress, Summary } from '../summary.js';

export type LogLevel = 'info' | 'warn' | 'error';

export interface LogEvent {
  level: LogLevel;
  /** What kind of event it is. Programs match on this, since the wording may change. */
  code: string;
  message: string;
}

/** Progress is a line every so often wherever it cannot be a bar. */
export const PROGRESS_EVERY_MS = 5000;

/** What a run says on standard error. */
export interface Log {
  event(event: LogEvent): void;
  progress(progress: Progress): void;
  /** Comes before anything is written to standard output. */
  endProgress(): void;
  /** Comes last. */
  summary(summary: Summary, exitCode: number): void;
}
