// How much of a table a run may use. There is no I/O here, so a forecast can ask about any table.
import { type Capacity, isEmulator, type Table } from '../table/table.js';
import type { Budget } from './limiter.js';

/** Units a second, a share of the capacity, or no ceiling at all. */
export type Rate = { units: number; ofTableOnly?: boolean } | { share: number } | 'unlimited';

export type Access = 'writes' | 'reads';

/** The units a second that others take from each capacity, as first and as last measured. */
interface MeasuredTraffic {
  atStart: number[];
  now: number[];
}

/** For each capacity, the provisioned units or the on-demand maximum before a boost, and what the boost asked for. */
export interface BoostedUnits {
  originals: number[];
  targets: number[];
}

export interface Allowance {
  rate?: Rate;
  /** The table as the run found it. */
  atStart: Table;
  /** Absent when nobody else can be using the table, and when `rate` makes that irrelevant. */
  traffic?: MeasuredTraffic | 'unknown';
  /** The run's own boost. */
  boost?: BoostedUnits;
  /** A raise that `ddbload boost` holds. */
  heldBoost?: BoostedUnits;
  /** For each capacity, the warm throughput that the run has asked for. */
  warm?: number[];
  shards: number;
}

const UNLIMITED = Number.POSITIVE_INFINITY;
/** The share of a table that is left to others when their traffic cannot be read. */
const UNKNOWN_TRAFFIC_SHARE = 0.5;
/** Others are left this much more than their recent peak, since metrics are late and hide short spikes. */
const TRAFFIC_MARGIN = 0.15;

/** What a run still takes when nothing is spare, so that it ends some day: 1%, or one unit of a small table. */
export const trickleOf = (capacity: number): number => Math.max(capacity / 100, Math.min(1, capacity / 10));

/** `provisioned` is 0 on demand, and `maximum` is infinite unless one is configured. */
export function limitsOf(capacity: Capacity, access: Access): { provisioned: number; warm: number; maximum: number } {
  return access === 'writes'
    ? { provisioned: capacity.wcu, warm: capacity.warmWrites, maximum: capacity.maxWrites ?? UNLIMITED }
    : { provisioned: capacity.rcu, warm: capacity.warmReads, maximum: capacity.maxReads ?? UNLIMITED };
}

/** What the service enforces, and the part of it that the run counts as the table's capacity. */
interface Extent {
  limit: number;
  basis: number;
}

function ceilingFor(rate: Rate, { limit, basis }: Extent): number {
  if (rate === 'unlimited') return UNLIMITED;
  return Math.min(limit, 'units' in rate ? rate.units : rate.share * basis);
}

function mayBeBusy({ traffic }: Allowance, i: number): boolean {
  return traffic === 'unknown' || (traffic?.now[i] ?? 0) > 0;
}

/** What others leave of capacity `i`. */
function spareOf({ traffic, boost, heldBoost }: Allowance, i: number, { limit, basis }: Extent): number {
  if (!traffic) return basis;
  if (traffic === 'unknown') {
    // What a boost added was bought for the load.
    const beforeBoosts = Math.min(basis, boost?.originals[i] || basis, heldBoost?.originals[i] || basis);
    return basis - beforeBoosts * UNKNOWN_TRAFFIC_SHARE;
  }
  const reserved = (traffic.now[i] ?? 0) * (1 + TRAFFIC_MARGIN);
  const reservedAtStart = (traffic.atStart[i] ?? 0) * (1 + TRAFFIC_MARGIN);
  // Traffic that has grown since the start is served first from any capacity that auto scaling has added.
  const spare = Math.min(limit - reserved, basis - Math.min(reserved, reservedAtStart));
  return Math.max(spare, trickleOf(basis));
}

function provisionedBudget(allowance: Allowance, i: number, atStart: number, provisioned: number): Budget {
  const { rate, boost, heldBoost } = allowance;
  // A decrease is followed. An increase that was not asked for may be auto scaling's answer to this very load.
  const askedFor = Math.max(atStart || provisioned, boost?.targets[i] ?? 0, heldBoost?.targets[i] ?? 0);
  const extent = { limit: provisioned, basis: Math.min(provisioned, askedFor) };
  const ceiling = rate ? ceilingFor(rate, extent) : spareOf(allowance, i, extent);
  return { ceiling, nominal: provisioned, climbs: false, isShared: !rate && mayBeBusy(allowance, i) };
}

function onDemandBudget(allowance: Allowance, i: number, warmAtStart: number, warm: number, maximum: number): Budget {
  const { rate, traffic } = allowance;
  const nominal = Math.min(warm, maximum);
  if (rate) {
    // The warm throughput grows with use, so a share that followed it would chase itself upward.
    const askedFor = Math.min(warm, Math.max(warmAtStart, allowance.warm?.[i] ?? 0));
    const basis = maximum === UNLIMITED ? askedFor : maximum;
    return { ceiling: ceilingFor(rate, { limit: maximum, basis }), nominal, climbs: rate !== 'unlimited' };
  }
  // Only throttling shows how far a table goes beyond its warm throughput, so only an empty one is probed.
  if (!traffic) return { ceiling: maximum, nominal, climbs: true };
  const isShared = mayBeBusy(allowance, i);
  if (!isShared && maximum !== UNLIMITED) return { ceiling: maximum, nominal, climbs: true };
  return { ceiling: spareOf(allowance, i, { limit: nominal, basis: nominal }), nominal, climbs: false, isShared };
}

/** An emulator's capacity means nothing, so only a rate that the user gave holds the run back. */
function forEmulator({ ceiling, nominal }: Budget, rate: Rate | undefined): Budget {
  if (!rate || rate === 'unlimited') return { ceiling: UNLIMITED, nominal, climbs: false };
  return { ceiling: 'units' in rate ? rate.units : ceiling, nominal, climbs: false };
}

/** The capacities of `now`, in the order that the run began with. An index that is gone stays as it was. */
export function capacitiesInOrder(atStart: Table, now: Table): Capacity[] {
  return atStart.capacities.map((first) => now.capacities.find(({ index }) => index === first.index) ?? first);
}

/** For writes, one for each capacity that the table had at the start. For reads, only the table's. */
export function budgetsFor(access: Access, allowance: Allowance, now: Table = allowance.atStart): Budget[] {
  const { rate: given, atStart, shards } = allowance;
  const capacities = capacitiesInOrder(atStart, now).slice(0, access === 'reads' ? 1 : undefined);
  return capacities.map((capacity, i) => {
    const rate = i > 0 && typeof given === 'object' && 'ofTableOnly' in given ? { share: 1 } : given;
    const first = limitsOf(atStart.capacities[i]!, access);
    const { provisioned, warm, maximum } = limitsOf(capacity, access);
    const whole =
      provisioned > 0
        ? provisionedBudget({ ...allowance, rate }, i, first.provisioned, provisioned)
        : onDemandBudget({ ...allowance, rate }, i, first.warm, warm, maximum);
    const budget = isEmulator(now) ? forEmulator(whole, rate) : whole;
    return { ...budget, ceiling: budget.ceiling / shards, nominal: budget.nominal / shards };
  });
}

/** The units a second that a run can count on: the ceiling, or where it starts to climb. */
export const assuredRate = ({ ceiling, nominal, climbs }: Budget): number =>
  climbs ? Math.min(ceiling, nominal) : ceiling;
