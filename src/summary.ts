// What commands report: while they run, and when they end.
import type { TtlCounts, TypeCounts } from './encode/attribute-stats.js';
import type { RejectCode } from './encode/item/row-error.js';
import type { WireItem } from './encode/item/unmarshal.js';
import type { BenchStep, HotKey, PricedPlan, SizeBucket, Verdict } from './report/data.js';
import type { WarningCode } from './util/text.js';
import { VERSION } from './util/version.js';

export type ErrorCode =
  'usage' | 'input' | 'table' | 'access' | 'connection' | 'capacity' | 'state' | 'limit' | 'guard' | 'internal';

export type Status = 'complete' | 'rejects' | 'refused' | 'failed' | 'interrupted';

/** `read` is always the sum of the other five. */
export interface RowCounts {
  read: number;
  written: number;
  /** Never sent, because a later row had their key. */
  superseded: number;
  /** Needed no write. */
  skipped: number;
  rejected: number;
  unsent: number;
}

/** What a line of the list of rejects says of a row. The line also has the `command` that wrote it, and the row's `text`. */
export interface RejectedRow {
  source: string;
  /** From 1, where the record starts. */
  line: number;
  code: RejectCode;
  reason: string;
}

/** A figure for the table, with its local indexes, and one for each global index. */
export interface Units {
  table: number;
  indexes: Record<string, number>;
}

export interface Warning {
  code: WarningCode;
  message: string;
}

export interface Progress {
  phase: 'raising' | 'reading' | 'scanning' | 'comparing' | 'staging' | 'writing' | 'deleting';
  rows: RowCounts;
  /** Of this phase, from 0 to 1. Unknown for a stream. */
  share?: number;
  rowsPerSecond: number;
  /** Of the table: write units, or read units while scanning and comparing. */
  unitsPerSecond?: number;
  throttledShare?: number;
  secondsLeft?: number;
  bottleneck?: string;
}

/** A change of capacity, in units a second. */
export interface CapacityMove {
  /** Set by `restore --all` and by a dry run. */
  table?: string;
  /** Absent for the table itself. */
  index?: string;
  /** Absent for provisioned write capacity. The last two are the configured maximums of an on-demand table. */
  kind?: 'rcu' | 'maxWrites' | 'maxReads';
  from: number;
  to: number;
}

export interface RestoreOutcome {
  restored: CapacityMove[];
  /** From a dry run: what a restore would lower. */
  wouldRestore?: CapacityMove[];
  /** Present if capacity stays raised or auto scaling stays held. The message has the cause, cost and remedy. */
  stillRaised?: { message: string; dollarsPerHour: number };
}

export type ReadMethod = 'Scan' | 'BatchGetItem';

/** In how many of the existing items an attribute is each of these. */
export interface AttributeChanges {
  added: number;
  changed: number;
  removed: number;
  /** Given a value of another type. These are not counted as changed. */
  retyped: number;
}

export interface ChangedItem {
  key: WireItem;
  /** Absent for an item that is added. */
  before?: WireItem;
  /** Absent for an item that is deleted. */
  after?: WireItem;
}

/** From a run that read the table first. The counts are of items; in a dry run, of what would happen to them. */
export interface ComparisonFields {
  added?: number;
  changed?: number;
  unchanged?: number;
  /** Also from `mode: 'delete'` when it does not compare, as the number of deletes sent. */
  deleted?: number;
  /** By attribute, for the first thousand names. */
  changes?: Record<string, AttributeChanges>;
  /** From a dry run: a few items of each kind. */
  examples?: ChangedItem[];
  /** Absent if the table was empty. */
  readBy?: ReadMethod;
  /** The table's write units for the rows that needed no write. */
  wcuSaved?: number;
  /** Where the old items are. */
  undoFile?: string;
  /** The command line that puts them back. */
  undoCommand?: string;
}

/** What a load with the same options would take. */
export interface Forecast {
  seconds: number;
  dollars: number;
  /** What holds it back, in words. */
  limit: string;
}

/** From `via: 'bulk-put'`. */
export interface BulkPutFields {
  /** How many were staged, or in a dry run would be. */
  items: number;
  /** Of the operation. Both are absent if none was started. */
  arn?: string;
  /** As DynamoDB last gave it, such as `COMPLETED`. */
  status?: string;
  /** From the usage that DynamoDB reports, or else an estimate. */
  dollars: number;
  /** The price is not from AWS's own list, and `prices` gave no other. */
  isPriceUnconfirmed?: true;
}

export interface Summary extends ComparisonFields {
  status: Status;
  /** The table's name or ARN, as it was given. */
  table?: string;
  /** The paths and addresses, as they were given. Absent for a stream or an iterable from a caller. */
  input?: string[];
  /** In ISO 8601. */
  startedAt: string;
  /** Of ddbload. */
  version: string;
  /** Every warning of the run, in order. */
  warnings: string[];
  rows: RowCounts;
  /** Valid rows whose key an earlier row had. */
  duplicateKeys: number;
  /** Set after a resume or an early stop. */
  duplicateKeysIsLowerBound?: true;
  /** By attribute: the rows of this run for which its `set` template was left out, because they lacked a part of it. */
  templatesLeftOut?: Record<string, number>;
  /** Write units as DynamoDB billed them; from `check`, the prediction for an empty table. */
  wcu: Units;
  /** Read units, from a run that read items. */
  rcu?: number;
  /** What the run cost in DynamoDB, on top of capacity that was paid for already. It is worked out from `prices`. */
  dollars: number;
  seconds: number;
  /** From `check` and from a dry run of `load` or `sync`. */
  forecast?: Forecast;
  /** The seconds by which the run ended after `finishIn`. */
  missedDeadlineBy?: number;
  /**
   * What the sending waited for most: `table`, `index NAME`, `hot keys`, `--rate`,
   * `network`, `server`, `latency`, `input` or `CPU`.
   */
  bottleneck?: string;
  throttledShare?: number;
  /** From a command that writes: the requests that got no definite answer, and so may have been applied twice or late. */
  unansweredRequests?: number;
  /** The figures come from the embedded table. */
  simulated?: true;
  /** The list of rejects, the files of rejected rows in their own format with the options that they load by, and the first few of this run. */
  rejects?: { file: string; rows: string[]; options: string[]; examples: RejectedRow[] };
  bulkPut?: BulkPutFields;
  /** Set when capacity was raised or restored. */
  capacity?: RestoreOutcome;
  /** The same load with `resume` goes on from here. */
  resumable?: true;
  error?: { code: ErrorCode; message: string };
}

export interface CheckSummary extends Summary {
  forecast: Forecast;
  verdict: Verdict;
  samples: WireItem[];
  attributes: Record<string, TypeCounts>;
  sizes: { meanBytes: number; largestBytes: number; justOverStep: number; buckets: SizeBucket[] };
  hotKeys: HotKey[];
  /** The hottest partition key, of the table or of any index, needs this long at any capacity. */
  floorSeconds: number;
  ttl?: TtlCounts & { attribute: string };
  plans: PricedPlan[];
  pricesAsOf: string;
  /** With `finishIn`: the write capacity that meets it. */
  neededWcu?: Units;
}

export interface VerifySummary extends Summary {
  /** Keys read back. */
  verified: number;
  missing: number;
  different: number;
}

export interface SyncSummary extends Summary {
  added: number;
  changed: number;
  unchanged: number;
  deleted: number;
  wcuSaved: number;
  /** Holds the deleted items, for `load` to put back. */
  deletedFile?: string;
}

export interface UndoSummary extends Summary {
  /** Items put back, or deleted again. */
  restored: number;
  /** Items that were as before the run: it never reached them, or an earlier undo has put them back. */
  alreadyRestored: number;
  /** Items that others have changed since. They are left alone, and listed as rejects. */
  changedSince: number;
}

export interface BenchSummary extends Summary {
  steps: BenchStep[];
  recommendation?: string;
}

export interface ExportSummary extends Summary {
  /** Where the items are. Set only once the export has finished. */
  out?: string;
}

export interface ConvertSummary extends Summary {
  parts: string[];
  /** The AWS CLI commands that can come next. */
  next: string[];
}

export const noRows = (): RowCounts => ({ read: 0, written: 0, superseded: 0, skipped: 0, rejected: 0, unsent: 0 });

export const emptySummary = (): Summary => ({
  status: 'complete',
  startedAt: new Date().toISOString(),
  version: VERSION,
  warnings: [],
  rows: noRows(),
  duplicateKeys: 0,
  wcu: { table: 0, indexes: {} },
  dollars: 0,
  seconds: 0,
});

/** `byBudget` is in the order of the table's capacities. */
export function toUnits(capacities: { index?: string }[], byBudget: number[]): Units {
  const indexes = capacities.flatMap(({ index }, budget) =>
    index === undefined ? [] : [[index, byBudget[budget] ?? 0] as const],
  );
  return { table: byBudget[0] ?? 0, indexes: Object.fromEntries(indexes) };
}
