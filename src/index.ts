// The library. Each command's code is loaded when it is first called.
import { call } from './commands/library-call.js';
import { COMMANDS } from './commands/registry.js';
import type { OptionsOf, Requiring, WithInput } from './options/public.js';
import type { CommandName } from './options/spec.js';
import type {
  BenchSummary,
  CheckSummary,
  ConvertSummary,
  ExportSummary,
  Summary,
  SyncSummary,
  UndoSummary,
  VerifySummary,
} from './summary.js';

export { ExactNumber } from './encode/item/exact-number.js';
export type { Transform } from './encode/shape/shaping.js';
export { DdbloadError } from './errors.js';
export type { InputOption } from './input/given.js';
export type { RejectedRecord } from './options/public.js';
export type {
  AttributeChanges,
  BenchSummary,
  BulkPutFields,
  ChangedItem,
  CheckSummary,
  ConvertSummary,
  ErrorCode,
  ExportSummary,
  Progress,
  RejectedRow,
  RowCounts,
  Status,
  Summary,
  SyncSummary,
  UndoSummary,
  Units,
  VerifySummary,
  Warning,
} from './summary.js';

type InputOptionsOf<Command extends CommandName> = OptionsOf<Command> & WithInput;

/** For the commands that need only to know what the table is like. */
type WithTableOrDescription<Options> = Options &
  ({ table: string } | { key: string } | { schema: string } | { config: string });

export type LoadOptions =
  Requiring<InputOptionsOf<'load'>, 'input' | 'table'> | Requiring<InputOptionsOf<'load'>, 'input' | 'key' | 'dryRun'>;
export type CheckOptions = WithTableOrDescription<Requiring<InputOptionsOf<'check'>, 'input'>>;
export type VerifyOptions = Requiring<InputOptionsOf<'verify'>, 'input' | 'table'>;
export type SyncOptions = Requiring<InputOptionsOf<'sync'>, 'input' | 'table'>;
export type UndoOptions = Requiring<OptionsOf<'undo'>, 'table'>;
export type BoostOptions =
  | Requiring<OptionsOf<'boost'>, 'table' | 'wcu' | 'for'>
  | Requiring<OptionsOf<'boost'>, 'table' | 'boostReads' | 'for'>;
export type RestoreOptions = Requiring<OptionsOf<'restore'>, 'table'> | Requiring<OptionsOf<'restore'>, 'all'>;
export type ExportOptions = Requiring<OptionsOf<'export'>, 'table' | 'out'>;
export type BenchOptions = Requiring<OptionsOf<'bench'>, 'table' | 'steps'>;
export type ConvertOptions = WithTableOrDescription<Requiring<InputOptionsOf<'convert'>, 'input' | 'out'>>;

/** Writes the input's rows to the table. */
export function load(options: LoadOptions): Promise<Summary> {
  return call<Summary>(COMMANDS.load, options);
}

/** Reads every row and writes nothing: bad rows, repeated keys, hot keys, write units, time and cost. */
export function check(options: CheckOptions): Promise<CheckSummary> {
  return call<CheckSummary>(COMMANDS.check, options);
}

/** Reads the input's keys back, and finds the missing and different items. */
export function verify(options: VerifyOptions): Promise<VerifySummary> {
  return call<VerifySummary>(COMMANDS.verify, options);
}

/** Writes only the rows that differ from the table. */
export function sync(options: SyncOptions): Promise<SyncSummary> {
  return call<SyncSummary>(COMMANDS.sync, options);
}

/** Puts back the items that a load or sync changed, unless others have changed them since. */
export function undo(options: UndoOptions): Promise<UndoSummary> {
  return call<UndoSummary>(COMMANDS.undo, options);
}

/** Writes the table's items to a file. This is the command `export`, a word that JavaScript keeps for itself. */
export function exportTable(options: ExportOptions): Promise<ExportSummary> {
  return call<ExportSummary>(COMMANDS.export, options);
}

/** Raises capacity for a job that runs elsewhere. Call `restore` when that job is done. */
export function boost(options: BoostOptions): Promise<Summary> {
  return call<Summary>(COMMANDS.boost, options);
}

/** Puts raised capacity back. */
export function restore(options: RestoreOptions): Promise<Summary> {
  return call<Summary>(COMMANDS.restore, options);
}

/** Measures what each of several write capacities delivers. */
export function bench(options: BenchOptions): Promise<BenchSummary> {
  return call<BenchSummary>(COMMANDS.bench, options);
}

/** Writes validated, de-duplicated, shuffled DynamoDB JSON for AWS's own S3 importers. */
export function convert(options: ConvertOptions): Promise<ConvertSummary> {
  return call<ConvertSummary>(COMMANDS.convert, options);
}

/** Serves the embedded table on a loopback port, so that any DynamoDB client can read what `localDir` holds. */
export async function openLocal(dir?: string): Promise<{ endpoint: string; stop(): Promise<void> }> {
  return (await import('./local/embedded.js')).startEmbedded(dir);
}
