import { BenchItems } from '../bench/items.js';
import { recommend } from '../bench/recommend.js';
import { refuseRealTable } from '../bench/scratch-table.js';
import { DdbloadError, messageOf } from '../errors.js';
import { openSendingJob, ownInput, type SendingJob } from '../job/job.js';
import { type ReportParts, recordTimeline, reportAtEnd } from '../job/report.js';
import { perform, type Run } from '../job/run.js';
import { Writer } from '../job/writer.js';
import { Ledger } from '../ledger/ledger.js';
import type { BenchOptions } from '../options/public.js';
import type { Interval } from '../pipeline/meter.js';
import { inProportion, onDemandDollars, provisionedDollars } from '../plan/costs.js';
import { pricesFor } from '../prices.js';
import type { BenchStep } from '../report/data.js';
import type { BenchSummary } from '../summary.js';
import { count, dollars, duration } from '../text.js';

/** Longer than the five minutes of burst that DynamoDB banks. */
const STEP_MS = 360_000;
/** The keys are about two seconds' worth, which is also how long they take to delete. */
const KEY_SECONDS = 2;
const LEAST_KEYS = 10;
/** Only the end of a step is measured, when banked burst is spent: its last half, but at most this long. */
const MEASURED_MS = 60_000;

function announceCost({ run, table }: SendingJob, items: BenchItems, steps: number[], stepMs: number): void {
  const prices = pricesFor(table, run.settings.prices);
  const seconds = (steps.length * stepMs) / 1000;
  const cost = table.onDemand
    ? steps.reduce((sum, wcu) => sum + onDemandDollars(inProportion(items.units, (wcu * stepMs) / 1000), prices), 0)
    : provisionedDollars(inProportion(items.units, steps.at(-1)!), seconds, prices);
  const price = run.summary.simulated
    ? `is simulated; on AWS it would cost up to ${dollars(cost)}`
    : `costs up to ${dollars(cost)}`;
  run.notify(`This bench takes about ${duration(seconds)} and ${price}.`);
}

async function runStep(
  job: SendingJob,
  writer: Writer,
  items: BenchItems,
  wcu: number,
  stepMs: number,
): Promise<Interval> {
  const { run } = job;
  const { meter } = writer;
  const keys = Math.max(LEAST_KEYS, Math.ceil((wcu * KEY_SECONDS) / items.units[0]!));
  const over = new AbortController();
  let from = meter.read();
  let measured: Interval | undefined;
  const timers = [
    setTimeout(
      () => {
        from = meter.read();
      },
      stepMs - Math.min(MEASURED_MS, stepMs / 2),
    ),
    setTimeout(() => {
      measured = meter.between(from);
      over.abort();
    }, stepMs),
  ];
  const ledger = new Ledger({ maxErrors: { count: 0 } });
  try {
    const source = ownInput(job, items.cycle(keys));
    const signal = AbortSignal.any([run.signal, over.signal]);
    await writer.write({ ...source, phase: 'writing', action: { verb: 'put' }, ledger, maxRows: keys / 2, signal });
  } catch (error) {
    if (error !== over.signal.reason) throw error;
  } finally {
    for (const timer of timers) clearTimeout(timer);
    run.summary.rows.read = run.summary.rows.written += ledger.counts.written;
  }
  return measured!;
}

function toStep({ run, table }: SendingJob, wcu: number, targets: number[], interval: Interval): BenchStep {
  const { rates, rowsPerSecond, throttledShare, latencyMs, bottleneck } = interval;
  const prices = pricesFor(table, run.settings.prices);
  const dollarsPerSecond = table.onDemand
    ? onDemandDollars(rates, prices)
    : provisionedDollars(targets, 0, prices) / 3600;
  return {
    wcu,
    throttledShare,
    latencyMs,
    achievedWcu: Math.round(rates[0]!),
    rowsPerSecond: Math.round(rowsPerSecond),
    bottleneck: bottleneck === '--rate' ? 'table' : bottleneck,
    dollarsPerMillionRows: rowsPerSecond && (dollarsPerSecond / rowsPerSecond) * 1e6,
  };
}

/** It runs after an interruption too, while the capacity is still raised; only a second signal cuts it short. */
async function deleteItems(job: SendingJob, writer: Writer, items: BenchItems): Promise<void> {
  const { run, table } = job;
  const { input, plan } = ownInput(job, items.written());
  const signal = run.signal.aborted ? AbortSignal.any([run.hurry, AbortSignal.timeout(10_000)]) : run.hurry;
  await writer
    .write({
      phase: 'deleting',
      action: { verb: 'delete' },
      input,
      plan: { ...plan, keysOnly: true },
      ledger: new Ledger(),
      signal,
    })
    .catch((error) => {
      throw new DdbloadError(
        'table',
        `Up to ${count(items.keysUsed)} bench items are left in ${table.name}: ${messageOf(error)}`,
      );
    });
}

async function stages(run: Run<BenchSummary>): Promise<void> {
  const { settings, summary } = run;
  const { steps = [], stepTime = STEP_MS, like } = settings;
  // A table that bench makes is provisioned, or its settings would mean nothing.
  if (settings.createTable || settings.local)
    Object.assign(settings, { key: settings.key ?? 'id:S', wcu: settings.wcu ?? steps[0] });
  const job = await openSendingJob(run, { input: like ?? [], isLarge: true, deletesCreated: true });
  if (!job.created) await refuseRealTable(job);
  const models = job.samples.flatMap((chunk) =>
    Array.from({ length: chunk.rows }, (_, row) => JSON.parse(chunk.itemText(row * chunk.stride))),
  );
  if (like && models.length === 0)
    throw new DdbloadError('input', `${like} has no valid row to model items on. See ddbload check.`);
  const items = new BenchItems(job.table, models);
  announceCost(job, items, steps, stepTime);

  const parts: ReportParts = { steps: summary.steps };
  reportAtEnd(job, 'bench', () => parts);
  const writer = new Writer(job);
  const timeline = recordTimeline(job, writer);
  parts.timeline = timeline.points;
  run.defer(() => items.keysUsed > 0 && !job.created && deleteItems(job, writer, items));
  for (const wcu of steps) {
    const targets = inProportion(items.units, wcu).with(0, wcu);
    if (!job.table.onDemand) await (await writer.boost(targets)).landed;
    writer.setRate({ units: wcu, ofTableOnly: true });
    if (summary.steps.length === 0) await writer.announce('Writing to');
    summary.steps.push(toStep(job, wcu, targets, await runStep(job, writer, items, wcu, stepTime)));
  }
  timeline.stop();
  parts.recommendation = summary.recommendation = recommend(summary.steps);
}

export const bench = (options: BenchOptions): Promise<BenchSummary> => perform('bench', options, { steps: [] }, stages);
