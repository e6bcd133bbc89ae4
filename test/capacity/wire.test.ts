// The same protocol through the real SDK clients, a real state folder and real time.
import { CreateTableCommand } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pricesFor } from '../../src/capacity/prices.js';
import { Raise } from '../../src/capacity/raise.js';
import { type Connection, connect } from '../../src/table/connection.js';
import { describeTable } from '../../src/table/describe.js';
import { folderStore } from '../../src/util/files/store.js';
import { ControlPlane } from '../support/control-plane.js';
import { startDynalite } from '../support/database.js';
import { scratch } from '../support/scratch.js';

async function raised(connection: Connection) {
  onTestFinished(() => connection.client.destroy());
  const notices: string[] = [];
  const table = await describeTable(connection, 'items');
  const store = folderStore(scratch().dir);
  const notify = (notice: string) => notices.push(notice);
  const raise = new Raise({ connection, table, store, notify, prices: pricesFor(table), restoreCommand: 'restore' });
  await raise.to({ writes: [3000] });
  await raise.landed();
  return { raise, store, notices };
}

test.each(['--endpoint-url', 'AWS_ENDPOINT_URL_DYNAMODB'])(
  'auto scaling follows the endpoint in %s',
  async (setting) => {
    const plane = await new ControlPlane().listen();
    plane.table.autoScale(5, 100);
    const isOption = setting.startsWith('--');
    if (!isOption) vi.stubEnv(setting, plane.url);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { raise, store } = await raised(await connect({ endpointUrl: isOption ? plane.url : undefined }));
    expect(plane.table).toMatchObject({ wcu: 3000, scaling: { min: 3000, max: 3000 } });
    expect(await store.list()).toHaveLength(1);
    await raise.restore();
    expect(plane.table).toMatchObject({ wcu: 5, scaling: { min: 5, max: 100 } });
    expect(await store.list()).toEqual([]);
  },
);

test('the SDK does not retry a decrease that the quota refused', async () => {
  const plane = await new ControlPlane().listen();
  const { raise } = await raised(await connect({ endpointUrl: plane.url }));
  plane.table.spendDecreases();
  expect((await raise.restore()).stillRaised?.message).toMatch(/--wait$/);
  expect(plane.count('UpdateTable')).toBe(2);
});

test('an emulator without limits or auto scaling is raised and restored without complaint', async () => {
  const connection = await connect({ endpointUrl: await startDynalite({ updateTableMs: 50 }) });
  await connection.client.send(
    new CreateTableCommand({
      TableName: 'items',
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
      ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: 5 },
    }),
  );
  const { raise, notices } = await raised(connection);
  expect(await raise.restore()).toEqual({ restored: [{ from: 3000, to: 5 }] });
  expect(notices.filter((notice) => !/^(Raising|Restored|Waiting for an update)/.test(notice))).toEqual([]);
});
