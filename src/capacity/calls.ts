// Control-plane calls to DynamoDB, and what their failures mean for a raise or a restore.

import type { $Command, UpdateGlobalSecondaryIndexAction } from '@aws-sdk/client-dynamodb';
import { DdbloadError, detailOf } from '../errors.js';
import { describeTable, placeOf } from '../table/describe.js';
import { UpdateTableCommand } from '../table/sdk.js';
import { explain, nameOf } from '../table/service-errors.js';
import type { Capacity, Table } from '../table/table.js';
import { isRetryable } from '../util/retry.js';
import type { CapacityContext } from './context.js';
import { type CapacitySetting, isProvisioned } from './setting.js';

/** Listings have been seen to trail a change of tags by up to 3 s. */
export const TAG_LAG_MS = 4000;
/** For this long after UpdateTable, a description that shows no change may merely be out of date. */
export const DESCRIPTION_LAG_MS = 10_000;
/** A raise that splits partitions can take many minutes. */
export const UPDATE_LIMIT_MS = 30 * 60_000;

/** The SDK's own error, also from inside a DdbloadError. */
export const causeOf = (error: unknown): unknown => (error instanceof DdbloadError ? (error.cause ?? error) : error);

/** The service's reason, to be set in brackets. */
export const reasonOf = (error: unknown): string => detailOf(causeOf(error));

export const isOverLimit = (error: unknown): boolean => nameOf(causeOf(error)) === 'LimitExceededException';

export const isTableGone = (error: unknown): boolean => nameOf(causeOf(error)) === 'ResourceNotFoundException';

/** Another update, possibly our own after a lost answer, is under way or has just landed: look again. */
export function isOvertaken(error: unknown): boolean {
  return nameOf(causeOf(error)) === 'ResourceInUseException' || /will not change/.test(reasonOf(error));
}

export function explainCall({ connection, table }: CapacityContext, action: string, error: unknown): DdbloadError {
  return explain(error, { action, table: table.name, place: placeOf(connection) });
}

/** Keeps the SDK from taking a limit for throttling: it would back off for seconds over a quota that lasts an hour. */
// biome-ignore lint/suspicious/noExplicitAny: the stack of any command will do
export function withoutLimitRetries<C extends $Command<any, any, any, any, any>>(command: C): C {
  command.middlewareStack.add(
    (next) => (request) =>
      next(request).catch((cause) => {
        if (!isOverLimit(cause)) throw cause;
        throw new DdbloadError('capacity', `DynamoDB refused the change: ${reasonOf(cause)}.`, { cause });
      }),
    { step: 'finalizeRequest', priority: 'low' },
  );
  return command;
}

export const describeAgain = ({ connection, table }: CapacityContext): Promise<Table> =>
  describeTable(connection, table.reference);

/** A new index takes no change until its backfill has begun. */
export const isChanging = ({ status, backfilling }: Capacity): boolean =>
  status === 'UPDATING' || (status === 'CREATING' && !backfilling);

/** The value to give a setting. */
export interface SettingUpdate {
  /** Freshly described: the service wants reads and writes together, and a stale one would undo someone's change. */
  setting: CapacitySetting;
  units: number;
}

/** What UpdateTable is to set on the table, or on the global index that it names. */
type ThroughputUpdate = Partial<UpdateGlobalSecondaryIndexAction>;

/** One call, which the service accepts or refuses as a whole. */
export async function updateTable(context: CapacityContext, updates: ThroughputUpdate[]): Promise<void> {
  const ofIndexes = updates.filter((update): update is UpdateGlobalSecondaryIndexAction => Boolean(update.IndexName));
  const { IndexName: _, ...ofTable } = updates.find(({ IndexName }) => !IndexName) ?? {};
  const command = new UpdateTableCommand({
    TableName: context.table.reference,
    ...ofTable,
    GlobalSecondaryIndexUpdates: ofIndexes.length > 0 ? ofIndexes.map((Update) => ({ Update })) : undefined,
  });
  await context.connection.client.send(withoutLimitRetries(command)).catch((error) => {
    throw explainCall(context, 'dynamodb:UpdateTable', error);
  });
}

/** Reads and writes of the table go in one update, so lowering both spends one decrease. */
export function applySettings(context: CapacityContext, updates: SettingUpdate[]): Promise<void> {
  const byIndex = new Map<string | undefined, CapacitySetting>();
  for (const { setting, units } of updates) {
    byIndex.set(setting.index, { ...(byIndex.get(setting.index) ?? setting), [setting.kind]: units });
  }
  const toUpdate = (wanted: CapacitySetting): ThroughputUpdate => {
    const { index: IndexName, rcu, wcu, maxReads, maxWrites } = wanted;
    return isProvisioned(wanted)
      ? { IndexName, ProvisionedThroughput: { ReadCapacityUnits: rcu, WriteCapacityUnits: wcu } }
      : { IndexName, OnDemandThroughput: { MaxReadRequestUnits: maxReads, MaxWriteRequestUnits: maxWrites } };
  };
  return updateTable(context, [...byIndex.values()].map(toUpdate));
}

export const stillUpdating = ({ name }: Table): DdbloadError =>
  new DdbloadError('capacity', `${name} is still being updated. Run the command again when that is done.`);

/** Adds the remedy to the service's refusal of a raise that is above a quota. Other errors stay as they are. */
export function explainQuota(error: unknown): unknown {
  if (!isOverLimit(error) || isRetryable(error)) return error;
  const problem = `DynamoDB refused the raise (${reasonOf(error)})`;
  return new DdbloadError('capacity', `${problem}. Ask for less capacity, or ask AWS for a higher quota.`, {
    cause: error,
  });
}
