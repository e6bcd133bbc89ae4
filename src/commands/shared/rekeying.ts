// What a run's shaping does to the keys of a source table.
import { type Shaping, targetOf } from '../../encode/shape/shaping.js';
import { DdbloadError } from '../../errors.js';
import type { Source } from '../../input/source.js';
import type { Settings } from '../../options/catalog.js';
import type { Job } from '../../pipeline/job.js';
import type { Table } from '../../table/table.js';
import { plural } from '../../util/text.js';

/** Whether each part of the old key is, as it stands, a part of the new one. Then no two items can get the same key. */
function carriesKeyOver(source: Table, target: Table, shaping: Shaping): boolean {
  if (shaping.transform) return false;
  return source.key.every((old) =>
    target.key.some(({ name, type }) => name === targetOf(shaping, old.name) && type === old.type),
  );
}

export const keepsEveryKey = (table: Table, shaping: Shaping): boolean =>
  !shaping.transform && table.key.every(({ name }) => targetOf(shaping, name) === name);

/** Two deletes of a key do no harm, and --if-newer says which item stays. */
const acceptsCollisions = ({ maxDuplicates, ifNewer, mode }: Settings): boolean =>
  Boolean(maxDuplicates || ifNewer || mode === 'delete');

/** Whether two items of a source table could get one key, and the user has not accepted that. */
export function mustCheckKeys(settings: Settings, sources: Source[], target: Table, shaping: Shaping): boolean {
  if (acceptsCollisions(settings)) return false;
  return sources.some(({ table }) => table && !carriesKeyOver(table, target, shaping));
}

/** A full export has no key twice, and as little order as a Scan. It does not say what its key is, so any key may be new. */
const isOneFullExport = (sources: Source[]): boolean =>
  sources.length > 0 &&
  sources.every(({ exported, isIncremental, group }) => exported && !isIncremental && group === sources[0]!.group);

/** Whether a repeated key means a lost item. */
export function failsOnRepeatedKey({ run: { settings }, input: { sources }, table, plan }: Job): boolean {
  if (isOneFullExport(sources)) return !acceptsCollisions(settings);
  return mustCheckKeys(settings, sources, table, plan.shaping);
}

/**
 * Whether a run goes through its input once more, only to rule a collision out. `indexesKeysFirst` says that the run
 * counts the repeated keys before it writes in any case, which is enough for an export.
 */
export const needsCollisionPass = (job: Job, indexesKeysFirst: boolean): boolean =>
  failsOnRepeatedKey(job) && !(indexesKeysFirst && isOneFullExport(job.input.sources));

export function collisionError({ table }: Job, collisions: number, example?: string): DdbloadError {
  const key = table.key.map(({ name }) => name).join(', ');
  const sentences = [
    `${plural(collisions, 'item')} would repeat the new key (${key}) of another. A table's items have no order, so chance would decide which are lost.`,
    example,
    'Build the key from more attributes, choose with --if-newer, or accept the loss with --max-duplicates.',
  ];
  return new DdbloadError('guard', sentences.filter(Boolean).join(' '));
}
