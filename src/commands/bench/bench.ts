import { inProportion, onDemandDollars, provisionedDollars } from '../../capacity/estimate/costs.js';
import { pricesFor } from '../../capacity/prices.js';
import { DdbloadError } from '../../errors.js';
import type { SendingJob } from '../../pipeline/job.js';
import type { Run } from '../../pipeline/run.js';
import { Writer } from '../../pipeline/writer.js';
import type { BenchStep, Verdict } from '../../report/data.js';
import { type BenchSummary, noRows } from '../../summary.js';
import { sum } from '../../util/numbers.js';
import { dollars, duration } from '../../util/text.js';
import { createTable, openSendingJob } from '../shared/open-job.js';
import { reportAtEnd, Timeline } from '../shared/report.js';
import { BenchItems } from './items.js';
import { recommend } from './recommend.js';
import { deleteItems, refuseRealTable } from './scratch-table.js';
import { runStep, toStep } from './step.js';

/** Longer than the five minutes of burst that DynamoDB banks. */
const STEP_MS = 360_000;

function announceCost({ run, table, target }: SendingJob, items: BenchItems, steps: number[], stepMs: number): void {
  const prices = pricesFor(table, run.settings.prices);
  const seconds = (steps.length * stepMs) / 1000;
  const cost = table.onDemand
    ? onDemandDollars(inProportion(items.units, (sum(steps) * stepMs) / 1000), prices)
    : provisionedDollars(inProportion(items.units, steps.at(-1)!), seconds, prices);
  const price = target.isEmbedded
    ? `is simulated; on AWS it would cost up to ${dollars(cost)}`
    : `costs up to ${dollars(cost)}`;
  run.notify(`This bench takes about ${duration(seconds)} and ${price}.`);
}

function itemsLikeSamples({ run, table, samples }: SendingJob): BenchItems {
  const { like } = run.settings;
  const models = samples.flatMap((chunk) =>
    Array.from({ length: chunk.rows }, (_, row) => JSON.parse(chunk.itemText(row * chunk.stride))),
  );
  if (like && models.length === 0)
    throw new DdbloadError('input', `${like} has no valid row to model items on. Run ddbload check on it to see why.`);
  return new BenchItems(table, models);
}

/** The first sentence of a recommendation is the advice, and the rest are its reasons. */
function verdictOf(recommendation: string): Verdict {
  const [headline = '', ...details] = recommendation.split(/(?<=\.) /);
  return { headline, details };
}

/** Sets each capacity in turn and measures it. The items are deleted when the run ends. */
async function measure(job: SendingJob, items: BenchItems, capacities: number[], stepMs: number): Promise<void> {
  const { run, table } = job;
  const steps: BenchStep[] = [];
  const rows = noRows();
  const timeline = new Timeline();
  run.track<BenchSummary>(() => ({
    steps,
    rows,
    recommendation: steps.length === capacities.length ? recommend(steps) : undefined,
  }));
  await reportAtEnd<BenchSummary>(job, 'bench', ({ recommendation }) => ({
    steps,
    verdict: recommendation ? verdictOf(recommendation) : undefined,
    timeline: timeline.points,
  }));
  const writer = await Writer.open(job);
  run.defer(() => items.keysUsed > 0 && !job.created && deleteItems(job, writer, items));
  timeline.start(writer);
  try {
    for (const wcu of capacities) {
      const targets = inProportion(items.units, wcu).with(0, wcu);
      if (!table.onDemand) await (await writer.boost(targets)).landed;
      writer.setRate({ units: wcu, ofTableOnly: true });
      if (steps.length === 0) await writer.announce('Writing to');
      steps.push(toStep(job, wcu, targets, await runStep(job, writer, items, { wcu, stepMs, rows })));
    }
  } finally {
    timeline.stop();
  }
}

export const initial = () => ({ steps: [] });

export async function stages(run: Run): Promise<undefined> {
  const { steps = [], stepTime = STEP_MS, like = [], local } = run.settings;
  // A table that bench makes is provisioned, or the steps would mean nothing. It is never read.
  const defaults = run.settings.createTable || local ? { key: 'id:S', wcu: steps[0], rcu: 1 } : undefined;
  const job = await createTable(await openSendingJob(run, { input: like, isLarge: true, defaults }), true);
  if (!job.created) await refuseRealTable(job);
  const items = itemsLikeSamples(job);
  announceCost(job, items, steps, stepTime);
  await measure(job, items, steps, stepTime);
}
