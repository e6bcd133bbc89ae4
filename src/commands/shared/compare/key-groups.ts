// Brings a key's rows and its stored item together when they turn up at different times. They wait on disk.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Chunk } from '../../../encode/chunk.js';
import { DIGEST_WORDS } from '../../../encode/item/digest.js';
import { FINGERPRINT_CHARACTERS } from '../../../encode/item/fingerprint-text.js';
import { KEY } from '../../../encode/item/row-index.js';
import { Spill } from '../../../ledger/spill.js';
import type { Run } from '../../../pipeline/run.js';
import { ByteWriter, Span } from '../../../util/bytes.js';

/** A row of the input, apart from its chunk. */
export interface ComparedRow {
  source: number;
  ordinal: number;
  /** In hexadecimal. */
  fingerprint: Span;
  /** In DynamoDB JSON, as is `item`. */
  key: Span;
  item: Span;
}

/** All that is known of one key. Its bytes hold only while it is visited. */
export interface KeyGroup {
  /** In input order. */
  rows: ComparedRow[];
  /** The table's item in DynamoDB JSON, if it has one. */
  stored: Span | undefined;
  /** The key's line in the undo file of the unfinished run that this one goes on from. */
  earlierEntry: string | undefined;
}

// A record is the key's digest, four words, and then text. These are the offsets of those words. A row's text is its
// fingerprint, its key and its item.
const DIGEST_BYTES = 4 * DIGEST_WORDS;
const SOURCE = DIGEST_BYTES;
const ORDINAL = DIGEST_BYTES + 4;
const KEY_LENGTH = DIGEST_BYTES + 8;
const TEXT_LENGTH = DIGEST_BYTES + 12;
const TEXT = DIGEST_BYTES + 16;
// In place of a source.
const STORED = -1;
const EARLIER_ENTRY = -2;

/** One bucket is in memory at a time. */
const BUCKETS = { least: 256, most: 4096, aimedBytes: 8 << 20 };
const SPILL_BYTES = 16 << 20;

export class KeyGroups {
  readonly #spill: Spill;
  readonly #record = new ByteWriter();

  constructor(
    private readonly run: Run,
    expectedBytes: number,
  ) {
    const buckets = Math.min(BUCKETS.most, Math.max(BUCKETS.least, Math.ceil(expectedBytes / BUCKETS.aimedBytes)));
    this.#spill = new Spill(buckets, Math.floor(SPILL_BYTES / buckets), run.scratch);
    run.defer(() => this.#spill.close());
  }

  /** Begins a record, which its text must follow. `digests` has the key's at `at`. */
  #begin(digests: Int32Array, at: number, source: number, ordinal = 0, keyLength = 0): ByteWriter {
    const record = this.#record;
    const { view } = record;
    for (let word = 0; word < DIGEST_WORDS; word++) view.setInt32(4 * word, digests[at + word]!, true);
    view.setInt32(SOURCE, source, true);
    view.setUint32(ORDINAL, ordinal, true);
    view.setInt32(KEY_LENGTH, keyLength, true);
    record.end = TEXT;
    return record;
  }

  /** Ends the record with its item or entry. */
  #finish({ bytes, start, end }: Span): void {
    const record = this.#record;
    const length = record.end + end - start;
    record.view.setInt32(TEXT_LENGTH, length - TEXT, true);
    this.#spill.append(record.view.getUint32(4, true) % this.#spill.buckets, length, (target, at) => {
      bytes.copy(target, at + record.bytes.copy(target, at, 0, record.end), start, end);
    });
  }

  addRow(chunk: Chunk, at: number, { source, ordinal, fingerprint, key, item }: ComparedRow): void {
    const record = this.#begin(chunk.index, at + KEY, source, ordinal, key.length);
    record.append(fingerprint);
    record.append(key);
    this.#finish(item);
  }

  addStored(digests: Int32Array, at: number, item: Span): void {
    this.#begin(digests, at, STORED);
    this.#finish(item);
  }

  addEarlierEntry(chunk: Chunk, at: number, line: Span): void {
    this.#begin(chunk.index, at + KEY, EARLIER_ENTRY, chunk.ordinalOf(at));
    this.#finish(line);
  }

  /** Visits each key that has a row. */
  async visitAll(visit: (group: KeyGroup) => void): Promise<void> {
    for (let bucket = 0; bucket < this.#spill.buckets; bucket++) {
      const bytes = new Span(this.#spill.read(bucket));
      if (bytes.length === 0) continue;
      for (const records of recordsByKey(bytes)) {
        const group = toGroup(bytes, records);
        if (group.rows.length > 0) visit(group);
      }
      // Signals, progress and the lock's renewal need their turn.
      await nextTurn();
      this.run.signal.throwIfAborted();
    }
    this.#spill.close();
  }
}

function hasSameKey(view: DataView, record: number, other: number): boolean {
  for (let at = 0; at < DIGEST_BYTES; at += 4)
    if (view.getInt32(record + at, true) !== view.getInt32(other + at, true)) return false;
  return true;
}

/** For each key, where its records start. */
function recordsByKey({ view, end }: Span): Iterable<number[]> {
  // By the first word of the digest, or the next free number where two keys share that. A string would cost far more.
  const byKey = new Map<number, number[]>();
  for (let at = 0; at < end; at += TEXT + view.getInt32(at + TEXT_LENGTH, true)) {
    let word = view.getInt32(at, true);
    let records = byKey.get(word);
    while (records && !hasSameKey(view, records[0]!, at)) records = byKey.get(++word);
    if (records) records.push(at);
    else byKey.set(word, [at]);
  }
  return byKey.values();
}

function toGroup(bucket: Span, records: number[]): KeyGroup {
  const { view } = bucket;
  const group: KeyGroup = { rows: [], stored: undefined, earlierEntry: undefined };
  let entryOrdinal = -1;
  for (const at of records) {
    const source = view.getInt32(at + SOURCE, true);
    const ordinal = view.getUint32(at + ORDINAL, true);
    const start = at + TEXT;
    const end = start + view.getInt32(at + TEXT_LENGTH, true);
    if (source === STORED) group.stored = bucket.part(start, end);
    else if (source !== EARLIER_ENTRY) {
      const keyStart = start + FINGERPRINT_CHARACTERS;
      const keyEnd = keyStart + view.getInt32(at + KEY_LENGTH, true);
      const [fingerprint, key, item] = [
        bucket.part(start, keyStart),
        bucket.part(keyStart, keyEnd),
        bucket.part(keyEnd, end),
      ];
      group.rows.push({ source, ordinal, fingerprint, key, item });
    } else if (ordinal > entryOrdinal) {
      entryOrdinal = ordinal;
      group.earlierEntry = bucket.part(start, end).toString();
    }
  }
  // Rows whose items are read by key are added when the answers come.
  if (group.rows.length > 1) group.rows.sort((a, b) => a.source - b.source || a.ordinal - b.ordinal);
  return group;
}
