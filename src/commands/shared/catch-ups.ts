// A table is moved by one full export and several catch-ups, each in a run of its own. The state folder keeps how far
// they have come, so that a later run can refuse one that leaves a gap or goes back in time.
import { DdbloadError } from '../../errors.js';
import { timeOf } from '../../input/sources/export-order.js';
import type { TableExport } from '../../input/sources/table-export.js';
import { tableHash } from '../../ledger/last-runs.js';
import type { Job } from '../../pipeline/job.js';
import type { Run } from '../../pipeline/run.js';
import type { Table } from '../../table/table.js';
import { within } from '../../util/files/location.js';
import { isKnownToBeEmpty } from './compare/when.js';

/** By the id of each exported table, the moment up to which its exports are loaded, in ISO 8601. */
type LoadedUntil = Record<string, string>;

interface CatchUpRecord {
  loadedUntil: LoadedUntil;
  /** By the undo file of each run, what `loadedUntil` was before it. */
  beforeRuns: Record<string, LoadedUntil>;
}

const fileNameFor = (table: Table) => `exports-${tableHash(table)}.json`;

/** A load needs no state folder, so one that cannot be read counts as empty. */
async function readRecord({ store }: Run, table: Table): Promise<CatchUpRecord> {
  const empty = { loadedUntil: {}, beforeRuns: {} };
  try {
    return { ...empty, ...JSON.parse((await store.read(fileNameFor(table))) ?? '') };
  } catch {
    return empty;
  }
}

const writeRecord = ({ store }: Run, table: Table, record: CatchUpRecord) =>
  store.write(fileNameFor(table), JSON.stringify({ version: 1, ...record }));

/** `exports` are incremental, of one table, and without a gap between them. */
function breakInOrder({ name }: Table, loadedUntil: LoadedUntil, exports: TableExport[]): string | undefined {
  const { tableId } = exports[0]!;
  const loadedTables = Object.keys(loadedUntil);
  if (tableId === undefined || loadedTables.length === 0) return undefined;
  const until = loadedUntil[tableId];
  if (until === undefined)
    return `These are changes of the table ${tableId}, but ${name} was loaded from exports of ${loadedTables.join(', ')}. Name the full export too`;
  const from = Math.min(...exports.map((each) => each.from!));
  const to = Math.max(...exports.map((each) => each.to));
  if (from > Date.parse(until))
    return `No export has the changes from ${until}, where the last load into ${name} ended, to ${timeOf(from)}. Name an export of that time too`;
  if (to < Date.parse(until))
    return `These changes end at ${timeOf(to)}, but ${name} has those up to ${until}, so older items would replace newer ones. Name the later exports too`;
  return undefined;
}

async function saveLoadedUntil(run: Run, table: Table, exports: TableExport[]): Promise<void> {
  const { loadedUntil, beforeRuns } = await readRecord(run, table);
  const { undoFile } = run.result();
  if (undoFile) beforeRuns[undoFile] = { ...loadedUntil };
  for (const { tableId, to } of exports.toSorted((a, b) => a.to - b.to)) loadedUntil[tableId!] = timeOf(to);
  await writeRecord(run, table, { loadedUntil, beforeRuns });
}

/** For `undo`. The changes that it takes back must be loaded again before any later ones. */
export async function rewindCatchUps({ run, table }: Job, undoFile: string): Promise<void> {
  const { beforeRuns } = await readRecord(run, table);
  const loadedUntil = beforeRuns[undoFile];
  if (loadedUntil) await writeRecord(run, table, { loadedUntil, beforeRuns });
}

/** Refuses exports that do not follow those of earlier runs, and notes where these end once the run has finished. */
export async function followCatchUps(job: Job, exports: TableExport[]): Promise<void> {
  const { run, table, target, newTable } = job;
  const { command } = run.outputs;
  const { local, limit, mode } = run.settings;
  if (!target || local || command === 'verify' || command === 'convert') return;
  if (!newTable && exports.every(({ from }) => from !== undefined)) {
    const problem = breakInOrder(table, (await readRecord(run, table)).loadedUntil, exports);
    if (problem && !(await isKnownToBeEmpty(job))) {
      const file = within(run.store.location, fileNameFor(table));
      throw new DdbloadError('input', `${problem}. If the table has been loaded in another way since, remove ${file}.`);
    }
  }
  const dated = exports.filter(({ tableId, to }) => tableId !== undefined && !Number.isNaN(to));
  if (command === 'check' || limit !== undefined || mode === 'delete' || dated.length === 0) return;
  run.defer(async () => {
    if (!run.hasFinished) return;
    try {
      await saveLoadedUntil(run, newTable ? await target.describe() : table, dated);
    } catch {
      run.notify(`${run.store.location} cannot be written, so name these exports again with the next catch-up.`);
    }
  });
}
