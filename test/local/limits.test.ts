import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { described, filler, putAll, TableName, tableOf, units } from './support.js';

// The server runs on this thread, so it reads the same stopped clock.
beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const ARN = `arn:aws:dynamodb:local:000000000000:table/${TableName}`;
const PROVISIONED = 'ProvisionedThroughputExceededException';

let serial = 0;
const fresh = (length: number, attributes = {}) =>
  Array.from({ length }, () => ({ id: { S: `k${serial++}` }, ts: { N: `${serial}` }, ...attributes }));

test('a batch is cut short, then thrown out, and every kind of write is throttled', async () => {
  const client = await tableOf({ key: 'id:S,ts:N', wcu: 10 });
  const items = fresh(25);
  const { UnprocessedItems, ConsumedCapacity } = await putAll(client, items);
  expect(UnprocessedItems![TableName]!.map(({ PutRequest }) => PutRequest!.Item)).toEqual(items.slice(10));
  expect(ConsumedCapacity![0]!.CapacityUnits).toBe(10);
  const Key = items[0]!;
  const ThrottlingReasons = [{ reason: 'TableWriteProvisionedThroughputExceeded', resource: ARN }];
  for (const write of [
    () => putAll(client, fresh(2)),
    () => client.putItem({ TableName, Item: Key }),
    () => client.updateItem({ TableName, Key, UpdateExpression: 'REMOVE note' }),
    () => client.deleteItem({ TableName, Key }),
  ]) {
    await expect(write()).rejects.toMatchObject({ name: PROVISIONED, ThrottlingReasons });
  }
  expect((await client.scan({ TableName })).Count).toBe(10);
  vi.advanceTimersByTime(1000);
  expect((await putAll(client, fresh(10))).UnprocessedItems).toEqual({});
});

test('a failed condition uses capacity', async () => {
  const client = await tableOf({ key: 'id:S,ts:N', wcu: 1 });
  const put = () => client.putItem({ TableName, Item: fresh(1)[0], ConditionExpression: 'attribute_exists(id)' });
  await expect(put()).rejects.toMatchObject({ name: 'ConditionalCheckFailedException' });
  await expect(put()).rejects.toMatchObject({ name: PROVISIONED });
});

test('a local index draws on the table and a global one on its own budget', async () => {
  const client = await tableOf({ key: 'id:S,ts:N', wcu: 20, gsi: ['byCity=city:S,wcu=2'], lsi: ['byRank=rank:N'] });
  const city = { city: { S: 'Oslo' } };
  await putAll(client, fresh(2, city));
  await expect(putAll(client, fresh(1, city))).rejects.toMatchObject({
    ThrottlingReasons: [{ reason: 'IndexWriteProvisionedThroughputExceeded', resource: `${ARN}/index/byCity` }],
  });
  expect((await putAll(client, fresh(10, { rank: { N: '1' } }))).UnprocessedItems![TableName]).toHaveLength(1);
});

test('a hot key is throttled while others pass', async () => {
  const client = await tableOf({ key: 'id:S,ts:N', wcu: 40_000 });
  const hot = { id: { S: 'hot' }, body: filler(100) };
  await putAll(client, fresh(10, hot));
  await expect(putAll(client, fresh(1, hot))).rejects.toMatchObject({
    ThrottlingReasons: [{ reason: 'TableWriteKeyRangeThroughputExceeded' }],
  });
  expect((await putAll(client, fresh(5))).UnprocessedItems).toEqual({});
});

test('on demand, the warm throughput binds, or a lower maximum', async () => {
  const client = await tableOf({ key: 'id:S,ts:N' });
  const reason = (limit: string) => ({
    name: 'ThrottlingException',
    throttlingReasons: [{ reason: `TableWrite${limit}ThroughputExceeded` }],
  });
  expect((await described(client)).WarmThroughput!.WriteUnitsPerSecond).toBe(4000);
  expect((await putAll(client, fresh(25, { body: filler(200) }))).ConsumedCapacity![0]!.CapacityUnits).toBe(4000);
  await expect(putAll(client, fresh(1))).rejects.toMatchObject(reason('KeyRange'));
  await client.updateTable({ TableName, OnDemandThroughput: { MaxWriteRequestUnits: 2 } });
  vi.advanceTimersByTime(1000);
  expect((await putAll(client, fresh(25))).ConsumedCapacity![0]!.CapacityUnits).toBe(6);
  await expect(putAll(client, fresh(1))).rejects.toMatchObject(reason('MaxOnDemand'));
});

test('a change of capacity takes a second, and admits no other meanwhile', async () => {
  const client = await tableOf({ key: 'id:S,ts:N', wcu: 1, gsi: ['byTime=ts:N'] });
  const change = (wcu: number) =>
    client.updateTable({
      TableName,
      ProvisionedThroughput: units(wcu),
      GlobalSecondaryIndexUpdates: [{ Update: { IndexName: 'byTime', ProvisionedThroughput: units(wcu) } }],
    });
  const state = (status: string, wcu: number) => ({
    TableStatus: status,
    ProvisionedThroughput: units(wcu),
    GlobalSecondaryIndexes: [{ IndexStatus: status, ProvisionedThroughput: units(wcu) }],
  });
  const { TableMaxWriteCapacityUnits: most } = await client.describeLimits({});
  await expect(change(1)).rejects.toThrow('will not change');
  await expect(change(most! + 1)).rejects.toMatchObject({ name: 'LimitExceededException' });
  await change(20);
  await expect(change(30)).rejects.toMatchObject({ name: 'ResourceInUseException' });
  vi.advanceTimersByTime(999);
  expect(await described(client)).toMatchObject(state('UPDATING', 1));
  vi.advanceTimersByTime(1001);
  expect(await described(client)).toMatchObject(state('ACTIVE', 20));
  expect((await putAll(client, fresh(25))).ConsumedCapacity![0]!.Table!.CapacityUnits).toBe(21);
});

test('with limits off nothing is throttled', async () => {
  const client = await tableOf({ key: 'id:S,ts:N', wcu: 1 }, { limits: false });
  expect((await putAll(client, fresh(25))).UnprocessedItems).toEqual({});
});
