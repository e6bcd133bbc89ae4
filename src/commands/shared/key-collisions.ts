// A table's items come in no order, so where a new key gives two of them the same one, nothing says which should stay.
import type { Chunk } from '../../encode/chunk.js';
import { keyLabelsOf } from '../../encode/encoded-rows.js';
import { keyInWords } from '../../encode/item/difference.js';
import { DIGEST_WORDS } from '../../encode/item/digest.js';
import { positionOf, recordBytes } from '../../input/chunker.js';
import { KeyIndex } from '../../ledger/key-index.js';
import type { Job } from '../../pipeline/job.js';
import { encodeInput, readThrough } from '../../pipeline/passes.js';
import { noRows } from '../../summary.js';
import { collisionError } from './rekeying.js';

/** An item is named by its old key or, since an export does not say what that is, by its place. */
function nameOfItem({ input }: Job, chunk: Chunk, at: number): string {
  const { table, name } = input.sources[chunk.source]!;
  if (!table) return `in ${name}, line ${positionOf(chunk.raw, chunk.recordOf(at)).line},`;
  const { Item } = JSON.parse(recordBytes(chunk.raw, chunk.recordOf(at)).toString());
  return keyInWords(Object.fromEntries(table.key.map((attribute) => [attribute.name, Item[attribute.name]])));
}

/** Reads on until two rows have the same one of these key digests. Undefined if the table has changed meanwhile. */
async function findExample(job: Job, digests: Set<string>): Promise<string | undefined> {
  const itemNames = new Map<string, string>();
  let example: string | undefined;
  await readThrough(job, encodeInput(job), (chunk) => {
    for (let at = 0; at < chunk.index.length; at += chunk.stride) {
      const digest = chunk.keyDigestOf(at).join();
      if (!digests.has(digest)) continue;
      const first = itemNames.get(digest);
      const second = nameOfItem(job, chunk, at);
      itemNames.set(digest, second);
      if (first === undefined) continue;
      const key = keyInWords(JSON.parse(chunk.wholeKeyText(at, keyLabelsOf(job.table.key))));
      example = `The items ${first} and ${second} both become ${key}.`;
      return 'stop';
    }
  });
  return example;
}

/** Looking for any of many makes the second reading short. */
const KEYS_SOUGHT = 10_000;

/** Reads the whole input for its new keys, so that a collision is known before the first write. */
export async function refuseCollisions(job: Job): Promise<void> {
  const { run } = job;
  run.notify('The items are read once beforehand, to check that no two get the same key in this table.');
  await job.input.makeRereadable(run.signal);
  const keys = new KeyIndex(run.scratch, 'keys');
  run.defer(() => keys.close());
  let read = 0;
  await readThrough(job, encodeInput(job), (chunk) => {
    keys.addRows(chunk);
    read += chunk.rows;
  });
  const repeated = new Set<string>();
  const collisions = keys.scan((entries, lastRow, _stored, _wasRejected, isRepeated) => {
    if (isRepeated && repeated.size < KEYS_SOUGHT)
      repeated.add(entries.subarray(lastRow, lastRow + DIGEST_WORDS).join());
  });
  keys.close();
  if (collisions === 0) return;
  run.track(() => ({ rows: { ...noRows(), read, unsent: read }, duplicateKeys: collisions }));
  throw collisionError(job, collisions, await findExample(job, repeated));
}
