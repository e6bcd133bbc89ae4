// What `check` found, for a person to read.

import { JUST_OVER_BYTES } from '../../capacity/estimate/item-totals.js';
import { ttlWarning } from '../../encode/attribute-stats.js';
import type { PricedPlan } from '../../report/data.js';
import { keysWorthShowing, remarksOn, WORTH_SAVING_DOLLARS } from '../../report/wording.js';
import type { CheckSummary } from '../../summary.js';
import { count, dollars, duration, kilobytes, plural, quoted } from '../../util/text.js';
import { inColumns, unitsText } from '../shared/text.js';

const SAMPLE_CHARACTERS = 300;

const section = (title: string, lines: string[]) => (lines.length > 0 ? ['', title, ...lines] : []);

export const rejectsShown = 20;

function planLines({ plans, pricesAsOf, verdict, forecast }: CheckSummary): string[] {
  if (plans.length < (verdict.command ? 2 : 1)) return [];
  const table = inColumns(
    plans.map(({ name, seconds, dollars: cost }) => [
      name,
      seconds === undefined ? 'unknown' : duration(seconds),
      dollars(cost),
    ]),
  );
  const rows = plans.map((plan, at) => `${table[at]}  ${remarksOn(plan).join(', ')}`.trimEnd());
  const isWorthIt = ({ dollars: cost }: PricedPlan) =>
    !verdict.command || cost < forecast.dollars - WORTH_SAVING_DOLLARS;
  const other = plans.find((plan) => plan.cheapest && isWorthIt(plan));
  return [
    ...section(`Ways to load it (${pricesAsOf}; capacity that you already pay for is not counted)`, rows),
    ...section('For the cheapest:', other ? [`  ${other.command}`] : []),
  ];
}

function hotKeyLines({ hotKeys }: CheckSummary): string[] {
  const rows = keysWorthShowing(hotKeys).map(({ key, index, rows, seconds = 0 }) => [
    index === undefined ? quoted(key) : `${quoted(key)} in ${index}`,
    plural(rows, 'row'),
    duration(seconds),
  ]);
  return section('Hot partition keys, and the time that each needs at any capacity', inColumns(rows));
}

function sizeLines({ sizes: { meanBytes, largestBytes, buckets, justOverStep } }: CheckSummary): string[] {
  // Items of up to 1 KB all cost the same.
  const counts = largestBytes > 1024 && buckets.length > 1 ? buckets.filter(({ items }) => items > 0) : [];
  const justOver = `  Trimming at most ${JUST_OVER_BYTES} bytes would save a write unit on each of ${plural(justOverStep, 'item')}.`;
  return [
    `Item sizes: ${count(meanBytes)} bytes on average, ${count(largestBytes)} at most.`,
    ...inColumns(counts.map(({ upToBytes, items }) => [`up to ${kilobytes(upToBytes)}`, count(items)])),
    ...(justOverStep > 0 ? [justOver] : []),
  ];
}

function itemLines({ samples, attributes }: CheckSummary): string[] {
  const shown = samples
    .map((item) => JSON.stringify(item))
    .map((text) => `  ${text.length > SAMPLE_CHARACTERS ? `${text.slice(0, SAMPLE_CHARACTERS)}…` : text}`);
  const types = Object.entries(attributes).map(([name, counts]) => [
    name,
    Object.entries(counts)
      .map(([type, items]) => `${type} in ${count(items)}`)
      .join(', '),
  ]);
  return [...section('Attributes', inColumns(types)), ...section('First items', shown)];
}

export function describe(summary: CheckSummary): string[] {
  // The run ended before it had read the whole input.
  if (!summary.verdict) return [];
  const { verdict, rows, samples, ttl, wcu } = summary;
  const answer = [verdict.headline, ...verdict.details, ...(verdict.command ? ['', `  ${verdict.command}`] : [])];
  const checked = `Checked ${plural(rows.read, 'row')} in ${duration(summary.seconds)} and wrote nothing.`;
  if (samples.length === 0) return [...answer, checked];
  const warning = ttl && ttlWarning(ttl.attribute, ttl);
  return [
    ...answer,
    ...planLines(summary),
    ...hotKeyLines(summary),
    ...(warning ? ['', warning] : []),
    '',
    checked,
    `Write units: ${unitsText(wcu)}.`,
    ...sizeLines(summary),
    ...itemLines(summary),
  ];
}
