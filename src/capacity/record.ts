// The record of a raise, and what records say about the values now in force.
import { randomBytes } from 'node:crypto';
import { DdbloadError } from '../errors.js';
import { isKnownDead, type Owner } from '../ledger/owner.js';
import type { CapacitySetting } from './setting.js';

export const RECORD_VERSION = 2;

/** The minimum of a scalable target that a raise registers itself. It lets auto scaling lower, and never raise. */
export const TEMPORARY_MIN = 1;

export interface ScalingRange {
  min: number;
  max: number;
}

/** The settings of a scalable target that a raise may change. */
export interface ScalingSettings extends ScalingRange {
  scaleInSuspended: boolean;
}

/** What a raise does to one setting. */
export interface CapacityChange {
  label: string;
  original: number;
  /** At most four values that a raise may have left as the capacity or in its scaling range, the newest last. */
  raised: number[];
  /** The original settings, where the user has auto scaling. Version 1 changed no minimum, and so recorded none. */
  scaling?: { min?: number; max: number; scaleInSuspended: boolean };
  /** Version 1 held a raise by suspending scale-in, which has to be resumed. */
  suspendedScaleIn?: boolean;
  /** There may be a scheduled action. Without `scaling`, it is on a temporary target that the raise registered. */
  scheduled?: boolean;
}

export interface RaiseRecord {
  /** Sorts by starting time. */
  run: string;
  /** Absent when the raise is meant to outlive its process. */
  owner?: Owner;
  /** Epoch milliseconds. */
  expires: number;
  changes: CapacityChange[];
}

/** A policy scales in after 15 idle minutes, so this is ample time for it. */
const SCALE_IN_MS = 60 * 60_000;

export const newRunId = (): string => `${Date.now()}-${randomBytes(4).toString('hex')}`;

export const startOf = ({ run }: RaiseRecord): number => Number.parseInt(run, 10);

export const isLive = ({ expires, owner }: RaiseRecord): boolean =>
  expires > Date.now() && !(owner && isKnownDead(owner));

/** Whether one of these raises may have changed a scalable target or scheduled an action. */
export const touchesScaling = (records: RaiseRecord[]): boolean =>
  records.some(({ changes }) => changes.some(({ scaling, scheduled }) => scaling || scheduled));

/** What the records say of one setting, newest first. */
export function changesOf(records: RaiseRecord[], setting: CapacitySetting): CapacityChange[] {
  return records
    .toSorted((a, b) => b.run.localeCompare(a.run))
    .flatMap(({ changes }) => changes.filter((change) => change.label === setting.label));
}

/** The value to go back to. One that no recorded raise accounts for is someone else's, and so its own original. */
export function originalOf(records: RaiseRecord[], setting: CapacitySetting): number {
  const { units } = setting;
  const recent = records.filter(({ expires }) => Date.now() < expires + SCALE_IN_MS).flatMap(({ changes }) => changes);
  const accountsFor = (change: CapacityChange) => {
    const { raised, scaling, scheduled } = change;
    if (raised.includes(units)) return true;
    // When its range is put back before the capacity, auto scaling pulls the raise down to its maximum.
    const wasPulledDown = units === scaling?.max && raised.some((value) => value > units);
    // If it is still there long after the scheduled action, the application needs that much.
    const hasHadTimeToScaleIn = scheduled && !scaling?.scaleInSuspended && !recent.includes(change);
    return wasPulledDown && !hasHadTimeToScaleIn;
  };
  return Math.min(units, changesOf(records, setting).find(accountsFor)?.original ?? units);
}

/** The present settings without what recorded raises did to them. */
export function originalScalingOf(
  records: RaiseRecord[],
  setting: CapacitySetting,
  present: ScalingSettings,
): ScalingSettings {
  let { min, max, scaleInSuspended } = present;
  for (const { raised, scaling, suspendedScaleIn } of changesOf(records, setting)) {
    if (!scaling) continue;
    if (raised.includes(min)) min = Math.min(min, scaling.min ?? min);
    if (raised.includes(max)) max = Math.min(max, scaling.max);
    if (suspendedScaleIn) scaleInSuspended = false;
  }
  return { min, max, scaleInSuspended };
}

/** Whether a recorded raise registered this target. One with any other range has become someone's auto scaling. */
export function isTemporaryTarget(
  records: RaiseRecord[],
  setting: CapacitySetting,
  { min, max }: ScalingRange,
): boolean {
  const registeredIt = ({ scheduled, scaling, original, raised }: CapacityChange) =>
    scheduled && !scaling && [original, ...raised].includes(max);
  return min === TEMPORARY_MIN && changesOf(records, setting).some(registeredIt);
}

export const sameScaling = (a?: ScalingSettings, b?: ScalingSettings): boolean =>
  a?.min === b?.min && a?.max === b?.max && a?.scaleInSuspended === b?.scaleInSuspended;

/** A record that cannot be read may be all that remembers an original, so it is never passed over. */
export function unreadable(where: string, version: number): DdbloadError {
  const problem =
    version > RECORD_VERSION
      ? `has format version ${version}, which this ddbload cannot read. Upgrade ddbload`
      : 'is damaged. Set the capacity by hand, then delete the record';
  return new DdbloadError('capacity', `The record of a capacity raise in ${where} ${problem}.`);
}
