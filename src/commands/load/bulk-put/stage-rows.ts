// The pass that gathers a load's rows into parts, and their upload.
import { bulkPutBytesOfRow } from '../../../capacity/estimate/importers.js';
import { ItemTotals } from '../../../capacity/estimate/item-totals.js';
import type { Chunk } from '../../../encode/chunk.js';
import type { EncodePlan } from '../../../encode/plan.js';
import type { Job } from '../../../pipeline/job.js';
import { readThrough } from '../../../pipeline/passes.js';
import { withProgress } from '../../../pipeline/progress.js';
import { Rereading } from '../../../pipeline/rereading.js';
import type { Run } from '../../../pipeline/run.js';
import { conditionFields } from '../../../table/requests/expressions.js';
import type { Accounts } from '../../shared/accounts.js';
import { actionOf } from '../../shared/action.js';
import type { Comparison } from '../../shared/compare/compare.js';
import type { FilteredPass } from '../../shared/compare/write-differences.js';
import { findLastRows } from '../../shared/last-rows.js';
import { ORIGIN_BYTES, type Part, type Parts } from '../../shared/parts.js';
import { shownAsWritten } from './operation.js';
import type { Staged } from './record.js';
import type { Staging } from './staging.js';

export interface RowsToStage {
  /** Its filter leaves one row of a key at most, since the operation keeps no order. */
  pass: FilteredPass;
  /** For another pass, if DynamoDB refuses rows. */
  rows: Rereading;
  /** About how much DynamoDB JSON the filter leaves. */
  expectedBytes: number;
}

const bytesOf = (rows: number, totals: ItemTotals) => (totals.wireBytes * rows) / totals.rows;

/** For a load that does not compare. */
export async function lastRowsToStage(
  job: Job,
  accounts: Accounts,
  observers: { plan?: Partial<EncodePlan>; noteInput(chunk: Chunk): void }[],
): Promise<RowsToStage> {
  const rows = new Rereading(job, Object.assign({ ...job.plan }, ...observers.map(({ plan }) => plan)));
  const totals = new ItemTotals(1);
  const lastRows = await findLastRows(job, rows, accounts, (chunk) => {
    totals.add(chunk);
    for (const observer of observers) observer.noteInput(chunk);
  });
  const filter = (chunk: Chunk, at: number) => (lastRows.has(chunk, at) ? undefined : 'superseded');
  const pass = { chunks: rows.again(), ledger: await accounts.ledger(), filter } as const;
  return { pass, rows, expectedBytes: bytesOf(lastRows.size, totals) };
}

/** An ordinary load sends each conditional put of a key in turn. Here only the one that wins is staged. */
export function differencesToStage({ rows, overtaken, changes, totals }: Comparison, pass: FilteredPass): RowsToStage {
  const filter: FilteredPass['filter'] = (chunk, at) =>
    pass.filter(chunk, at) ?? (overtaken.has(chunk, at) ? 'superseded' : undefined);
  return { pass: { ...pass, filter }, rows, expectedBytes: bytesOf(changes.added + changes.changed, totals) };
}

export type Gathered = Pick<Staged, 'rows' | 'textBytes' | 'billedBytes' | 'faults'> & { items: number };

/** A dry run has no `parts`. */
export async function gather(job: Job, { chunks, ledger, filter }: FilteredPass, parts?: Parts): Promise<Gathered> {
  const fieldsFor = conditionFields(actionOf(job), job.table.key);
  const found = { items: 0, textBytes: 0, billedBytes: 0, faults: [] as Staged['faults'] };
  function visit(chunk: Chunk): void {
    for (let at = 0; at < chunk.index.length; at += chunk.stride) {
      const why = filter(chunk, at);
      if (why) {
        ledger.settleUnsent(chunk, at, why);
        if (typeof why !== 'string') found.faults.push({ ...why, source: chunk.source, ordinal: chunk.ordinalOf(at) });
        continue;
      }
      parts?.add(chunk, at, fieldsFor?.(chunk.itemText(at)));
      ledger.settle(chunk, at, parts ? 'unsent' : 'skipped');
      found.items++;
      found.textBytes += chunk.wireBytes(at);
      found.billedBytes += bulkPutBytesOfRow(chunk, at);
    }
  }
  await readThrough(job, chunks, visit, ledger);
  return { ...found, textBytes: parts?.textBytes ?? found.textBytes, rows: ledger.counts };
}

/** Returns the names of the parts. */
export function upload(run: Run, parts: Parts, staging: Staging, { rows }: Gathered): Promise<string[]> {
  const progress = { counts: rows, shareRead: 1 };
  async function store(part: Part): Promise<string> {
    await staging.put(part);
    progress.counts = shownAsWritten(rows, progress.counts.written + part.origins.length / ORIGIN_BYTES);
    return part.name;
  }
  return withProgress(run, 'staging', progress, undefined, async () => {
    const names: string[] = [];
    for await (const name of parts.write(store)) names.push(name);
    return names;
  });
}
