// How each action becomes a request, and what its answer says of the rows.
import type { ConsumedCapacity } from '@aws-sdk/client-dynamodb';
import { BETWEEN_ITEMS } from '../item/row-index.js';
import { type Action, isBatchWrite, type Result, type Target } from './action.js';
import { conditionalWrite } from './expressions.js';
import { keyWordsOf, type RowRef, StoredItems } from './stored-items.js';

export interface Operation {
  /** As the API names it. */
  name: string;
  request(batch: RowRef[]): Buffer;
  /** Throws if the answer makes no sense, which counts as a failed request. */
  result(body: Buffer, batch: RowRef[]): Result;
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

/** The rows' wire bytes with fixed text before, between and after them. */
function joiner(opening: string, separator: string, closing: string): (batch: RowRef[]) => Buffer {
  const [open, between, close] = [Buffer.from(opening), Buffer.from(separator), Buffer.from(closing)];
  const joinsRuns = separator === BETWEEN_ITEMS;
  return (batch) => {
    let length = open.length + between.length * (batch.length - 1) + close.length;
    for (const { rows, at } of batch) length += rows.wireBytes(at);
    const body = Buffer.allocUnsafe(length);
    let end = 0;
    for (let place = 0; place < batch.length; place++) {
      const { rows, at } = batch[place]!;
      let lastAt = at;
      while (
        joinsRuns &&
        place + 1 < batch.length &&
        batch[place + 1]!.rows === rows &&
        batch[place + 1]!.at === lastAt + rows.stride
      )
        lastAt = batch[++place]!.at;
      end += (end === 0 ? open : between).copy(body, end);
      end += rows.copyItems(at, lastAt, body, end);
    }
    close.copy(body, end);
    return body;
  };
}

interface BatchWriteAnswer {
  UnprocessedItems?: Record<string, { PutRequest?: { Item: unknown }; DeleteRequest?: { Key: unknown } }[]>;
  ConsumedCapacity?: Consumed;
}

function batchWrite({ verb }: Action, { table, key, globalIndexes }: Target): Operation {
  const entry = verb === 'put' ? '{"PutRequest":{"Item":' : '{"DeleteRequest":{"Key":';
  const stored = new StoredItems(key);
  /** Batches of like items that all went through get the same answer, byte for byte. */
  let usual: { body: Buffer; result: Result } | undefined;
  return {
    name: 'BatchWriteItem',
    request: joiner(
      `{"ReturnConsumedCapacity":"INDEXES","RequestItems":{${JSON.stringify(table)}:[${entry}`,
      `}},${entry}`,
      '}}]}}',
    ),
    result(body, batch) {
      if (usual?.body.equals(body)) return usual.result;
      const answer: BatchWriteAnswer = JSON.parse(body.toString());
      const left = Object.values(answer.UnprocessedItems ?? {})[0]?.map(
        (each) => each.PutRequest?.Item ?? each.DeleteRequest?.Key,
      );
      const result = {
        billed: billOf(answer.ConsumedCapacity, globalIndexes),
        unprocessed: left ? stored.placesOf(left, batch) : [],
      };
      if (!left) usual = { body: Buffer.from(body), result };
      return result;
    },
  };
}

function singleWrite(action: Action, target: Target): Operation {
  const { name, request } = conditionalWrite(action, target);
  return {
    name,
    request: ([row]) => Buffer.from(request(row!.rows.itemText(row!.at))),
    result: (body) => ({
      billed: billOf(JSON.parse(body.toString()).ConsumedCapacity, target.globalIndexes),
      unprocessed: [],
    }),
  };
}

interface BatchGetAnswer {
  UnprocessedKeys?: Record<string, { Keys: unknown[] }>;
  ConsumedCapacity?: Consumed;
}

function compare({ table, key }: Target): Operation {
  const stored = new StoredItems(key);
  const labels = key.map(({ name }) => `${JSON.stringify(name)}:`);
  const keyOf = ({ rows, at }: RowRef) => `{${labels.map((label, part) => label + rows.keyText(at, part)).join()}}`;
  const opening = `{"ReturnConsumedCapacity":"TOTAL","RequestItems":{${JSON.stringify(table)}:{"ConsistentRead":true,"Keys":[`;
  return {
    name: 'BatchGetItem',
    request: (batch) => Buffer.from(`${opening}${batch.map(keyOf).join()}]}}}`),
    result(body, batch) {
      const differing = new Map<number, string | undefined>();
      const isAnswered = new Uint8Array(batch.length);
      const keyWords = keyWordsOf(batch);
      const answer = stored.read<BatchGetAnswer>(body, 'Responses', (at) => {
        const place = stored.placeOf(at, batch, keyWords);
        isAnswered[place] = 1;
        if (!stored.isSame(at, batch[place]!)) differing.set(place, stored.text(at));
      });
      const unprocessed = stored.placesOf(Object.values(answer.UnprocessedKeys ?? {})[0]?.Keys ?? [], batch);
      for (const place of unprocessed) isAnswered[place] = 1;
      for (const place of batch.keys()) if (!isAnswered[place]) differing.set(place, undefined);
      return { billed: billOf(answer.ConsumedCapacity, []), unprocessed, differing };
    },
  };
}

export function operationFor(action: Action, target: Target): Operation {
  if (action.verb === 'compare') return compare(target);
  return isBatchWrite(action) ? batchWrite(action, target) : singleWrite(action, target);
}
