// Finds and removes a table's records in both places that hold them: its tags and the state folder.

import type { Tag } from '@aws-sdk/client-dynamodb';
import { codeOf, messageOf } from '../errors.js';
import { ListTagsOfResourceCommand, UntagResourceCommand } from '../table/sdk.js';
import { isRetryable, retry } from '../util/retry.js';
import { explainCall, isTableGone, reasonOf, withoutLimitRetries } from './calls.js';
import type { CapacityContext } from './context.js';
import { type CapacityChange, type RaiseRecord, startOf } from './record.js';
import { type FiledRecord, readRecordFiles, removeRecordFile } from './record-files.js';
import { fromTags, tagKeys } from './record-tags.js';
import { isProvisioned, settingsOf } from './setting.js';

/** By this time after its start, a run has made its raise. */
const RAISED_WITHIN_MS = 60_000;

export interface FoundRecord extends RaiseRecord {
  /** Whether there may be tags to remove. */
  tagged: boolean;
}

export interface FoundRecords {
  records: FoundRecord[];
  tags: Tag[];
  /** Why the tags could not be read, when they are not permitted or not supported. */
  tagsRefused?: string;
}

async function listTags(context: CapacityContext, abortSignal?: AbortSignal): Promise<Omit<FoundRecords, 'records'>> {
  const tags: Tag[] = [];
  let NextToken: string | undefined;
  try {
    do {
      const command = new ListTagsOfResourceCommand({ ResourceArn: context.table.arn, NextToken });
      const page = await context.connection.client.send(command, { abortSignal });
      tags.push(...(page.Tags ?? []));
      NextToken = page.NextToken;
    } while (NextToken);
    return { tags };
  } catch (error) {
    if (isRetryable(error)) throw explainCall(context, 'dynamodb:ListTagsOfResource', error);
    return { tags: [], tagsRefused: reasonOf(error) };
  }
}

/**
 * A restore from another machine removes the tags but not this machine's file. The decrease tells that from a tag
 * that someone merely deleted; without this, the file would claim the same value if it were later set on purpose.
 */
function withoutRestored({ table }: CapacityContext, record: FiledRecord): FiledRecord {
  const settings = settingsOf(table);
  const isRestored = ({ label, original }: CapacityChange) => {
    const setting = settings.find((each) => each.label === label);
    if (!setting) return false;
    if (isProvisioned(setting)) return (setting.lastDecrease ?? 0) > startOf(record);
    // Lowering a maximum leaves no trace but its value.
    return setting.units === original && Date.now() > startOf(record) + RAISED_WITHIN_MS;
  };
  const changes = record.changes.filter((change) => !isRestored(change));
  // With nothing left raised, the lease holds the table no longer.
  return { ...record, changes, expires: changes.length > 0 ? record.expires : 0 };
}

/**
 * A record stays after its scheduled action has undone the raise. If the capacity has gone down and up again since, it is
 * someone else's even at the raised value, and lowering it would throttle their application.
 */
async function withoutUndoneByAws(
  context: CapacityContext,
  record: FoundRecord,
  signal?: AbortSignal,
): Promise<FoundRecord> {
  const settings = settingsOf(context.table);
  const mayBeUndone = ({ label, scheduled, scaling }: CapacityChange) => {
    const { lastDecrease = 0, lastIncrease = 0 } = settings.find((each) => each.label === label) ?? {};
    return scheduled && !scaling?.scaleInSuspended && Math.min(lastDecrease, lastIncrease) > record.expires;
  };
  if (!record.changes.some(mayBeUndone)) return record;
  // Reads and writes share those two times, so only the target's range shows that the action has run.
  const { readTargets } = await import('./auto-scaling.js');
  const targets = await readTargets(context, signal).catch(() => undefined);
  const hasRun = ({ label, raised }: CapacityChange) => {
    const target = targets?.get(label);
    return target && !raised.includes(target.min) && !raised.includes(target.max);
  };
  const changes = record.changes.map((change) =>
    mayBeUndone(change) && hasRun(change) ? { ...change, raised: [] } : change,
  );
  return { ...record, changes };
}

export async function findRecords(context: CapacityContext, signal?: AbortSignal): Promise<FoundRecords> {
  const listing = await listTags(context, signal);
  const filed = await readRecordFiles(context).catch((error) => {
    // A broken state folder must not stand in the way of a restore from the tags.
    if (codeOf(error) === 'state' && !listing.tagsRefused) return [];
    throw error;
  });
  const byRun = new Map<string, FoundRecord>();
  for (const record of fromTags(listing.tags, context.table.id)) byRun.set(record.run, { ...record, tagged: true });
  // A file does not lag, so it wins over the tags of the same run.
  for (const record of filed) {
    const lostItsTags = record.tagged && !listing.tagsRefused && !byRun.has(record.run);
    byRun.set(record.run, lostItsTags ? withoutRestored(context, record) : record);
  }
  const records = await Promise.all([...byRun.values()].map((record) => withoutUndoneByAws(context, record, signal)));
  return { ...listing, records };
}

/** Never throws: a record that outlives its raise is only worth a notice. */
export async function removeRecords(context: CapacityContext, records: FoundRecord[]): Promise<void> {
  const { connection, table, notify } = context;
  // Every key that the runs could have used, since a listing may not show the latest yet.
  const TagKeys = records
    .filter(({ tagged }) => tagged)
    .flatMap(({ run, changes }) =>
      tagKeys(run, Math.max(changes.length, settingsOf(table).filter(({ units }) => units > 0).length)),
    );
  const untag = () =>
    connection.client.send(withoutLimitRetries(new UntagResourceCommand({ ResourceArn: table.arn, TagKeys })));
  try {
    if (TagKeys.length > 0) await retry(untag);
  } catch (error) {
    if (!isTableGone(error)) {
      const remedy = `Grant dynamodb:UntagResource and run: ${context.restoreCommand}`;
      notify(
        `The tag ${TagKeys[0]} is no longer needed but could not be removed (${reasonOf(error)}). ${remedy}`,
        'permission',
      );
    }
  }
  for (const { run } of records)
    await removeRecordFile(context, run).catch((error) => notify(messageOf(error), 'output'));
}
