import type { Interval } from '../../pipeline/meter.js';
import type { BenchStep } from '../../report/data.js';
import { capacityName, type Table } from '../../table/table.js';
import { count, dollars, percent } from '../../util/text.js';

/** A setting that delivers less than this share of itself is partly paid for and unused. */
const WELL_USED = 0.9;

const EXPLANATIONS = new Map([
  ['partitions', "the table's partitions are the limit, at 1,000 WCU each"],
  ['on-demand maximum', "the table's on-demand maximum allows no more"],
  ['CPU', "this machine's processor is the limit, not the table"],
  ['network', "this machine's network connection is the limit, not the table"],
  ['latency', 'network latency is the limit, not the table'],
]);

/**
 * A table that delivers its setting is held back by that setting, and more capacity would help. One that is throttled
 * below it is held back by its partitions, and more would not. `targets` is the setting of each budget.
 */
export function bottleneckOf(
  { capacities }: Pick<Table, 'capacities'>,
  targets: number[],
  { rates, throttledShare, bottleneck }: Pick<Interval, 'rates' | 'throttledShare' | 'bottleneck'>,
): string {
  if (rates[0]! >= targets[0]! * WELL_USED) return 'setting';
  const budget = capacities.findIndex((capacity) => capacityName(capacity) === bottleneck);
  const ofIndex = budget > 0 ? ` of ${bottleneck}` : '';
  if (budget < 0) return bottleneck === '--rate' ? 'setting' : bottleneck;
  if ((capacities[budget]!.maxWrites ?? Number.POSITIVE_INFINITY) < targets[budget]!)
    return `on-demand maximum${ofIndex}`;
  const isThrottledBelowSetting = throttledShare > 0 && rates[budget]! < targets[budget]! * WELL_USED;
  return `${isThrottledBelowSetting ? 'partitions' : 'setting'}${ofIndex}`;
}

export function recommend(steps: BenchStep[]): string {
  const isWellUsed = ({ wcu, achievedWcu }: BenchStep) => achievedWcu >= wcu * WELL_USED;
  const most = steps.reduce((best, step) => (step.achievedWcu > best.achievedWcu ? step : best));
  const last = steps.at(-1)!;
  if (isWellUsed(last)) {
    const delivers = `${count(last.rowsPerSecond)} rows a second at ${dollars(last.dollarsPerMillionRows)} a million`;
    return `Use ${count(last.wcu)} WCU: it delivers ${delivers}. Only the provisioned capacity held it back, so a higher step may be faster at the same cost.`;
  }
  const enough = Number(most.achievedWcu.toPrecision(2));
  const shortfall = `At ${count(last.wcu)} WCU only ${percent(last.achievedWcu / last.wcu)} of the capacity was used`;
  const cause = EXPLANATIONS.get(last.bottleneck) ?? `the bottleneck was the ${last.bottleneck}`;
  return `Use about ${count(enough)} WCU, the most that was sustained. ${shortfall}: ${cause}.`;
}
