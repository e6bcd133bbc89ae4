import type { SyncSummary } from '../../summary.js';
import { count, duration, plural } from '../../util/text.js';
import { itemCountsText, previewLines, readingText } from '../shared/compare/text.js';
import { isFinished, unitsText } from '../shared/text.js';

export function describe(summary: SyncSummary, isDryRun: boolean): string[] {
  const { added, changed, deleted, rows, wcu, changes, deletedFile, seconds, status } = summary;
  if (isDryRun) return previewLines(summary);
  if (!changes || status === 'refused') return [];
  const differing = added + changed;
  const written =
    differing > 0 ? `${count(rows.written)} of the ${plural(differing, 'new or changed row')}` : 'no rows';
  return [
    isFinished(summary)
      ? `Synced in ${duration(seconds)}: ${itemCountsText(summary)}.`
      : `The sync stopped early. It wrote ${written}, and deleted ${plural(deleted, 'item')}.`,
    ...readingText(summary),
    `Write units: ${unitsText(wcu)}.`,
    ...(deletedFile ? [`The deleted items are in ${deletedFile}. To put them back, load that file.`] : []),
  ];
}
