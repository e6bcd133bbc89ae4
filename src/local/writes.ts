// BatchWriteItem, PutItem, UpdateItem and DeleteItem. The caller runs one at a time, so no item needs a lock.
import { sum } from '../util/numbers.js';
import type { Throttle } from './capacity-model.js';
import type { TableCatalog } from './catalog.js';
import {
  type Callback,
  database,
  type Item,
  type Level,
  perform,
  validateAttributeValue,
  validated,
} from './dynalite.js';
import { invalid, isFault, type ServiceFault, throttled } from './faults.js';
import type { HostedTable } from './hosted-table.js';
import { measured, type Write, WriteSet } from './write-set.js';

interface WriteRequest {
  PutRequest?: { Item?: Item };
  DeleteRequest?: { Key?: Item };
}

export interface BatchRequest {
  RequestItems?: Record<string, WriteRequest[]>;
  ReturnConsumedCapacity?: string;
}

export interface SingleRequest {
  TableName?: string;
  Item?: Item;
  Key?: Item;
  ReturnConsumedCapacity?: string;
}

const MAX_BATCH = 25;

/** Checks a put's item or any other write's key. dynalite's check of a whole batch costs more than the write. */
function writeOf(hosted: HostedTable, item: Item | undefined, key: Item | undefined): Write {
  const subject = item ?? key;
  if (!subject) throw invalid('A write must have an item or a key.');
  for (const value of Object.values(subject)) {
    const complaint = validateAttributeValue(value ?? {});
    if (complaint) throw invalid(complaint);
  }
  const refusal = (item ? database.validateItem : database.validateKey)(subject, hosted.record.description);
  if (refusal) throw refusal;
  const measure = measured(hosted, subject);
  return { key: hosted.itemKey(subject), partitionHash: measure.partitionHash, after: item && measure };
}

async function findReplaced(level: Level, hosted: HostedTable, writes: Write[]): Promise<void> {
  const space = hosted.spaceOf();
  const items = await level.getMany<Item>(writes.map(({ key }) => space + key));
  for (const [at, item] of items.entries()) writes[at]!.before = item && measured(hosted, item);
}

export async function writeBatch(catalog: TableCatalog, { RequestItems, ReturnConsumedCapacity }: BatchRequest) {
  const lists = Object.entries(RequestItems ?? {});
  const size = sum(lists.map(([, requests]) => requests.length));
  if (!(size >= 1 && size <= MAX_BATCH)) {
    throw invalid(`RequestItems: Member must have length less than or equal to ${MAX_BATCH}, and at least 1.`);
  }
  // Everything is checked first: one bad item refuses the whole batch.
  const parts = lists.map(([reference, requests]) => {
    const hosted = catalog.find(reference);
    const writes = requests.map((request) => writeOf(hosted, request.PutRequest?.Item, request.DeleteRequest?.Key));
    if (new Set(writes.map(({ key }) => key)).size < writes.length) {
      throw invalid('Provided list of item keys contains duplicates');
    }
    return { reference, requests, hosted, writes };
  });

  const unprocessed: [string, WriteRequest[]][] = [];
  const consumed = [];
  let refusal: (() => ServiceFault) | undefined;
  let admitted = 0;
  for (const { reference, requests, hosted, writes } of parts) {
    await findReplaced(catalog.level, hosted, writes);
    const set = new WriteSet(hosted);
    const left = requests.filter((_, at) => {
      const throttle = set.add(writes[at]!);
      if (throttle) refusal ??= () => throttled(hosted.table, throttle);
      return throttle;
    });
    await set.commit(catalog.level);
    admitted += requests.length - left.length;
    if (left.length > 0) unprocessed.push([reference, left]);
    consumed.push(set.consumed(ReturnConsumedCapacity));
  }
  if (refusal && admitted === 0) throw refusal();
  return { UnprocessedItems: Object.fromEntries(unprocessed), ConsumedCapacity: consumed[0] && consumed };
}

/** Lets dynalite apply conditions and update expressions to the stored item, and catches what it would store. */
async function rehearse(operation: string, request: SingleRequest, hosted: HostedTable, stored: Item | undefined) {
  let result: Item | undefined;
  const skip = (...values: unknown[]) => (values.at(-1) as Callback)();
  const answer = await perform(operation, request, {
    getTable: (_name: string, done: Callback) => done(null, hosted.record.description),
    getIndexDb: () => ({ put: skip, del: skip }),
    getItemDb: () => ({
      lock: (_key: string, locked: (release: (done: Callback) => Callback) => void) => locked((done) => done),
      get: (_key: string, done: Callback) => done(null, stored),
      del: skip,
      put(_key: string, item: Item, done: Callback) {
        // An update yields objects without a prototype, which would never compare equal to stored ones.
        result = JSON.parse(JSON.stringify(item));
        done();
      },
    }),
  });
  return { answer, result };
}

export async function writeSingle(catalog: TableCatalog, operation: string, raw: SingleRequest) {
  const request = validated(operation, raw);
  const hosted = catalog.find(request.TableName);
  const write = writeOf(hosted, request.Item, request.Key);
  await findReplaced(catalog.level, hosted, [write]);
  const refuseIf = (throttle: Throttle | undefined) => {
    if (throttle) throw throttled(hosted.table, throttle);
  };
  const { answer, result } = await rehearse(operation, request, hosted, write.before?.item).catch((error) => {
    if (isFault(error) && error.body.__type.endsWith('#ConditionalCheckFailedException')) {
      // A failed condition is charged too.
      refuseIf(hosted.model?.admit(performance.now(), write.partitionHash, [write.before?.tableUnits ?? 1]));
    }
    throw error;
  });
  const set = new WriteSet(hosted);
  refuseIf(set.add({ ...write, after: write.after ?? (result && measured(hosted, result)) }));
  await set.commit(catalog.level);
  return { ...answer, ConsumedCapacity: set.consumed(request.ReturnConsumedCapacity) };
}
