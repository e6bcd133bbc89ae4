import type { CheckSummary, Summary } from '../../summary.js';
import { count, dollars, duration, percent, plural } from '../../util/text.js';
import { isFinished, unitsText } from '../shared/text.js';

function rowsLine({ rows, seconds, deleted, changes }: Summary): string {
  const others = (['superseded', 'skipped', 'rejected', 'unsent'] as const).flatMap((kind) =>
    rows[kind] > 0 ? `, ${count(rows[kind])} ${kind}` : [],
  );
  // A comparison gives a count of deleted items in every mode.
  const isDelete = changes ? deleted === rows.written && deleted > 0 : deleted !== undefined;
  return `Read ${plural(rows.read, 'row')} in ${duration(seconds)}: ${count(rows.written)} ${isDelete ? 'deleted' : 'written'}${others.join('')}.`;
}

function bulkPutLines({ bulkPut }: Summary, isDryRun: boolean): string[] {
  if (!bulkPut) return [];
  const { items, status, dollars: cost, isPriceUnconfirmed } = bulkPut;
  if (items === 0) return ['There is nothing to write, so no bulk operation is needed.'];
  const price = `about ${dollars(cost)}${isPriceUnconfirmed ? ', at a price that is unconfirmed' : ''}`;
  if (isDryRun) return [`Bulk Put Items would write ${plural(items, 'item')} for ${price}.`];
  return status ? [`Bulk Put Items: ${status}, for ${price}.`] : [];
}

export async function describe(summary: Summary, isDryRun: boolean): Promise<string[]> {
  const { rows, wcu, bottleneck, throttledShare = 0, simulated, status } = summary;
  if ('plans' in summary) return (await import('../check/text.js')).describe(summary as CheckSummary);
  const compared = summary.changes && (await import('../shared/compare/text.js'));
  if (isDryRun) return [...(compared?.previewLines(summary) ?? []), ...bulkPutLines(summary, true)];
  if (status === 'refused') return [];
  if (rows.read === 0) return status === 'complete' ? ['There were no rows to load.'] : [];
  const pace = `Write units${simulated ? ' (simulated)' : ''}: ${unitsText(wcu)}; ${percent(throttledShare)} throttled; bottleneck: ${bottleneck}.`;
  return [
    rowsLine(summary),
    ...(compared && isFinished(summary)
      ? [`Items: ${compared.itemCountsText(summary)}.`, ...compared.readingText(summary)]
      : []),
    ...(bottleneck ? [pace] : []),
    ...bulkPutLines(summary, false),
  ];
}
