// Runs a command for a caller of the library, as cli/execute.ts does for the command line.
import { DdbloadError, messageOf } from '../errors.js';
import { holdInput } from '../input/given.js';
import type { Controls, WithInput } from '../options/public.js';
import { withOptionNames } from '../options/wording.js';
import { emptySummary, type RejectedRow, type Summary } from '../summary.js';
import { perform } from './perform.js';
import type { Command } from './registry.js';

type Options = Controls & Partial<WithInput>;

/** Rewords what the run tells its caller, so that it names options and not flags. */
class Rewording {
  /** The values of the options, which messages may repeat. */
  readonly #usersTexts: string[];

  constructor(private readonly options: Options) {
    this.#usersTexts = Object.values(options)
      .flatMap((value) => (Array.isArray(value) && typeof value[0] !== 'string' ? [] : value))
      .filter((value) => typeof value === 'string');
  }

  readonly #text = (message: string) => withOptionNames(message, this.#usersTexts);

  /** What a transform threw is the user's own text. */
  readonly #row = <Row extends RejectedRow>(row: Row): Row =>
    row.code === 'transform' ? row : { ...row, reason: this.#text(row.reason) };

  get controls(): Controls {
    const { onNotice, onWarning, onReject } = this.options;
    return {
      onNotice: onNotice && ((message) => onNotice(this.#text(message))),
      onWarning: onWarning && ((warning) => onWarning({ ...warning, message: this.#text(warning.message) })),
      onReject: onReject && ((row) => onReject(this.#row(row))),
    };
  }

  summary<S extends Summary>(summary: S): S {
    const { warnings, rejects } = summary;
    return {
      ...summary,
      warnings: warnings.map(this.#text),
      ...(rejects && { rejects: { ...rejects, examples: rejects.examples.map(this.#row) } }),
    };
  }

  error(error: DdbloadError): DdbloadError {
    const { cause, code, message, summary } = error;
    const foreignTexts = cause === undefined || cause instanceof DdbloadError ? [] : [messageOf(cause)];
    error.message = withOptionNames(message, [...this.#usersTexts, ...foreignTexts]);
    error.stack = error.stack?.replace(message, () => error.message);
    error.summary = summary && { ...this.summary(summary), error: { code, message: error.message } };
    return error;
  }
}

/** A path, a list or a stream in place of the options would be taken apart into options named 0, 1 and so on. */
function refuseUnlessOptions(options: unknown): void {
  const isObject = typeof options === 'object' && options !== null;
  if (isObject && !(Symbol.iterator in options || Symbol.asyncIterator in options)) return;
  const message = "Pass one object that holds all the options, as in load({ input: 'orders.csv', table: 'orders' }).";
  const error = new DdbloadError('usage', message);
  error.summary = { ...emptySummary(), status: 'refused', error: { code: 'usage', message } };
  throw error;
}

export async function call<S extends Summary>(command: Command<S>, options: Options = {}): Promise<S> {
  refuseUnlessOptions(options);
  const closeIfUnread = holdInput(options.input);
  const rewording = new Rewording(options);
  try {
    return rewording.summary(await perform(command, { ...options, ...rewording.controls }));
  } catch (error) {
    throw error instanceof DdbloadError ? rewording.error(error) : error;
  } finally {
    await closeIfUnread();
  }
}
