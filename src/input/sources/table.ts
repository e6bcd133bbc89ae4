// A table as a source: a parallel Scan, whose pages become chunks of DynamoDB JSON.
import type { Shard } from '../../encode/plan.js';
import { DdbloadError } from '../../errors.js';
import type { ScanOptions, SegmentPage } from '../../table/scan.js';
import type { Table } from '../../table/table.js';
import { asBuffer } from '../../util/bytes.js';
import { TABLE_SCHEME } from '../../util/files/location.js';
import { type ChunkOrigin, type RawChunk, recordBytes, recordCount, toRawChunk } from '../chunker.js';
import type { JsonLayout } from '../layout.js';
import { lineSplitter } from '../records.js';
import type { OpenSource, RowSource } from '../source.js';

/** A table that the run can read at a pace that spares it. */
export interface ScannableTable {
  table: Table;
  /** Tells it from its namesakes at other endpoints, and from an earlier table of its name. */
  identity: string;
  /** How many segments suit its size and the run's read budget. */
  segments: number;
  /** Pages of lines in `ITEM_LINES`. */
  pages(options: Pick<ScanOptions, 'segments' | 'starts' | 'limit' | 'signal'>): AsyncIterable<SegmentPage>;
}

export const ITEM_LINES: JsonLayout = { kind: 'json', values: 'dynamodb', wrapper: ['Item'] };

/** Checkpoints store it, so its fields must keep their names. */
interface ScanCursor {
  /** A key is a place in a segment only while the table is cut in the same way. */
  segments: number;
  /** The segments that are not finished, each with the key of its last item so far, or null before its first. */
  unfinished: Record<number, unknown>;
  records: number;
}

/** Shards must agree on the segments, so there the table's reported size, which changes, has no say. */
const SEGMENTS_PER_SHARD = 16;
/** A page's items are neighbours in a copy too, so a page holds no more than one partition takes in a second. */
const PAGE_ITEMS = 1000;
const SAMPLE_ITEMS = 200;
/** The service's count of items is hours old, so it can never show that the end has come. */
const MOST_SHARE_READ = 0.99;

/** Segment 0 of 4 is the start of the table's key space, so a shard takes every nth and gets a part of each region. */
function beginning(scannable: ScannableTable, shard: Shard | undefined): ScanCursor {
  const { index = 0, count = 1 } = shard ?? {};
  const segments = shard ? SEGMENTS_PER_SHARD * count : scannable.segments;
  const unfinished: ScanCursor['unfinished'] = {};
  for (let segment = index; segment < segments; segment += count) unfinished[segment] = null;
  return { segments, unfinished, records: 0 };
}

/** The cursor once `records` more have been read of a segment. It is finished if there is no key to go on `after`. */
function advanced(cursor: ScanCursor, segment: number, records: number, after: unknown): ScanCursor {
  const unfinished = { ...cursor.unfinished, [segment]: after };
  if (after === undefined) delete unfinished[segment];
  return { ...cursor, unfinished, records: cursor.records + records };
}

function keyOf({ key }: Table, line: Buffer): unknown {
  const { Item } = JSON.parse(line.toString());
  return Object.fromEntries(key.map(({ name }) => [name, Item[name]]));
}

/** An item's line number is its place among those that the run has read. */
function chunkOf(origin: ChunkOrigin, { items }: SegmentPage, recordsBefore: number): RawChunk {
  const bytes = asBuffer(items);
  const from = { offset: 0, line: recordsBefore + 1, record: recordsBefore };
  return toRawChunk(origin, bytes, lineSplitter.split(bytes, true), from);
}

class OpenTable implements OpenSource {
  readonly layout = ITEM_LINES;
  readonly notices = [];
  missingRows: string | undefined;
  readonly #closing = new AbortController();

  constructor(
    private readonly scannable: ScannableTable,
    private readonly origin: ChunkOrigin,
    private readonly shard: Shard | undefined,
  ) {}

  async samples(): Promise<RawChunk[]> {
    for await (const page of this.scannable.pages({ segments: 1, limit: SAMPLE_ITEMS, signal: this.#closing.signal })) {
      if (page.items.length > 0) return [chunkOf(this.origin, page, 0)];
    }
    return [];
  }

  async *chunks(from: object = beginning(this.scannable, this.shard)): AsyncIterable<RawChunk> {
    let cursor = from as ScanCursor;
    const starts = new Map(
      Object.entries(cursor.unfinished).map(([segment, key]) => [Number(segment), key ?? undefined]),
    );
    const options = { segments: cursor.segments, starts, limit: PAGE_ITEMS, signal: this.#closing.signal };
    for await (const page of this.scannable.pages(options)) {
      const before = cursor;
      const chunk = chunkOf(this.origin, page, before.records);
      cursor = advanced(before, page.segment, recordCount(chunk), page.after);
      if (recordCount(chunk) > 0) yield { ...chunk, cursorAt: this.#cursorsIn(chunk, page.segment, before, cursor) };
    }
    if (cursor.records === 0 && !this.shard) this.missingRows = 'is empty';
  }

  /** Within a page, the place is an item's key. A count of items would be wrong once the table has changed. */
  #cursorsIn(chunk: RawChunk, segment: number, before: ScanCursor, after: ScanCursor): RawChunk['cursorAt'] {
    return (record) => {
      if (record === before.records) return before;
      if (record === after.records) return after;
      const taken = record - before.records;
      return advanced(before, segment, taken, keyOf(this.scannable.table, recordBytes(chunk, taken - 1)));
    };
  }

  shareRead(chunk: RawChunk): number {
    const expected = this.scannable.table.itemCount / (this.shard?.count ?? 1);
    return expected > 0 ? Math.min(MOST_SHARE_READ, (chunk.from.record + recordCount(chunk)) / expected) : 0;
  }

  close(): void {
    this.#closing.abort();
  }
}

function tableSource(name: string, scannable: ScannableTable, shard?: Shard): RowSource {
  const { table, identity } = scannable;
  return {
    name,
    table,
    version: identity,
    size: table.sizeBytes || undefined,
    isLive: true,
    open: async ({ sourceIndex }) => new OpenTable(scannable, { source: sourceIndex, name, layout: ITEM_LINES }, shard),
    partFor: (own) => tableSource(name, scannable, own),
  };
}

export function tableFinder(openTable: (reference: string) => Promise<ScannableTable>) {
  return async (input: string): Promise<RowSource[]> => {
    const reference = input.slice(TABLE_SCHEME.length).replace(/\/$/, '');
    if (!/^(arn:[^/]+:table\/)?[\w.-]+$/.test(reference)) {
      throw new DdbloadError(
        'usage',
        `${input} names no table. Write ddb://NAME or ddb://ARN; an index cannot be read.`,
      );
    }
    return [tableSource(input, await openTable(reference))];
  };
}
