// The other ways to do a load that this table can really use, with their times and costs.
import { type Raises, readDollars } from '../../capacity/estimate/costs.js';
import { type DeadlinePlan, roundedUp, secondsKeptForRaise } from '../../capacity/estimate/deadline.js';
import { type Conditions, comparingSeconds, forecastOf, type Workload } from '../../capacity/estimate/forecast.js';
import {
  bulkPutDollars,
  importDollars,
  obstacleToBulkPut,
  obstacleToImport,
} from '../../capacity/estimate/importers.js';
import { DdbloadError } from '../../errors.js';
import type { Job } from '../../pipeline/job.js';
import type { PricedPlan } from '../../report/data.js';
import { WORTH_SAVING_DOLLARS } from '../../report/wording.js';
import type { Table } from '../../table/table.js';
import { isEmulator } from '../../table/table.js';
import { count } from '../../util/text.js';
import { boostTargets } from '../shared/forecast.js';
import { hasIncrementalExport } from '../shared/incremental.js';
import { checkCapacity } from '../shared/raising.js';
import { commandLine, type OptionChanges } from './load-command.js';

/** The last is a table's default quota. */
const WCU_CHOICES = [100, 1000, 5000, 10_000, 40_000];
/** Capacity is billed by the started hour, so the cheapest boost ends just within one. */
const NEARLY_AN_HOUR_SECONDS = 3300;
/** The rest is for the raise to land, and to spare. */
const WRITING_SHARE_OF_DEADLINE = 0.65;
/** A larger raise is listed only if it saves this much of the time. */
const WORTH_RAISING = { share: 0.2, seconds: 3 };
/** Warm throughput takes minutes to arrive, so it is no help to a shorter load. */
const WORTH_WARMING_SECONDS = 600;
/** A comparison that takes longer gets a read boost, which aims for this time. */
const LONG_COMPARISON_SECONDS = 120;
/** What a provisioned table that is suggested in place of an on-demand one is left with. */
const RESTING_WCU = 5;

const NO_RAISE: OptionChanges = { boost: undefined, warm: undefined, finishIn: undefined };

export interface CheckedLoad {
  job: Job;
  workload: Workload;
  conditions: Conditions;
  /** What the options ask for, with the boost that --finish-in chooses. */
  raises: Raises;
  deadline?: DeadlinePlan;
  /** Why the load would be refused. */
  refusal?: DdbloadError;
  /** Whether it is refused at any write capacity, unless it reads faster. */
  readsTooSlowly?: boolean;
  /** As DynamoDB JSON, and as Bulk Put Items bills it. */
  bytes: { input: number; bulkPut: number };
}

/** A plan before it is known which is the cheapest. */
type UnrankedPlan = Omit<PricedPlan, 'cheapest'>;

interface Choice {
  name: string;
  options: OptionChanges;
  raises: Raises;
  /** In place of the job's, for a new table in the other billing mode. */
  table?: Table;
}

function price({ job, workload, conditions }: CheckedLoad, { name, options, raises, table }: Choice): UnrankedPlan {
  const { finishIn } = job.run.settings;
  const writes = { ...conditions.writes, atStart: table ?? job.table };
  const { seconds, dollars } = forecastOf(workload, { ...conditions, writes }, raises);
  const plan = { name, seconds, dollars, command: commandLine(job.run, 'load', options) };
  if (!finishIn) return plan;
  // --finish-in has kept the time for its raise already.
  const mustWait = (raises.writes || raises.warm) && 'finishIn' in options;
  const kept = mustWait ? secondsKeptForRaise(writes.atStart, finishIn / 1000) : 0;
  return { ...plan, meetsDeadline: seconds + kept <= finishIn / 1000 };
}

/** The load as it was described, or with the --warm that its deadline needs. */
function givenChoices({ job, raises, deadline, refusal }: CheckedLoad): Choice[] {
  const { missingWarm } = deadline ?? {};
  if (missingWarm) return [{ name: `--warm ${missingWarm}`, options: { warm: missingWarm }, raises: deadline!.raises }];
  if (refusal) return [];
  const { boost, warm, boostReads } = job.run.settings;
  const words = [
    deadline && raises.writes && `--finish-in, which boosts to ${count(Math.max(...raises.writes))} WCU`,
    boost && `--boost ${boost}`,
    warm && `--warm ${warm}`,
    raises.reads && `--boost-reads ${boostReads}`,
  ].filter(Boolean);
  return [{ name: words.join(' ') || nameWithoutRaise(job), options: {}, raises }];
}

function nameWithoutRaise({ table, newTable }: Job): string {
  if (!newTable) return 'As it is';
  return table.onDemand ? 'On demand' : `Provisioned at ${count(table.capacities[0].wcu)} WCU`;
}

function inOtherMode(table: Table): Table {
  const units = table.onDemand ? RESTING_WCU : 0;
  const capacities = table.capacities.map((capacity) => ({ ...capacity, wcu: units, rcu: units }));
  return { ...table, onDemand: !table.onDemand, capacities: capacities as Table['capacities'] };
}

/** `base` with more and more write capacity. */
function raisedChoices({ job, workload }: CheckedLoad, base: Choice, mayWarm: boolean): Choice[] {
  const { table = job.table } = base;
  const { warmWrites, maxWrites = Number.POSITIVE_INFINITY } = table.capacities[0];
  const wcuFor = (seconds: number) => roundedUp(Math.max(1, workload.units[0]! / seconds));
  const { finishIn } = job.run.settings;
  const secondsLeft = finishIn ? finishIn / 1000 - (workload.secondsBefore ?? 0) : 0;
  // In the table's own mode, --finish-in has worked this out exactly.
  const inTime = base.table && secondsLeft > 0 ? [wcuFor(secondsLeft * WRITING_SHARE_OF_DEADLINE)] : [];
  const inAnHour = [wcuFor(NEARLY_AN_HOUR_SECONDS)].filter((wcu) => wcu > WCU_CHOICES[0]!);
  const useful = [...WCU_CHOICES, ...inAnHour, ...inTime].filter((wcu) => wcu <= WCU_CHOICES.at(-1)!);
  return useful
    .sort((a, b) => a - b)
    .flatMap((wcu) => {
      const boost = !table.onDemand || wcu > maxWrites ? wcu : undefined;
      const warm = table.onDemand && mayWarm && wcu > warmWrites ? wcu : undefined;
      if (!boost && !warm) return [];
      const targets = boostTargets(job, wcu);
      const words = [
        base.raises.reads || base.table ? base.name : '',
        boost && `--boost ${wcu}`,
        warm && `--warm ${wcu}`,
      ];
      return {
        ...base,
        name: words.filter(Boolean).join(' '),
        options: { ...base.options, boost, warm },
        raises: { ...base.raises, writes: boost ? targets : undefined, warm: warm ? targets : undefined },
      };
    });
}

/** The read boost that the other plans start from: the given one, or one that shortens a long comparison. */
function readingChoice({ job, workload, conditions, raises }: CheckedLoad): Choice | undefined {
  const isLong = comparingSeconds(workload, conditions, raises) > 2 * LONG_COMPARISON_SECONDS;
  const wanted = roundedUp((workload.readUnits ?? 1) / LONG_COMPARISON_SECONDS + job.table.capacities[0].rcu);
  const reads = isLong && !job.table.onDemand ? Math.min(wanted, WCU_CHOICES.at(-1)!) : raises.reads;
  if (!reads) return undefined;
  return { name: `--boost-reads ${reads}`, options: { ...NO_RAISE, boostReads: reads }, raises: { reads } };
}

async function canBeRaised(job: Job, { raises, table }: Choice): Promise<boolean> {
  try {
    await checkCapacity({ ...job, table: table ?? job.table }, raises);
    return true;
  } catch (error) {
    if (error instanceof DdbloadError) return false;
    throw error;
  }
}

/** Of choices with more and more capacity, those that the table can be given and that are clearly faster. */
async function worthwhile(load: CheckedLoad, choices: Choice[], secondsToBeat: number): Promise<UnrankedPlan[]> {
  const plans: UnrankedPlan[] = [];
  for (const choice of choices) {
    const plan = price(load, choice);
    const before = plans.at(-1)?.seconds ?? secondsToBeat;
    const isFaster = plan.seconds! <= Math.min(before * (1 - WORTH_RAISING.share), before - WORTH_RAISING.seconds);
    const isFirstInTime = plan.meetsDeadline && plans.at(-1)?.meetsDeadline === false && choice.table;
    if (!isFaster && !isFirstInTime) continue;
    if (!(await canBeRaised(load.job, choice))) break;
    plans.push(plan);
  }
  return plans;
}

async function loadPlans(load: CheckedLoad): Promise<UnrankedPlan[]> {
  const { job, readsTooSlowly } = load;
  const plain = { ...NO_RAISE, boostReads: undefined };
  const asItIs = { name: nameWithoutRaise(job), options: plain, raises: {} };
  const unraised = price(load, asItIs);
  const reading = readingChoice(load);
  const mayWarm = unraised.seconds! > WORTH_WARMING_SECONDS;
  const raised = [...(reading ? [reading] : []), ...raisedChoices(load, reading ?? asItIs, mayWarm)];
  const plans = [
    ...givenChoices(load).map((choice) => price(load, choice)),
    ...(readsTooSlowly ? [] : [unraised]),
    ...(readsTooSlowly && !reading ? [] : await worthwhile(load, raised, unraised.seconds!)),
  ];
  if (!job.newTable) return plans;

  const table = inOtherMode(job.table);
  const options = { ...plain, rcu: undefined, wcu: table.onDemand ? undefined : RESTING_WCU };
  const other = { name: table.onDemand ? 'On demand' : `--wcu ${RESTING_WCU}`, options, raises: {}, table };
  if (table.onDemand) return [...plans, price(load, other)];
  // For a small load, an hour of provisioned capacity costs more than writing on demand.
  const provisioned = await worthwhile(load, raisedChoices(load, other, false), Number.POSITIVE_INFINITY);
  const isBetter = ({ dollars, seconds, meetsDeadline }: UnrankedPlan) =>
    meetsDeadline !== false &&
    (dollars < unraised.dollars - WORTH_SAVING_DOLLARS ||
      seconds! < unraised.seconds! / 2 ||
      unraised.meetsDeadline === false);
  return [...plans, ...provisioned.filter(isBetter)];
}

function bulkPutPlans({ job, workload, conditions: { prices }, bytes, readsTooSlowly }: CheckedLoad): UnrankedPlan[] {
  const { run, table, input } = job;
  const { mode, ifNewer, via, staging = 's3://BUCKET/PREFIX/' } = run.settings;
  if (readsTooSlowly || hasIncrementalExport(input.sources) || obstacleToBulkPut(table, bytes.input, mode)) return [];
  // The load reads what any load reads.
  const reading = readDollars(table, workload.readUnits ?? 0, prices) + (workload.spentDollars ?? 0);
  const dollars = bulkPutDollars(bytes.bulkPut, bytes.input, prices) + reading;
  const isPriceUnconfirmed = run.settings.prices?.bulkPutGb === undefined || undefined;
  const command = commandLine(run, 'load', {
    ...NO_RAISE,
    // A rate that was meant to spare the table's capacity has no purpose here.
    ...(!via && { rate: undefined }),
    ...((mode === 'insert' || ifNewer) && { noCompare: undefined }),
    via: 'bulk-put',
    staging,
  });
  return [{ name: 'Bulk Put Items', dollars, isPriceUnconfirmed, command }];
}

/** AWS gives no time for its importers, so neither can be said to meet a deadline. */
function importerPlans(load: CheckedLoad): UnrankedPlan[] {
  const { run, table, target } = load.job;
  const { mode = 'put', ifNewer, shard, via } = run.settings;
  if (shard || target?.isEmbedded || isEmulator(table)) return [];
  if (via || ifNewer || mode !== 'put' || obstacleToImport(table)) return bulkPutPlans(load);
  const command = commandLine(run, 'convert', { out: 's3://BUCKET/PREFIX/' });
  return [{ name: 'Import from S3', dollars: importDollars(load.bytes.input, load.conditions.prices), command }];
}

/** The load as it was described comes first, unless it would be refused. */
export async function plansFor(load: CheckedLoad): Promise<PricedPlan[]> {
  const loads = await loadPlans(load);
  const distinct = loads.filter(({ name }, at) => at === loads.findIndex((each) => each.name === name));
  const plans = [...distinct, ...importerPlans(load)];
  const eligible = plans.filter(({ meetsDeadline }) => meetsDeadline || !load.job.run.settings.finishIn);
  const least = Math.min(...eligible.map(({ dollars }) => dollars));
  const cheapest = eligible.find(({ dollars }) => dollars === least);
  return plans.map((plan) => ({ ...plan, cheapest: plan === cheapest }));
}
