// What a comparison found, for a person to read.
import { differingNames, keyInWords, valueIn, valueInWords } from '../../../encode/item/difference.js';
import type { ChangedItem, Summary } from '../../../summary.js';
import { count, dollars, duration, plural } from '../../../util/text.js';
import { inColumns } from '../text.js';

const ATTRIBUTES_SHOWN = 30;
const ATTRIBUTES_SHOWN_IN_EXAMPLE = 12;

export function itemCountsText({ added = 0, changed = 0, unchanged = 0, deleted = 0 }: Summary): string {
  return `${count(added)} added, ${count(changed)} changed, ${count(unchanged)} unchanged, ${count(deleted)} deleted`;
}

function attributeLines({ changes = {} }: Summary): string[] {
  const rows = Object.entries(changes).map(([name, { added, changed, removed, retyped }]) => [
    name,
    ...[added, changed, removed, retyped].map(count),
  ]);
  if (rows.length === 0) return [];
  const more = rows.length - ATTRIBUTES_SHOWN;
  return [
    '',
    'In the items that change:',
    ...inColumns([['attribute', 'added', 'changed', 'removed', 'other type'], ...rows.slice(0, ATTRIBUTES_SHOWN)]),
    ...(more > 0 ? [`  and ${plural(more, 'more attribute')}`] : []),
  ];
}

function exampleLines({ key, before, after }: ChangedItem): string[] {
  const differing = differingNames(before, after)
    .filter((name) => !Object.hasOwn(key, name))
    .map((name) => ({ name, old: valueIn(before, name), now: valueIn(after, name) }));
  const lines = differing
    .slice(0, ATTRIBUTES_SHOWN_IN_EXAMPLE)
    .flatMap(({ name, old, now }) => [
      ...(old ? [`  - ${name}: ${valueInWords(old)}`] : []),
      ...(now ? [`  + ${name}: ${valueInWords(now)}`] : []),
    ]);
  let verb = 'Change';
  if (!before) verb = 'Add';
  if (!after) verb = 'Delete';
  return [`${verb} ${keyInWords(key)}`, ...lines, ...(differing.length > ATTRIBUTES_SHOWN_IN_EXAMPLE ? ['  …'] : [])];
}

function forecastLines({ forecast, error }: Summary): string[] {
  if (!forecast || error) return [];
  const cost = forecast.dollars > 0 ? `about ${dollars(forecast.dollars)}` : 'nothing extra';
  return [`The run would take about ${duration(forecast.seconds)} and cost ${cost}. The limit is ${forecast.limit}.`];
}

/** It is shown also when the real run would be refused, since it explains why. */
export function previewLines(summary: Summary): string[] {
  if (!summary.changes) return [];
  const examples = (summary.examples ?? []).flatMap(exampleLines);
  return [
    `Nothing was written. Items: ${itemCountsText(summary)}.`,
    ...forecastLines(summary),
    ...attributeLines(summary),
    ...(examples.length > 0 ? ['', 'For example:', ...examples] : []),
  ];
}

export function readingText({ rcu = 0, readBy, wcuSaved = 0 }: Summary): string[] {
  if (!readBy) return [];
  const saving = wcuSaved > 0 ? ` and saved ${plural(wcuSaved, 'write unit')}` : '';
  return [`Comparing used ${plural(rcu, 'read unit')} (${readBy})${saving}.`];
}
