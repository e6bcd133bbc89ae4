// The types of the library's options, which follow from the declarations.
import type { InputOption } from '../input/given.js';
import type { Progress, RejectedRow, Warning } from '../summary.js';
import type { Catalog, OptionName } from './catalog.js';
import type { LibrarySettings } from './library-settings.js';
import type { CommandName } from './spec.js';
import type { Parse } from './values.js';

/**
 * A bad row, with its record as the input has it. A row that was given as an object is DynamoDB JSON here or, if it cannot
 * be marshalled, as `util.inspect` shows it.
 */
export type RejectedRecord = RejectedRow & { text: string };

/** How a caller of the library follows a run and stops it. */
export interface Controls {
  /** Stops the run cleanly; it then resolves with the status `interrupted`. */
  signal?: AbortSignal;
  /** After `signal`: do not wait for the requests in flight. Capacity is still restored. */
  hurry?: AbortSignal;
  /** Called four times a second. */
  onProgress?(progress: Progress): void;
  /** Receives the sentences that the command line prints as it goes. */
  onNotice?(message: string): void;
  /** Receives the sentences that are warnings, which then do not go to `onNotice`. The summary has them too. */
  onWarning?(warning: Warning): void;
  /** Receives each bad row, in input order. If it returns a promise, the checkpoint does not pass the row before that settles. */
  onReject?(row: RejectedRecord): unknown;
}

export interface WithInput {
  /** A path, glob or `s3://` address, or a list of them; a stream of bytes; or any iterable of objects. */
  input?: InputOption;
}

type GivenValue<Name extends OptionName> = Catalog[Name]['parse'] extends Parse<unknown, infer Given> ? Given : never;

type NameIfFor<Command, Name extends OptionName> = Command extends Catalog[Name]['commands'][number] ? Name : never;

/** The options that a command honours. */
export type OptionsOf<Command extends CommandName> = Controls &
  LibrarySettings & {
    -readonly [Name in keyof Catalog as NameIfFor<Command, Name>]?: GivenValue<Name>;
  };

/** The options with each of `Names` required, unless a config file may supply them. */
export type Requiring<Options, Names extends keyof Options> = Options &
  (Required<Pick<Options, Names>> | { config: string });
