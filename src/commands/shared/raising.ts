// The stage that gives a table what --boost and --warm ask for, and its check, which changes nothing.
import type { Raises } from '../../capacity/estimate/costs.js';
import { pricesFor } from '../../capacity/prices.js';
import { checkRaise } from '../../pipeline/boost.js';
import type { Job } from '../../pipeline/job.js';
import { encodeInput } from '../../pipeline/passes.js';
import type { Writer } from '../../pipeline/writer.js';
import { boostTargets } from './forecast.js';
import type { RowsToWrite, WritingPlan } from './planning.js';

/** What --boost and --warm ask for, with each index's share. */
export function wantedForWriting(job: Job): Raises {
  const { warm, finishIn } = job.run.settings;
  const warmTargets = warm ? boostTargets(job, warm) : undefined;
  // --finish-in takes the place of --boost, and so lifts an on-demand maximum that would waste the warm throughput.
  const isCapped =
    finishIn && warmTargets?.some((wcu, budget) => wcu > (job.table.capacities[budget]!.maxWrites ?? wcu));
  const boost = isCapped ? warm : job.run.settings.boost;
  return { writes: boost ? boostTargets(job, boost) : undefined, warm: warmTargets };
}

async function checkWarming({ table }: Job, { warm, writes }: Raises): Promise<void> {
  if (warm) (await import('../../capacity/warm.js')).checkWarm(table, warm, writes);
}

/** Refuses what a real run would refuse before it changes the table. The table may be a planned one. */
export async function checkCapacity(job: Job, wanted: Raises): Promise<void> {
  await checkWarming(job, wanted);
  await checkRaise(job, wanted);
}

/** What is refused whatever the comparison finds is refused before that, and before a table is created. */
export function checkCapacityEarly(job: Job): Promise<void> {
  const wanted = wantedForWriting(job);
  // A read raise spends one of the table's decreases, which would be wasted if the write raise were then refused.
  const raisesReadsFirst = !job.newTable && job.run.settings.boostReads !== undefined;
  if (raisesReadsFirst || (job.newTable && !job.table.onDemand)) return checkCapacity(job, wanted);
  return checkWarming(job, wanted);
}

/** `writer` is absent in a dry run, which only checks. */
export async function raiseForWriting(job: Job, wanted: Raises, writer?: Writer): Promise<void> {
  const { run, table } = job;
  const { writes, warm } = wanted;
  if (writer) {
    await checkWarming(job, wanted);
    // What cannot be undone comes last.
    if (writes) await writer.boost(writes);
    if (warm) await writer.warm(warm);
    return;
  }
  await checkCapacity(job, wanted);
  if (!warm) return;
  const { warmNotice } = await import('../../capacity/warm.js');
  const notice = warmNotice(table, warm, pricesFor(table, run.settings.prices));
  if (notice) run.notify(`Without --dry-run, ${notice}`);
}

/** A deadline is planned for before a table is created, so that a run which cannot meet it leaves none behind. */
export async function planNewTable(job: Job): Promise<WritingPlan | undefined> {
  const { finishIn, dryRun } = job.run.settings;
  if (!job.newTable || !finishIn || dryRun) return undefined;
  const { planWriting } = await import('./planning.js');
  const plan = await planWriting(job, { chunks: () => encodeInput(job) }, wantedForWriting(job));
  if (!job.table.onDemand) await checkCapacity(job, plan.raises);
  return plan;
}

/**
 * Gives the table the capacity that the options ask for, or that meets the deadline. `writer` is absent in a dry run,
 * which only checks that and makes the forecast. `planned` is from `planNewTable`.
 */
export async function provideCapacity(
  job: Job,
  rows: RowsToWrite,
  writer?: Writer,
  planned?: WritingPlan,
): Promise<void> {
  const { run } = job;
  const { finishIn } = run.settings;
  const wanted = wantedForWriting(job);
  if (writer && !finishIn) {
    // With nothing to write, a raise would only spend a decrease.
    if (rows.chunks) await raiseForWriting(job, wanted, writer);
    return;
  }
  const plan = planned ?? (await (await import('./planning.js')).planWriting(job, rows, wanted, writer));
  if (writer && finishIn) (await import('./deadline.js')).watchDeadline(run, writer, plan, finishIn / 1000);
  await raiseForWriting(job, plan.raises, writer);
  if (finishIn && !plan.raises.writes && !plan.raises.warm)
    run.notify('The table already has the capacity to finish in time.');
}
