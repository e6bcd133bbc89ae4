// What a load can be told of its own future: the boost that it needs, and the time and cost ahead.
import type { Chunk } from '../encode/chunk.js';
import { DdbloadError } from '../errors.js';
import { capacityFor, inProportion, onDemandDollars, secondsAt } from '../plan/costs.js';
import { HotKeys } from '../plan/hot-keys.js';
import { Tally, unitsOf } from '../plan/tally.js';
import { pricesFor } from '../prices.js';
import { leavesRoom, writeBudgets } from '../schedule/budgets.js';
import { count, dollars, duration } from '../text.js';
import type { Job } from './job.js';
import { readThrough } from './passes.js';
import type { Writer } from './writer.js';

/** A load that takes longer is worth a word at its start. */
const LONG_SECONDS = 60;
/** A suggested boost aims for this time, or for a tenth of the present one, up to the default quota. */
const SUGGESTED = { seconds: 300, mostWcu: 40_000 };

/** `--boost`: the table's WCU as given, and each index's by its share of the sampled rows' cost. */
export function boostTargets({ samples, table, plan }: Job, wcu: number): number[] {
  const budgets = table.capacities.length;
  // A delete's row shows nothing of the indexes that its item is in.
  if (plan.keysOnly) return new Array(budgets).fill(wcu);
  return inProportion(unitsOf(samples, budgets), wcu).with(0, wcu);
}

/** `--finish-in`: reads the whole input, and returns the WCU that meet the deadline, if the table has less. */
export async function deadlineTargets(
  job: Job,
  writer: Writer,
  deadlineMs: number,
  rowsDone: number,
): Promise<number[] | undefined> {
  const { run, table, plan } = job;
  const [tally, hotKeys] = [new Tally(table.capacities.length), new HotKeys()];
  await readThrough(job, plan, (chunk) => {
    tally.add(chunk);
    hotKeys.add(chunk);
  });
  const shareLeft = Math.max(0, 1 - rowsDone / (tally.rows || 1));
  const secondsLeft = (run.startedAt + deadlineMs - performance.now()) / 1000;
  const needed = capacityFor(
    tally.units.map((units) => (plan.keysOnly ? tally.units[0]! : units) * shareLeft),
    hotKeys.hottest,
    table,
    secondsLeft,
  );
  if (needed.every((wcu, budget) => wcu <= writer.rates[budget]!)) return undefined;
  const { allowance } = writer;
  const { rate } = allowance;
  const ceilings = table.onDemand
    ? writeBudgets(allowance).map(({ ceiling }) => ceiling)
    : typeof rate === 'object' && 'units' in rate
      ? [rate.units]
      : [];
  const short = ceilings.findIndex((ceiling, budget) => ceiling < needed[budget]!);
  if (short >= 0) {
    const cause = `it needs ${count(needed[short]!)} WCU/s, and --rate or the on-demand maximum allows ${count(ceilings[short]!)}`;
    throw new DdbloadError('capacity', `--finish-in cannot be met: ${cause}. Lift that, or allow more time.`);
  }
  if (table.onDemand) {
    const cause = `it needs ${count(needed[0]!)} WCU/s, and on demand only the warm throughput of ${count(writer.rates[0]!)} is certain`;
    throw new DdbloadError(
      'capacity',
      `--finish-in cannot be promised: ${cause}. Raise that first, or allow more time.`,
    );
  }
  const share = typeof rate === 'object' && 'share' in rate ? Math.min(1, rate.share) : 1;
  return needed.map(
    (wcu, budget) => wcu && Math.ceil(wcu / share + (leavesRoom(allowance) ? table.capacities[budget]!.wcu / 2 : 0)),
  );
}

/** From the first chunk: the cost on demand, or the time on a small table with the boost that would cut it. */
export function forecast({ run, table }: Job, writer: Writer, first: Chunk): void {
  const { shareRead } = first.raw;
  if (!shareRead || writer.allowance.boost || (run.summary.simulated && table.onDemand)) return;
  const units = unitsOf([first], table.capacities.length).map((each) => each / shareRead);
  if (table.onDemand) {
    const cost = onDemandDollars(units, pricesFor(table, run.settings.prices));
    if (units[0]) run.notify(`On demand this costs about ${dollars(cost)}.`);
    return;
  }
  const seconds = secondsAt(
    units,
    writeBudgets(writer.allowance).map(({ ceiling }) => ceiling),
  );
  if (seconds < LONG_SECONDS) return;
  const wcu = Math.min(
    SUGGESTED.mostWcu,
    Number((units[0]! / Math.min(SUGGESTED.seconds, seconds / 10)).toPrecision(2)),
  );
  const helps = !run.settings.rate && !run.settings.shard && units[0]! / wcu < seconds / 2;
  const remedy = helps ? `; --boost ${Math.ceil(wcu)} would make it about ${duration(units[0]! / wcu)}` : '';
  run.notify(`At this rate the load takes about ${duration(seconds)}${remedy}.`);
}
