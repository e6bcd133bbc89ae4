// Puts a run's rate into words, with where it came from.
import { capacityName, isEmulator, type Table } from '../table/table.js';
import { count, percent } from '../util/text.js';
import { type Access, type Allowance, budgetsFor, capacitiesInOrder, limitsOf, trickleOf } from './budgets.js';

const UNLIMITED = Number.POSITIVE_INFINITY;

const WORDS = {
  writes: { unit: 'WCU/s', option: '--rate', boostOption: '--boost' },
  reads: { unit: 'RCU/s', option: '--read-rate', boostOption: '--boost-reads' },
};

const amount = (units: number, access: Access) =>
  `${units < 10 ? Number(units.toFixed(2)) : count(units)} ${WORDS[access].unit}`;

function capacityInWords(access: Access, { rate, atStart }: Allowance, ceiling: number): string {
  const { provisioned, warm, maximum } = limitsOf(atStart.capacities[0], access);
  if (provisioned > 0) return 'provisioned capacity';
  const isOfMaximum = maximum !== UNLIMITED && (rate !== undefined || maximum <= Math.max(warm, ceiling));
  return isOfMaximum ? 'on-demand maximum' : 'warm throughput';
}

/** `ceiling` is that of all shards together. */
function originOf(
  access: Access,
  allowance: Allowance,
  rate: Exclude<Allowance['rate'], 'unlimited'>,
  ceiling: number,
) {
  const { traffic, boost, heldBoost } = allowance;
  const { option } = WORDS[access];
  const capacity = `its ${capacityInWords(access, allowance, ceiling)}`;
  if (rate && 'units' in rate) return `${option} ${rate.units}, within its capacity`;
  if (rate) return `${option} ${percent(rate.share)} of ${capacity}`;
  if (!traffic) return `all of ${capacity}`;
  if (traffic === 'unknown') {
    const share = boost || heldBoost ? 'all that the boost adds and half of the rest' : `half of ${capacity}`;
    return `${share}, since it may be in use; ${option} 100% uses all of it`;
  }
  const others = traffic.now[0] ?? 0;
  if (others === 0) return `all of ${capacity}, since it is idle`;
  return `${capacity}, less ${amount(others, access)} for other traffic and a safety margin`;
}

/** The rate that a run starts with, such as "at 500 WCU/s (all of its provisioned capacity)". */
export function describeRate(access: Access, allowance: Allowance): string {
  const { rate, atStart, shards } = allowance;
  const { ceiling, nominal } = budgetsFor(access, allowance)[0]!;
  const shard = shards > 1 ? `, for this shard of ${shards}` : '';
  if (rate === 'unlimited') return 'as fast as it accepts (no rate limit)';
  if (!rate && isEmulator(atStart)) return 'as fast as it accepts (DynamoDB Local enforces no capacity)';
  if (ceiling === UNLIMITED) return `from ${amount(nominal, access)} upward (on demand: its warm throughput${shard})`;
  return `at ${amount(ceiling, access)}${shard} (${originOf(access, allowance, rate, ceiling * shards)})`;
}

/** A notice for the table and each index of which other traffic leaves nothing, by its name. */
export function nothingSpareNotices(access: Access, allowance: Allowance, now: Table): Map<string, string> {
  const { rate, traffic, atStart, shards } = allowance;
  const notices = new Map<string, string>();
  if (rate || typeof traffic !== 'object') return notices;
  const { option, boostOption } = WORDS[access];
  const capacities = capacitiesInOrder(atStart, now);
  for (const [i, { ceiling, nominal }] of budgetsFor(access, allowance, now).entries()) {
    const others = traffic.now[i] ?? 0;
    if (others === 0 || ceiling > trickleOf(nominal * shards) / shards) continue;
    const { provisioned, warm, maximum } = limitsOf(capacities[i]!, access);
    const name = capacityName(capacities[i]!);
    // A raise that has yet to land is the remedy already.
    if ((allowance.boost?.targets[i] ?? 0) > (provisioned || maximum)) continue;
    if (provisioned === 0 && (allowance.warm?.[i] ?? 0) > warm) continue;
    const isWarmLimit = provisioned === 0 && warm < maximum;
    let remedy = `Add capacity with ${boostOption}, or choose a rate with ${option}.`;
    if (isWarmLimit && access === 'reads') remedy = `Choose a rate with ${option}.`;
    if (isWarmLimit && access === 'writes') remedy = `Add capacity with --warm, or choose a rate with ${option}.`;
    notices.set(
      name,
      `The ${name} has nothing to spare: other traffic takes ${count(others)} of its ${amount(nominal * shards, access)}. ` +
        `Until that falls, this run takes ${amount(ceiling, access)}. ${remedy}`,
    );
  }
  return notices;
}
