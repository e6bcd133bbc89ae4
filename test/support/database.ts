// A table for one test: on dynalite, or on the loopback DynamoDB that TEST_DYNAMODB_URL names.
import { randomUUID } from 'node:crypto';
import { DynamoDB, paginateScan } from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { expect, onTestFinished } from 'vitest';
import { parseTableSpec, type TableSpecOptions } from '../../src/table/table-spec.js';
import { Cli } from './cli.js';
import { serve } from './port.js';
import { scratch } from './scratch.js';
import { fromItem, type Row, toItem } from './wire.js';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

/** Returns its URL. Tables are made, changed and deleted at once, unless `delays` says otherwise. */
export async function startDynalite(delays: { createTableMs?: number; updateTableMs?: number } = {}): Promise<string> {
  return `http://${await serve(dynalite({ createTableMs: 0, updateTableMs: 0, deleteTableMs: 0, ...delays }))}`;
}

export async function database(options: TableSpecOptions = {}) {
  const url = process.env.TEST_DYNAMODB_URL ?? (await startDynalite());
  const client = new DynamoDB({ endpoint: url });
  onTestFinished(() => client.destroy());
  const table = `t-${randomUUID()}`;
  // DynamoDB Local is never paced, and rations provisioned capacity among its tables.
  const capacity = process.env.TEST_DYNAMODB_URL ? {} : { wcu: 40_000, rcu: 40_000 };
  const spec = parseTableSpec({ key: 'id:S', ...capacity, ...options });
  async function create() {
    await client.createTable({ TableName: table, ...spec });
    await expect.poll(async () => (await client.describeTable({ TableName: table })).Table!.TableStatus).toBe('ACTIVE');
  }
  await create();
  const keyOf = (row: Row) => spec.KeySchema!.map(({ AttributeName }) => String(row[AttributeName!])).join('\0');
  const byKey = (rows: Row[]) =>
    [...new Map(rows.map((row) => [keyOf(row), row]))].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);

  async function items(): Promise<Row[]> {
    const found = [];
    for await (const page of paginateScan({ client }, { TableName: table, ConsistentRead: true }))
      found.push(...page.Items!);
    return byKey(found.map(fromItem));
  }

  const { dir, file } = scratch();
  return {
    url,
    client,
    table,
    dir,
    file,
    items,
    cli: new Cli(dir, { AWS_ENDPOINT_URL: url }),
    /** The table holds exactly these, a later one replacing an earlier one of its key. */
    async expectItems(rows: Row[]) {
      expect(await items()).toEqual(byKey(rows));
    },
    async seed(rows: Row[]) {
      for (let first = 0; first < rows.length; first += 25) {
        const requests = rows.slice(first, first + 25).map((row) => ({ PutRequest: { Item: toItem(row) } }));
        await client.batchWriteItem({ RequestItems: { [table]: requests } });
      }
    },
    async recreate() {
      await client.deleteTable({ TableName: table });
      await expect.poll(async () => (await client.listTables()).TableNames).not.toContain(table);
      await create();
    },
  };
}
