import type { Chunk } from '../../encode/chunk.js';
import type { SendingJob } from '../../pipeline/job.js';
import { encodeInput } from '../../pipeline/passes.js';
import type { Run } from '../../pipeline/run.js';
import { Writer } from '../../pipeline/writer.js';
import { isAccessDenied } from '../../table/service-errors.js';
import { Accounts } from '../shared/accounts.js';
import { asksToCompare, comparesByDefault, isKnownToBeEmpty } from '../shared/compare/when.js';
import { createTable, openSendingJob } from '../shared/open-job.js';
import type { WritingPlan } from '../shared/planning.js';
import { checkCapacityEarly, planNewTable, provideCapacity } from '../shared/raising.js';
import { checkRowCount } from '../shared/row-count.js';
import { refuseWrongKey } from '../shared/wrong-key.js';
import type { BulkPut } from './bulk-put/bulk-put.js';
import { Checkpointing } from './checkpointing.js';
import { LoadReport } from './load-report.js';
import { TtlWatcher } from './ttl-watcher.js';
import { recordWithoutUndo, writeRows } from './write-rows.js';

/** What both ways of loading work with. */
interface Load {
  job: SendingJob;
  accounts: Accounts;
  checkpointing?: Checkpointing;
  report?: LoadReport;
  ttlWatcher: TtlWatcher;
  /** For a deadline, if the run has created the table. */
  writingPlan?: WritingPlan;
  /** With --via bulk-put, it takes the rows that would be sent. */
  bulkPut?: BulkPut;
}

/** Stages the last row of each key, without reading the table. */
async function stageEveryRow({ job, accounts, checkpointing, report, ttlWatcher }: Load, bulkPut: BulkPut) {
  const { lastRowsToStage } = await import('./bulk-put/stage-rows.js');
  const rows = await lastRowsToStage(job, accounts, [ttlWatcher, ...(report ? [report] : [])]);
  await bulkPut.write(rows, async () => {
    await checkpointing?.startWithoutCheckpoints();
    await recordWithoutUndo(job);
  });
}

/** Writes the rows as they are read. `started` has the chunks of an input that has been started already. */
async function loadEveryRow(load: Load, started?: AsyncIterable<Chunk>): Promise<void> {
  const { job, accounts, checkpointing, report, ttlWatcher } = load;
  const resumed = checkpointing?.resumed;
  const from = resumed?.mark.cursor;
  await checkRowCount(job);
  if (load.bulkPut) return stageEveryRow(load, load.bulkPut);
  const ledger = await accounts.ledger(resumed);
  const writer = await Writer.open(job);
  const rows = job.samples.length > 0 ? { chunks: () => encodeInput(job, job.plan, from) } : {};
  await provideCapacity(job, rows, writer, load.writingPlan);
  await checkpointing?.follow(ledger);
  const chunks = started ?? encodeInput(job, { ...job.plan, ...ttlWatcher.plan, isLastPass: true }, from);
  await writeRows(job, { chunks, writer, accounts, ledger, report, ttlWatcher, isResumed: resumed !== undefined });
}

/** Reads the table first, and writes only what differs. It needs no checkpoint: what is done no longer differs. */
async function loadDifferences(load: Load, isEmpty: boolean): Promise<void> {
  const { job, accounts, checkpointing, report, ttlWatcher } = load;
  const { settings } = job.run;
  const { compareWithTable } = await import('../shared/compare/compare.js');
  const { differingRows, writeDifferences } = await import('../shared/compare/write-differences.js');
  const observers = [ttlWatcher, ...(report ? [report] : [])];
  const comparison = await compareWithTable(job, accounts, { isEmpty, observers }).catch((error) => {
    if (!isAccessDenied(error) || !settings.mode || asksToCompare(settings)) throw error;
    job.run.notify(
      'Permission to read the table was denied, so changes of type are not caught and this run cannot be undone. Grant dynamodb:Scan and dynamodb:BatchGetItem.',
      'permission',
    );
  });
  if (!comparison) return loadEveryRow(load);
  const beforeWriting = async () => {
    await checkpointing?.startWithoutCheckpoints();
    await comparison.undo?.save(job);
  };
  if (load.bulkPut) {
    await load.bulkPut.writeDifferences(comparison, beforeWriting);
    return comparison.undo?.finish(job);
  }
  const writer = settings.dryRun ? undefined : await Writer.open(job);
  await provideCapacity(job, differingRows(comparison), writer, load.writingPlan);
  if (!writer) return writeDifferences(job, accounts, comparison);

  await beforeWriting();
  report?.timeline.start(writer);
  await writeDifferences(job, accounts, comparison, writer).finally(() => report?.timeline.stop());
  await comparison.undo?.finish(job);
}

export async function stages(run: Run): Promise<undefined> {
  const { settings } = run;
  const { input, finishIn, expectRows, dryRun, via } = settings;
  // With --key alone there is no table to compare with.
  if (dryRun && settings.key && !settings.createTable) return (await import('../check/check.js')).stages(run);

  const rereads = finishIn !== undefined || expectRows !== undefined || via !== undefined;
  const planned = await openSendingJob(run, { input: input!, rereads });
  const route = via && (await import('./bulk-put/bulk-put.js')).BulkPut;
  await route?.refuseEarly(planned);
  await checkCapacityEarly(planned);
  if (planned.newTable) await (await import('../shared/output-names.js')).checkOutputNames(planned);
  const mayCompare = asksToCompare(settings) || comparesByDefault(settings);
  const [ttlWatcher, isEmpty] = await Promise.all([TtlWatcher.open(planned), mayCompare && isKnownToBeEmpty(planned)]);
  const compares = asksToCompare(settings) || (mayCompare && !isEmpty);
  if (compares) await planned.input.makeRereadable(run.signal);
  const judged = await refuseWrongKey(planned, {
    indexesKeysFirst: compares || via !== undefined,
    plan: { ...planned.plan, ...ttlWatcher.plan },
  });
  const isOnePass = !compares && !rereads && !settings.resume && !settings.transform;
  const started = isOnePass || !planned.input.isRereadable ? judged?.chunks : undefined;
  if (!started) judged?.discard();

  const writingPlan = await planNewTable(planned);
  const job = await createTable(planned);
  const report = await LoadReport.open(job);
  const accounts = new Accounts(job);
  const checkpointing = await Checkpointing.open(job, accounts, compares);
  const bulkPut = await route?.open(job, accounts);
  if (await bulkPut?.reattach()) return void checkpointing?.finish();
  const load = { job, accounts, checkpointing, report, ttlWatcher, writingPlan, bulkPut };
  // Only a run that did not compare leaves a checkpoint, and the items that it has written need no comparing.
  if (compares && !checkpointing?.resumed) await loadDifferences(load, isEmpty);
  else await loadEveryRow(load, started);
  accounts.warnIfTransformGaveNothing();
  checkpointing?.finish();
}
