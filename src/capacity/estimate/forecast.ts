// The one model of how long a load takes and what it costs. It does no I/O, and uses the budgets that the run would.
import type { HotKey } from '../../report/data.js';
import { type Access, type Allowance, assuredRate, budgetsFor, limitsOf } from '../../schedule/budgets.js';
import type { Forecast } from '../../summary.js';
import { capacityName, type Table } from '../../table/table.js';
import { sum } from '../../util/numbers.js';
import { count, quoted } from '../../util/text.js';
import type { Prices } from '../prices.js';
import { capacityDollars, type Raises, raisedTable, readDollars, secondsAt, writeDollars } from './costs.js';

/** What a raise of provisioned capacity has been measured to take on a small table. A large one can take minutes. */
const RAISE_SECONDS = 2;

/** What a run has to do, whatever the capacity. */
export interface Workload {
  /** Write units by budget. */
  units: number[];
  /** The partition key, of the table or of an index, that has the most units to write. */
  hottest?: HotKey;
  vectorBytes?: number;
  /** Read units for comparing that is still to be done. */
  readUnits?: number;
  /** What the reading that is done has cost. The real run pays that too. */
  spentDollars?: number;
  /** The time before the first write, other than that for `readUnits`. */
  secondsBefore?: number;
  /** The time that the writing takes at any capacity, and what it is then waiting for. */
  least?: { seconds: number; limit: string };
}

/** The table as it is, and the run's share of it. */
export interface Conditions {
  writes: Allowance;
  reads: Allowance;
  prices: Prices;
  /** The run makes the table, so nobody has paid for its capacity yet. */
  isNew: boolean;
}

export const floorSeconds = ({ hottest }: Workload): number => hottest?.seconds ?? 0;

export const hotKeyText = ({ key, index }: HotKey): string =>
  `the partition key ${quoted(key)}${index === undefined ? '' : ` of index ${index}`}`;

/** The units a second that the run can count on for each budget, once its raises have landed. */
export function ratesWith(allowance: Allowance, access: Access, raises: Raises): number[] {
  const { atStart: table } = allowance;
  const originals = table.capacities.map((capacity) => {
    const { provisioned, maximum } = limitsOf(capacity, access);
    return provisioned || maximum;
  });
  const targets = access === 'writes' ? raises.writes : [raises.reads ?? 0];
  const warm = access === 'writes' ? raises.warm : undefined;
  const raised = { ...allowance, boost: targets && { originals, targets }, warm };
  return budgetsFor(access, raised, raisedTable(table, raises)).map(assuredRate);
}

export function comparingSeconds({ readUnits = 0 }: Workload, conditions: Conditions, raises: Raises): number {
  return secondsAt([readUnits], ratesWith(conditions.reads, 'reads', raises));
}

/** The time that the capacity allows, with the first seconds at the rate before a boost. */
function pacedSeconds(units: number[], before: number[], after: number[]): number {
  const left = units.map((each, budget) => Math.max(0, each - RAISE_SECONDS * before[budget]!));
  return Math.min(secondsAt(units, before), RAISE_SECONDS + secondsAt(left, after));
}

/** Says what holds the budget that takes longest at `rates`. */
function capacityLimit(units: number[], rates: number[], allowance: Allowance, table: Table): string {
  const times = units.map((each, budget) => each && each / rates[budget]!);
  const budget = times.indexOf(Math.max(...times));
  const capacity = table.capacities[budget]!;
  const { provisioned, warm, maximum } = limitsOf(capacity, 'writes');
  const whole = provisioned || Math.min(warm, maximum);
  const onDemandKind = maximum < warm ? 'on-demand maximum' : 'warm throughput';
  const owner = budget === 0 ? 'the table' : capacityName(capacity);
  const source = `the ${provisioned ? 'capacity' : onDemandKind} of ${owner}, ${count(whole)} WCU`;
  const rate = rates[budget]! * allowance.shards;
  if (Math.round(rate) === whole) return source;
  const taken = `${rate < 10 ? Number(rate.toFixed(2)) : count(rate)} WCU`;
  if (allowance.rate) return `--rate, which allows ${taken} a second`;
  const others = allowance.traffic === 'unknown' ? 'its other traffic cannot be read' : 'other traffic needs the rest';
  return `${source}, of which the load takes ${taken}, since ${others}`;
}

export function forecastOf(workload: Workload, conditions: Conditions, raises: Raises = {}): Forecast {
  const { units, hottest, least, vectorBytes = 0, readUnits = 0, spentDollars = 0, secondsBefore = 0 } = workload;
  const { writes, prices, isNew } = conditions;
  const table = writes.atStart;
  const raised = raisedTable(table, raises);
  const rates = ratesWith(writes, 'writes', raises);
  let writing = {
    seconds: pacedSeconds(units, ratesWith(writes, 'writes', { warm: raises.warm }), rates),
    limit: sum(units) > 0 ? capacityLimit(units, rates, writes, raised) : 'reading, since nothing is to be written',
  };
  if (least && least.seconds > writing.seconds) writing = least;
  if (hottest && floorSeconds(workload) > writing.seconds) {
    const limit = `${hotKeyText(hottest)}, since DynamoDB allows one key at most 1,000 WCU`;
    writing = { seconds: floorSeconds(workload), limit };
  }

  const comparing = comparingSeconds(workload, conditions, raises);
  const comparingLimit = `comparing with the table's items, at ${count(Math.ceil(readUnits / comparing))} RCU a second`;
  return {
    seconds: secondsBefore + comparing + writing.seconds,
    dollars:
      writeDollars(table, units, vectorBytes, prices) +
      readDollars(table, readUnits, prices) +
      spentDollars +
      capacityDollars(table, raises, comparing + writing.seconds, prices, isNew),
    limit: comparing > writing.seconds ? comparingLimit : writing.limit,
  };
}
