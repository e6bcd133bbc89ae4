// Opens the input and the table, and checks them and the options against each other before anything is written.

import { isDeepStrictEqual } from 'node:util';
import type { EncodePlan } from '../../encode/plan.js';
import { NO_SHAPING } from '../../encode/shape/shaping.js';
import { DdbloadError } from '../../errors.js';
import { type InputOption, sourcesOf } from '../../input/given.js';
import { Input } from '../../input/input.js';
import { MARSHALLED, type Reading } from '../../input/layout.js';
import type { ByteSource, Source } from '../../input/source.js';
import type { SourceContext } from '../../input/sources/resolve.js';
import type { TableExport } from '../../input/sources/table-export.js';
import type { Settings } from '../../options/catalog.js';
import { Encoding } from '../../pipeline/encoding.js';
import type { Job, SendingJob } from '../../pipeline/job.js';
import { defaultWorkers, WorkerPool } from '../../pipeline/pool.js';
import type { Run } from '../../pipeline/run.js';
import type { SourceTable } from '../../pipeline/source-table.js';
import { mostUpdatedAttributes } from '../../table/requests/expressions.js';
import type { Table } from '../../table/table.js';
import { orAbort } from '../../util/abortable.js';
import { sum } from '../../util/numbers.js';
import { settleColumns } from './columns.js';
import { checkKeyForIncremental, refuseUnfitForIncremental } from './incremental.js';
import { awaitEarlierRuns } from './job-lock.js';
import { readingOf, shapingOf, transformOf } from './shaping.js';
import { takeShard } from './shards.js';
import { SourceTables } from './source-tables.js';

interface Needs {
  input: InputOption;
  /** The command reads its input more than once. */
  rereads?: boolean;
  /** There is much to do, however small the input. */
  isLarge?: boolean;
  /** The command's own defaults for a new table. */
  defaults?: Pick<Settings, 'key' | 'wcu' | 'rcu'>;
}

function inputOf({ run, pool }: Pick<Job, 'run' | 'pool'>, sources: Source[], reading: Reading): Input {
  const input = new Input(
    sources,
    { reading, scratch: run.scratch, decode: (task) => pool.runWithRetry('decode', task, 'input') },
    run.notify,
  );
  run.defer(() => input.close());
  return input;
}

/** The job with another input: DynamoDB JSON that this program made, which needs no shaping. */
export function withOwnInput(job: SendingJob, source: ByteSource, plan: Partial<EncodePlan> = {}): SendingJob {
  const input = inputOf(job, [{ ...source, layout: source.layout ?? MARSHALLED }], {
    nulls: [],
    required: [],
    keys: [],
    numeric: [],
  });
  return { ...job, input, plan: { schema: job.plan.schema, shaping: NO_SHAPING, ...plan }, samples: [] };
}

function poolFor(
  { workers, transform }: Settings,
  sources: Source[],
  isLarge: boolean | undefined,
  sends: boolean,
): WorkerPool {
  const unbounded = Number.POSITIVE_INFINITY;
  if (workers || isLarge) return new WorkerPool(workers ?? defaultWorkers(unbounded), sends);
  const knownBytes = sum(sources.map(({ size = 0 }) => size));
  // A transform can make any amount of work of a small file.
  const mayBeMore = transform || sources.some(({ size }) => size === undefined);
  return new WorkerPool(defaultWorkers(mayBeMore ? unbounded : knownBytes), sends, knownBytes);
}

/** The table that the rows are for. It is only planned if the options describe one that is not there. */
async function openTable(
  run: Run,
  settings: Settings,
  sends: boolean,
  sourceTable: SourceTable | undefined,
): Promise<Pick<Job, 'table' | 'target' | 'newTable'>> {
  const { signal } = run;
  const isDescribed = settings.key || settings.schema || settings.createTable;
  const openTarget = async () => (await import('../../pipeline/target.js')).Target.open(run);
  if (!isDescribed) {
    const target = await openTarget();
    return { target, table: await orAbort(sends ? target.describeWhenUsable() : target.describe(), signal) };
  }
  const { describeNewTable } = await import('./new-table.js');
  const { spec, notice } = await describeNewTable(run, settings, sourceTable);
  const isOffline = !sends && (settings.key || settings.schema);
  const target = isOffline ? undefined : await openTarget();
  if (target && (await orAbort(target.find(), signal))) return { target, table: (await target.ensure(spec)).table };
  if (notice && target) run.notify(notice);
  const { plannedTable } = await import('../../table/table-spec.js');
  return { target, table: plannedTable(settings.table ?? 'TABLE', spec), newTable: spec };
}

/** The keys are not part of an update's expression, and nor are the values of attributes that it removes. */
function maxAttributesFor({ mode, remove = [] }: Settings, { key }: Table): number | undefined {
  if (mode !== 'update' && mode !== 'upsert') return undefined;
  const removed = [...new Set(remove)];
  return mostUpdatedAttributes(removed) + key.length + removed.length;
}

/** With `sends`, the run goes on to read or write the table's items. */
async function open(run: Run, needs: Needs, sends: boolean): Promise<Job> {
  const { signal, files, notify } = run;
  const settings = { ...needs.defaults, ...run.settings };
  let startedPool: WorkerPool | undefined;
  function startPool(sources: Source[], isLarge = needs.isLarge, usesNetwork = sends): WorkerPool {
    if (startedPool) return startedPool;
    const pool = poolFor(settings, sources, isLarge, usesNetwork);
    run.defer(() => pool.close());
    startedPool = pool;
    return pool;
  }
  // A table's reported size may be hours old, so its Scan is taken to be large.
  const tables = new SourceTables(run, () => startPool([], true, true));
  const exports: TableExport[] = [];
  const context: SourceContext = {
    files,
    notify,
    defer: (close) => run.defer(close),
    openTable: tables.open,
    noteExports: (named) => exports.push(...named),
  };
  const found = await orAbort(sourcesOf(needs.input, context), signal);
  tables.refuseUnusedOptions();
  refuseUnfitForIncremental(run, found);
  run.outputs.protectInputs(found.map(({ name }) => name));
  const pool = startPool(found);
  const { table, target, newTable } = await openTable(run, settings, sends, tables.first);

  const shaping = shapingOf(settings, table, await orAbort(transformOf(settings), signal));
  const reading = readingOf(settings, table, shaping);
  const changes = found.find(({ isIncremental, exported }) => isIncremental && exported!.itemCount > 0);
  if (changes) await checkKeyForIncremental(run, inputOf({ run, pool }, [changes], reading), reading.required);
  const { sources, shard } = takeShard(run, found, table, shaping);
  const schema = { key: table.key, indexes: table.indexes };
  const plan: EncodePlan = {
    schema,
    shaping,
    shard,
    keysOnly: settings.mode === 'delete',
    version: settings.ifNewer,
    maxAttributes: maxAttributesFor(settings, table),
  };
  const encoding = new Encoding(pool, run);
  async function jobFor(ownSources: Source[]): Promise<Job> {
    const input = inputOf({ run, pool }, ownSources, reading);
    if (needs.rereads || settings.inferTypes) await input.makeRereadable(signal);
    const opened: Job = { run, pool, encoding, input, table, target, newTable, created: false, plan, samples: [] };
    if (exports.length > 0) await (await import('./catch-ups.js')).followCatchUps(opened, exports);
    return orAbort(settleColumns(opened, reading), signal);
  }
  // This comes before a table that is its own input is saved, or the saved items could be out of date.
  if (sends && !newTable) await awaitEarlierRuns({ run, table, target: target! });
  const rewritten = tables.rewrittenBy(table, shaping);
  if (!rewritten) return jobFor(sources);
  return (await import('./rewrite-in-place.js')).openRewrite(run, rewritten, sources, jobFor);
}

/** For commands that only read the input. */
export const openJob = (run: Run, needs: Needs): Promise<Job> => open(run, needs, false);

export async function openSendingJob(run: Run, needs: Needs): Promise<SendingJob> {
  const job = await open(run, needs, true);
  return { ...job, target: job.target!, client: job.target!.tableClient(job.pool, job.table) };
}

const indexNames = ({ indexes }: Table) => new Set(indexes.map(({ name }) => name));

/**
 * Creates the table if it is still only planned. This is a stage of its own, so that a run which is refused before it
 * leaves no table behind. With `isTemporary`, the table is deleted when the run ends.
 */
export async function createTable(job: SendingJob, isTemporary = false): Promise<SendingJob> {
  const { run, target, newTable } = job;
  if (!newTable || run.settings.dryRun) return job;
  const { table, created } = await target.ensure(newTable, isTemporary);
  if (!isDeepStrictEqual(indexNames(table), indexNames(job.table)))
    throw new DdbloadError(
      'table',
      `Table ${table.name} has just been created by someone else, with other indexes. Run again.`,
    );
  // The rows' costs are in the order of the planned indexes, which the service need not keep.
  const capacities = job.table.capacities.map(({ index }) => table.capacities.find((each) => each.index === index)!);
  const inPlannedOrder = { ...table, indexes: job.table.indexes, capacities: capacities as Table['capacities'] };
  return { ...job, table: inPlannedOrder, newTable: undefined, created };
}
