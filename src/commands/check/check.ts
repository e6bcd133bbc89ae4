import { planDeadline, refuseMissingWarm } from '../../capacity/estimate/deadline.js';
import {
  type Conditions,
  floorSeconds,
  forecastOf,
  ratesWith,
  type Workload,
} from '../../capacity/estimate/forecast.js';
import { bulkPutBytesOf } from '../../capacity/estimate/importers.js';
import { ItemTotals } from '../../capacity/estimate/item-totals.js';
import { PRICES_AS_OF } from '../../capacity/prices.js';
import { mergeAttributeStats, noAttributeStats } from '../../encode/attribute-stats.js';
import type { Chunk } from '../../encode/chunk.js';
import type { WireItem } from '../../encode/item/unmarshal.js';
import { DdbloadError } from '../../errors.js';
import type { Job } from '../../pipeline/job.js';
import { encodeInput, readThrough } from '../../pipeline/passes.js';
import type { Run } from '../../pipeline/run.js';
import { type CheckSummary, type Forecast, toUnits } from '../../summary.js';
import { sum } from '../../util/numbers.js';
import { count } from '../../util/text.js';
import { Accounts } from '../shared/accounts.js';
import { planReading, refuseSlowReading } from '../shared/compare/read-plan.js';
import { asksToCompare, comparesByDefault, isKnownToBeEmpty } from '../shared/compare/when.js';
import { boostTargets } from '../shared/forecast.js';
import { openJob } from '../shared/open-job.js';
import { checkCapacity, wantedForWriting } from '../shared/raising.js';
import { needsCollisionPass } from '../shared/rekeying.js';
import { reportAtEnd } from '../shared/report.js';
import { refuseOtherRowCount } from '../shared/row-count.js';
import { conditionsOf, WorkloadCounter } from '../shared/workload.js';
import { judgeKey } from '../shared/wrong-key.js';
import { type CheckedLoad, plansFor } from './plans.js';
import { verdictOn } from './verdict.js';

const SAMPLE_ITEMS = 3;

/** Encodes every row, and notes what the items are like. It is the last pass, even if the load would make more. */
async function inspect(job: Job, accounts: Accounts) {
  const { run } = job;
  const ttl = run.settings.ttl ?? (await job.target?.ttlAttribute());
  const plan = { ...job.plan, attributeTypes: true, ttl, isLastPass: true };
  const keys = accounts.keyIndex('keys');
  const totals = new ItemTotals(job.table.capacities.length);
  const counter = new WorkloadCounter(job);
  const stats = noAttributeStats();
  const samples: WireItem[] = [];
  let bulkPutBytes = 0;
  const visit = (chunk: Chunk) => {
    keys.addRows(chunk);
    totals.add(chunk);
    counter.add(chunk);
    bulkPutBytes += bulkPutBytesOf(chunk);
    mergeAttributeStats(stats, chunk.notes.attributeStats!);
    for (let row = 0; row < chunk.rows && samples.length < SAMPLE_ITEMS; row++)
      samples.push(JSON.parse(chunk.itemText(row * chunk.stride)));
  };
  const spent = () => ({ seconds: run.seconds, dollars: run.result().dollars ?? 0 });
  const setup = spent();
  const judged = await judgeKey(job, plan);
  const ledger = await accounts.ledger();
  await readThrough(job, judged?.chunks ?? encodeInput(job, plan), visit, ledger);
  // Reading costs money if the input is a table.
  const pass = { seconds: spent().seconds - setup.seconds, dollars: spent().dollars - setup.dollars };
  const findings = { ttl, totals, counter, bulkPutBytes, stats, samples, rows: ledger.counts, repeats: keys.scan() };
  return { ...findings, wrongKey: judged?.refusal, setup, pass };
}

type Inspection = Awaited<ReturnType<typeof inspect>>;

function describeItems({ table }: Job, { ttl, totals, counter, stats, samples }: Inspection): Partial<CheckSummary> {
  const { largestBytes, justOverStep, sizeBuckets: buckets } = totals;
  return {
    samples,
    attributes: Object.fromEntries(stats.types),
    sizes: { meanBytes: Math.round(totals.storedBytes / totals.rows) || 0, largestBytes, justOverStep, buckets },
    hotKeys: counter.hotKeys,
    ttl: ttl === undefined ? undefined : { attribute: ttl, ...stats.ttl },
    wcu: toUnits(table.capacities, totals.units),
  };
}

const readRateOf = ({ run }: Job, { reads }: Conditions) =>
  ratesWith(reads, 'reads', { reads: run.settings.boostReads })[0]!;

/** How many times the load reads its input before its first write, and how many times (one or none) as it writes. */
function passesOf(job: Job, compares: boolean): { before: number; whileWriting: number } {
  const { finishIn, expectRows } = job.run.settings;
  const scanned = job.input.sources.flatMap(({ table }) => table ?? []);
  // A table that is its own input is saved to a file first, and a comparison too keeps what it has scanned on disk.
  if (scanned.some(({ arn, id }) => arn === job.table.arn && id === job.table.id))
    return { before: 1, whileWriting: 0 };
  const forCollisions = Number(needsCollisionPass(job, compares));
  if (scanned.length > 0 && compares) return { before: forCollisions + 1, whileWriting: 0 };
  const forDeadline = Number(finishIn !== undefined);
  const forChecking = compares ? 2 : Number(expectRows !== undefined);
  return { before: forCollisions + forDeadline + forChecking, whileWriting: 1 };
}

/** No item is read here, so a load that compares is taken to write every key once. */
function workloadOf(job: Job, inspection: Inspection, conditions: Conditions, compares: boolean): Workload {
  const { counter, totals, stats, repeats, setup, pass } = inspection;
  const itemsWith = (attribute: string) => sum(Object.values(stats.types.get(attribute) ?? {}));
  const { before, whileWriting } = passesOf(job, compares);
  const workload = {
    ...counter.workload(whileWriting * pass.seconds, itemsWith),
    secondsBefore: setup.seconds + before * pass.seconds,
    spentDollars: setup.dollars + (before + whileWriting) * pass.dollars,
  };
  if (!compares) return workload;
  const distinctShare = 1 - repeats / totals.rows || 0;
  const { units: readUnits } = planReading(job, inspection, readRateOf(job, conditions), false);
  return { ...workload, readUnits, units: workload.units.map((units) => units * distinctShare) };
}

/** Makes the load's own checks, in its order, and notes in `load` what they find. It throws the first refusal. */
async function refuseAsLoadWould(load: CheckedLoad, inspection: Inspection, accounts: Accounts): Promise<void> {
  const { job, workload, conditions } = load;
  const { finishIn } = job.run.settings;
  accounts.countDuplicates(inspection.repeats);
  if (inspection.wrongKey) throw inspection.wrongKey;
  refuseOtherRowCount(job, inspection.rows.read);
  if (inspection.totals.rows === 0) return;
  if (workload.readUnits) {
    load.readsTooSlowly = true;
    refuseSlowReading(job, inspection, readRateOf(job, conditions), workload.readUnits);
    load.readsTooSlowly = false;
  }
  if (finishIn) {
    load.deadline = planDeadline(workload, conditions, load.raises, finishIn / 1000, (wcu) => boostTargets(job, wcu));
    refuseMissingWarm(load.deadline);
    load.raises = load.deadline.raises;
  }
  await checkCapacity(job, load.raises);
}

function forecastFor({ workload, conditions, raises }: CheckedLoad): Forecast {
  const forecast = forecastOf(workload, conditions, raises);
  // A Scan that is over before the first write does not hold the writing back, yet it may take most of the time.
  const { least, secondsBefore = 0 } = workload;
  return least?.seconds === 0 && secondsBefore > forecast.seconds / 2 ? { ...forecast, limit: least.limit } : forecast;
}

function reportParts({ settings }: Run, { verdict, plans, pricesAsOf, sizes, hotKeys }: Partial<CheckSummary>) {
  const deadlineSeconds = settings.finishIn && settings.finishIn / 1000;
  const facts: [string, string][] = sizes ? [['Mean item size', `${count(sizes.meanBytes)} bytes`]] : [];
  return { verdict, plans, pricesAsOf, deadlineSeconds, facts, sizes: sizes?.buckets, hotKeys };
}

export async function stages(run: Run): Promise<undefined> {
  const { settings } = run;
  const job = await openJob(run, { input: settings.input! });
  await reportAtEnd<CheckSummary>(job, 'check', (summary) => reportParts(run, summary));
  const compares = (asksToCompare(settings) || comparesByDefault(settings)) && !(await isKnownToBeEmpty(job));
  const conditions = await conditionsOf(job, compares);
  const accounts = new Accounts(job, null);
  const inspection = await inspect(job, accounts);
  run.track<CheckSummary>(() => describeItems(job, inspection));

  const workload = workloadOf(job, inspection, conditions, compares);
  const raises = { ...wantedForWriting(job), reads: compares ? settings.boostReads : undefined };
  const bytes = { input: inspection.totals.wireBytes, bulkPut: inspection.bulkPutBytes };
  const load: CheckedLoad = { job, workload, conditions, raises, bytes };
  await refuseAsLoadWould(load, inspection, accounts).catch((error) => {
    if (!(error instanceof DdbloadError)) throw error;
    load.refusal = error;
  });

  // No other capacity mends a fault of the input.
  const hasPlans = inspection.totals.rows > 0 && load.refusal?.code !== 'guard' && load.refusal?.code !== 'limit';
  const plans = hasPlans ? await plansFor(load) : [];
  const forecast = forecastFor(load);
  const needed = load.deadline?.neededRates.map((rate, budget) => load.deadline?.raises.writes?.[budget] || rate);
  run.track<CheckSummary>(() => ({
    forecast,
    verdict: verdictOn(load, forecast, plans, inspection.rows),
    plans,
    floorSeconds: floorSeconds(workload),
    pricesAsOf: settings.prices ? `${PRICES_AS_OF}, with --prices` : PRICES_AS_OF,
    neededWcu: needed && toUnits(job.table.capacities, needed),
  }));
  if (load.refusal) throw load.refusal;
}
