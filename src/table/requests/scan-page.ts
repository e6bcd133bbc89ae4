// In a worker: the task that reads one page of a Scan, and reduces its items to digests or turns them into lines.

import type { ConsumedCapacity } from '@aws-sdk/client-dynamodb';
import { DIGEST_WORDS } from '../../encode/item/digest.js';
import { JsonCursor } from '../../encode/item/json-cursor.js';
import { DigestFilter } from '../../ledger/digest-filter.js';
import { ByteWriter, CLOSE_BRACE, COMMA, LF, OPEN_BRACE, SPACE } from '../../util/bytes.js';
import type { Reply } from '../http/signed-client.js';
import type { RequestTable } from './action.js';
import type { StoredItems } from './stored-items.js';
import { stateOf, type TableTask } from './task.js';

/** For each key attribute named, prefixes of which it must have one. Empty for the whole table. */
export type Scope = Map<string, string[]>;

export interface ScanPageRequest {
  segment: number;
  segments: number;
  limit?: number;
  /** The previous page's `after`. */
  after?: unknown;
  /** When set, the keys of the items within it are returned. */
  scope?: Scope;
  /** The memory of a `DigestFilter`. The items that seem changed to it are returned whole. */
  keep?: SharedArrayBuffer;
  /** Asks for every item as it came, in a line `{"Item":{...}}`, and for no digests. */
  isPlain?: boolean;
}

/** The key's digest, then the fingerprint. */
export const ITEM_DIGEST_WORDS = 2 * DIGEST_WORDS;

export interface ScanPage {
  /** `ITEM_DIGEST_WORDS` for each item. */
  digests: Int32Array;
  /** For each item, whether it is in scope. Its length is the number of items in every kind of page. */
  inScope: Uint8Array;
  /** A line of DynamoDB JSON for each item in scope. */
  keys: Uint8Array;
  /** For each item, whether it is in `items`. */
  isKept: Uint8Array;
  /** A line of DynamoDB JSON for each item that is kept. */
  items: Uint8Array;
  units: number;
  /** Where the next page starts. Absent on a segment's last page. */
  after?: unknown;
}

export interface ScanTask extends TableTask {
  page: ScanPageRequest;
}

interface ScanAnswer {
  LastEvaluatedKey?: unknown;
  ConsumedCapacity?: ConsumedCapacity;
}

const [LINE_OPENING, LINE_CLOSING] = [Buffer.from('{"Item":'), Buffer.from('}\n')];
// Used again for each page, since fresh buffers of this size keep the system and the garbage collector busy.
const lines = new ByteWriter();
const keys = new ByteWriter();

const costAndPlace = ({ ConsumedCapacity, LastEvaluatedKey }: ScanAnswer) => ({
  units: ConsumedCapacity?.CapacityUnits ?? 0,
  after: LastEvaluatedKey ?? undefined,
});

function scanRequest({ table }: RequestTable, { segment, segments, limit, after }: ScanPageRequest): Buffer {
  const page = { Segment: segment, TotalSegments: segments, Limit: limit, ExclusiveStartKey: after };
  return Buffer.from(
    JSON.stringify({ TableName: table, ConsistentRead: true, ReturnConsumedCapacity: 'TOTAL', ...page }),
  );
}

function readPage(body: Buffer, stored: StoredItems, { scope, keep }: ScanPageRequest): ScanPage {
  const { items, key } = stored;
  const keyAttributes = key.map(({ name }) => items.attribute(name));
  const conditions =
    scope &&
    [...scope].map(([name, prefixes]) => ({
      attribute: items.attribute(name),
      openings: prefixes.map((prefix) => Buffer.from(JSON.stringify({ S: prefix }).slice(0, -'"}'.length))),
    }));
  const digests: number[] = [];
  const inScope: number[] = [];
  const filter = keep && new DigestFilter(keep);
  const isKept: number[] = [];
  keys.clear();
  lines.clear();
  const rest = stored.read<ScanAnswer>(body, 'Items', () => {
    const { bytes } = items.values.out;
    for (let word = 0; word < DIGEST_WORDS; word++) digests.push(items.keyWordOf(0, word));
    for (let word = 0; word < DIGEST_WORDS; word++) digests.push(items.fingerprintWordOf(0, word));
    const at = digests.length - ITEM_DIGEST_WORDS;
    const keeps = filter?.seemsChanged(digests, at, at + DIGEST_WORDS);
    isKept.push(keeps ? 1 : 0);
    if (keeps) {
      lines.copy(bytes, items.startOf(0), items.endOf(0));
      lines.byte(LF);
    }
    const isWithin = conditions?.every(({ attribute: { start, end }, openings }) =>
      openings.some((opening) => start + opening.length < end && opening.every((byte, i) => bytes[start + i] === byte)),
    );
    inScope.push(isWithin ? 1 : 0);
    if (!isWithin) return;
    for (const attribute of keyAttributes) {
      keys.byte(attribute === keyAttributes[0] ? OPEN_BRACE : COMMA);
      keys.copy(bytes, attribute.start - attribute.label!.length, attribute.end);
    }
    keys.byte(CLOSE_BRACE);
    keys.byte(LF);
  });
  return {
    digests: Int32Array.from(digests),
    inScope: Uint8Array.from(inScope),
    keys: new Uint8Array(keys.written),
    isKept: Uint8Array.from(isKept),
    items: new Uint8Array(lines.written),
    ...costAndPlace(rest),
  };
}

/** Copies the items at the cursor to `lines`, and returns their number. */
function copyItems(json: JsonCursor, body: Buffer): number {
  let count = 0;
  for (let more = json.enterArray(); more; more = json.moreElements(), count++) {
    json.nextByte();
    const start = json.at;
    json.skip();
    lines.copy(LINE_OPENING, 0, LINE_OPENING.length);
    lines.copy(body, start, json.at);
    lines.copy(LINE_CLOSING, 0, LINE_CLOSING.length);
  }
  return count;
}

function readPlainPage(body: Buffer): ScanPage {
  // JSON has line breaks only between its tokens, and an emulator may put them there.
  for (let at = body.indexOf(LF); at >= 0; at = body.indexOf(LF, at)) body[at] = SPACE;
  const json = new JsonCursor().reset(body, 0, body.length);
  const rest: Record<string, unknown> = {};
  let count: number | undefined;
  lines.clear();
  for (let more = json.enterObject(); more; more = json.moreEntries()) {
    const name = json.name().toString();
    if (name === 'Items') count = copyItems(json, body);
    else rest[name] = JSON.parse(json.raw());
  }
  if (count === undefined) throw new Error('an answer has no Items');
  const all = new Uint8Array(count).fill(1);
  const items = new Uint8Array(lines.written);
  return { digests: new Int32Array(), inScope: all, keys: new Uint8Array(), isKept: all, items, ...costAndPlace(rest) };
}

export function scan(task: ScanTask): Promise<Reply<ScanPage>> {
  const { access, target, page } = task;
  const state = stateOf(task);
  const read = (answer: Buffer) => (page.isPlain ? readPlainPage(answer) : readPage(answer, state.scannedItems, page));
  return new Promise((resolve) => state.signedClient('Scan', access).post(scanRequest(target, page), read, resolve));
}
