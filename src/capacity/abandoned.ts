// Every run without --boost looks for a raise that an earlier run abandoned. This file imports little, to start quickly.

import { codeOf, messageOf } from '../errors.js';
import type { Table } from '../table/table.js';
import type { CapacityContext } from './context.js';
import { isLive, originalOf, type RaiseRecord, touchesScaling } from './record.js';
import { findRecords } from './records.js';
import { settingsOf } from './setting.js';
import { type Excess, raisedText } from './wording.js';

const LOOK_LIMIT_MS = 2000;

/** What the records account for among the capacities in force. */
export function excessesOf(table: Table, records: RaiseRecord[]): Excess[] {
  return settingsOf(table)
    .map((setting) => ({ ...setting, original: originalOf(records, setting) }))
    .filter(({ units, original }) => units > original);
}

/** Undefined when the records account for nothing that is in force. */
export function abandonedNotice(context: CapacityContext, records: RaiseRecord[]): string | undefined {
  const { table, prices, restoreCommand } = context;
  const excesses = excessesOf(table, records);
  if (excesses.length > 0)
    return `An earlier run left ${table.name} ${raisedText(excesses, prices)}. Run: ${restoreCommand}`;
  if (!touchesScaling(records)) return undefined;
  return `An earlier run left a raise of ${table.name} on record, and may have left its auto scaling changed. To put that back, run: ${restoreCommand}`;
}

/** The notice to give if a raise has outlived its run. Never throws. */
export async function findAbandonedRaise(context: CapacityContext): Promise<string | undefined> {
  if (settingsOf(context.table).every(({ units }) => units === 0)) return undefined;
  try {
    const { records } = await findRecords(context, AbortSignal.timeout(LOOK_LIMIT_MS));
    return records.some(isLive) ? undefined : abandonedNotice(context, records);
  } catch (error) {
    return codeOf(error) === 'capacity' ? messageOf(error) : undefined;
  }
}
