// How each action becomes a request, and what its answer says of the rows.
import type { ConsumedCapacity } from '@aws-sdk/client-dynamodb';
import { keyLabelsOf } from '../../encode/encoded-rows.js';
import { type ByteWriter, COMMA } from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';
import { type Action, type BatchResult, isBatchWrite, type RequestTable } from './action.js';
import { type RowRange, rowsOf } from './batches.js';
import { conditionalWrite } from './expressions.js';
import { keyWordsOf, StoredItems } from './stored-items.js';

export interface Operation {
  /** As the API names it. */
  name: string;
  request(batch: RowRange[], out: ByteWriter): void;
  /** Throws if the answer makes no sense, which counts as a failed request. */
  result(body: Buffer, batch: RowRange[]): BatchResult;
}

type Consumed = ConsumedCapacity | ConsumedCapacity[] | undefined;

export function billOf(consumed: Consumed, globalIndexes: string[]): number[] | undefined {
  const bill = Array.isArray(consumed) ? consumed[0] : consumed;
  if (!bill) return undefined;
  const indexes = globalIndexes.map((name) => bill.GlobalSecondaryIndexes?.[name]?.CapacityUnits ?? 0);
  let table = bill.Table?.CapacityUnits ?? bill.CapacityUnits ?? 0;
  for (const name in bill.LocalSecondaryIndexes) table += bill.LocalSecondaryIndexes[name]!.CapacityUnits ?? 0;
  return [table, ...indexes];
}

const PUT_ENTRY = new Literal('{"PutRequest":{"Item":');
const DELETE_ENTRY = new Literal('{"DeleteRequest":{"Key":');
const ENTRY_END = new Literal('}},');
const REQUEST_END = new Literal(']}}');

/** Writes each row as a put or a delete, followed by a comma. */
function writeEntries({ chunk, at: first, lastAt }: RowRange, deletesAll: boolean, out: ByteWriter): void {
  const { stride } = chunk;
  for (let at = first; at <= lastAt; ) {
    const isDelete = deletesAll || chunk.isDelete(at);
    // Neighbouring puts are copied in one piece, since the wire bytes between them are already those of a batch.
    let through = at;
    while (!isDelete && through < lastAt && !chunk.isDelete(through + stride)) through += stride;
    out.literal(isDelete ? DELETE_ENTRY : PUT_ENTRY);
    chunk.writeItems(out, at, through);
    out.literal(ENTRY_END);
    at = through + stride;
  }
}

interface BatchWriteAnswer {
  UnprocessedItems?: Record<string, { PutRequest?: { Item: unknown }; DeleteRequest?: { Key: unknown } }[]>;
  ConsumedCapacity?: Consumed;
}

function batchWrite({ verb }: Action, { table, key, globalIndexes }: RequestTable): Operation {
  const opening = new Literal(`{"ReturnConsumedCapacity":"INDEXES","RequestItems":{${JSON.stringify(table)}:[`);
  const stored = new StoredItems(key);
  /** Batches of like items that all went through get the same answer, byte for byte. */
  let usual: { body: Buffer; result: BatchResult } | undefined;
  return {
    name: 'BatchWriteItem',
    request(batch, out) {
      out.literal(opening);
      for (const range of batch) writeEntries(range, verb === 'delete', out);
      out.end--;
      out.literal(REQUEST_END);
    },
    result(body, batch) {
      if (usual?.body.equals(body)) return usual.result;
      const answer: BatchWriteAnswer = JSON.parse(body.toString());
      const left = Object.values(answer.UnprocessedItems ?? {})[0]?.map(
        (each) => each.PutRequest?.Item ?? each.DeleteRequest?.Key,
      );
      const result = {
        billed: billOf(answer.ConsumedCapacity, globalIndexes),
        unprocessed: left ? stored.placesOf(left, rowsOf(batch)) : [],
      };
      if (!left) usual = { body: Buffer.from(body), result };
      return result;
    },
  };
}

function singleWrite(action: Action, target: RequestTable): Operation {
  const { name, request } = conditionalWrite(action, target);
  const stored = new StoredItems(target.key);
  /** What a delete removed, unless that was the row itself. */
  function differenceFrom(row: RowRange, removed: unknown): BatchResult['differing'] {
    if (!removed) return new Map([[0, undefined]]);
    stored.readParsed([removed], () => {});
    return new Map(stored.isSame(row) ? [] : [[0, stored.text()]]);
  }
  return {
    name,
    request: ([row], out) => out.text(request(row!.chunk.itemText(row!.at))),
    result(body, [row]) {
      const { ConsumedCapacity, Attributes } = JSON.parse(body.toString());
      const differing = action.returnsOld ? differenceFrom(row!, Attributes) : undefined;
      return { billed: billOf(ConsumedCapacity, target.globalIndexes), unprocessed: [], differing };
    },
  };
}

interface BatchGetAnswer {
  UnprocessedKeys?: Record<string, { Keys: unknown[] }>;
  ConsumedCapacity?: Consumed;
}

function compare({ table, key }: RequestTable): Operation {
  const stored = new StoredItems(key);
  const labels = keyLabelsOf(key);
  const opening = `{"ReturnConsumedCapacity":"TOTAL","RequestItems":{${JSON.stringify(table)}:{"ConsistentRead":true,"Keys":[`;
  return {
    name: 'BatchGetItem',
    request(ranges, out) {
      out.text(opening);
      for (const { chunk, at } of rowsOf(ranges)) {
        chunk.writeKey(out, at, labels);
        out.byte(COMMA);
      }
      out.end--;
      out.text(']}}}');
    },
    result(body, ranges) {
      const batch = rowsOf(ranges);
      const differing = new Map<number, string | undefined>();
      const isAnswered = new Uint8Array(batch.length);
      const keyWords = keyWordsOf(batch);
      const answer = stored.read<BatchGetAnswer>(body, 'Responses', () => {
        const place = stored.placeOf(batch, keyWords);
        isAnswered[place] = 1;
        if (!stored.isSame(batch[place]!)) differing.set(place, stored.text());
      });
      const unprocessed = stored.placesOf(Object.values(answer.UnprocessedKeys ?? {})[0]?.Keys ?? [], batch);
      for (const place of unprocessed) isAnswered[place] = 1;
      for (const place of batch.keys()) if (!isAnswered[place]) differing.set(place, undefined);
      return { billed: billOf(answer.ConsumedCapacity, []), unprocessed, differing };
    },
  };
}

export function operationFor(action: Action, target: RequestTable): Operation {
  if (action.verb === 'compare') return compare(target);
  return isBatchWrite(action) ? batchWrite(action, target) : singleWrite(action, target);
}
