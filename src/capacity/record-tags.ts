// A record as tags, whose values take 256 characters and no JSON. docs/state-files.md describes the format.

import type { Tag } from '@aws-sdk/client-dynamodb';
import { type CapacityChange, type RaiseRecord, RECORD_VERSION, unreadable } from './record.js';
import { shortHash } from './setting.js';

const PREFIX = 'ddbload:boost:';
/** The header takes up to 46 characters, and a change up to 104 with seven-digit capacities. */
const CHANGES_PER_TAG = 2;

const HEADER = /^v[12] (?<table>\w+) (?:held|(?<machine>\w+)\.(?<pid>\d+)) (?<expires>\d+) (?<changes>.+)$/;
const CHANGE =
  /^(?<label>[^=]+)=(?<values>\d+(?:\/\d+)*)(?:\+(?:(?<min>\d+)-)?(?<max>\d+))?(?<flags>(?::(?:on|off|scheduled))*)$/;

/** The keys of the tags that hold this many changes. */
export function tagKeys(run: string, changes: number): string[] {
  return Array.from({ length: Math.ceil(changes / CHANGES_PER_TAG) }, (_, part) => `${PREFIX}${run}:${part}`);
}

function formatChange({ label, original, raised, scaling, suspendedScaleIn, scheduled }: CapacityChange): string {
  const range = scaling ? `+${scaling.min}-${scaling.max}` : '';
  const flags = [suspendedScaleIn && ':on', scaling?.scaleInSuspended && ':off', scheduled && ':scheduled']
    .filter(Boolean)
    .join('');
  return `${label}=${[original, ...raised].join('/')}${range}${flags}`;
}

function parseChange(text: string): CapacityChange | undefined {
  const { label, values, min, max, flags = '' } = CHANGE.exec(text)?.groups ?? {};
  if (!label || !values) return undefined;
  const [original, ...raised] = values.split('/').map(Number);
  return {
    label,
    original: original!,
    raised,
    scaling: max
      ? { min: min ? Number(min) : undefined, max: Number(max), scaleInSuspended: flags.includes(':off') }
      : undefined,
    // `:on` says that scale-in was on until a raise suspended it.
    suspendedScaleIn: flags.includes(':on'),
    scheduled: flags.includes(':scheduled'),
  };
}

/** Each tag can be read without the others. */
export function toTags({ run, owner, expires, changes }: RaiseRecord, tableId: string): Tag[] {
  const holder = owner ? `${owner.machine}.${owner.pid}` : 'held';
  const header = `v${RECORD_VERSION} ${shortHash(tableId)} ${holder} ${Math.floor(expires / 1000)}`;
  return tagKeys(run, changes.length).map((Key, part) => {
    const share = changes.slice(part * CHANGES_PER_TAG, (part + 1) * CHANGES_PER_TAG);
    return { Key, Value: [header, ...share.map(formatChange)].join(' ') };
  });
}

/** Leaves out records that were copied, with the tags, from another table or an earlier one of this name. */
export function fromTags(tags: Tag[], tableId: string): RaiseRecord[] {
  const records = new Map<string, RaiseRecord>();
  for (const { Key = '', Value = '' } of tags) {
    if (!Key.startsWith(PREFIX)) continue;
    const { table, machine, pid, expires, changes: text = '' } = HEADER.exec(Value)?.groups ?? {};
    const changes = text.split(' ').map(parseChange);
    if (!changes.every((change) => change !== undefined)) {
      throw unreadable(`the tag ${Key}`, Number(/^v(\d+)/.exec(Value)?.[1]));
    }
    if (table !== shortHash(tableId)) continue;
    const run = Key.slice(PREFIX.length, Key.lastIndexOf(':'));
    const owner = machine ? { machine, pid: Number(pid) } : undefined;
    const earlier = records.get(run)?.changes ?? [];
    records.set(run, { run, owner, expires: Number(expires) * 1000, changes: [...earlier, ...changes] });
  }
  return [...records.values()];
}
