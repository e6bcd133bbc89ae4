import { createServer, request as forward } from 'node:http';
import { DynamoDBClient, ListTablesCommand } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { load } from '../../dist/src/index.js';
import { database } from '../support/database.js';
import { serve } from '../support/port.js';

const credentials = async () => ({ accessKeyId: 'CALLERS', secretAccessKey: 'secret' });

test.each([undefined, 1])(
  "every request has the client's endpoint, Region and credentials (workers: %s)",
  async (workers) => {
    const { url, table, expectItems } = await database();
    const scopes = new Set<string>();
    const server = createServer((request, response) => {
      scopes.add(request.headers.authorization!.replace(/.*Credential=(\w+)\/\d+\/([\w-]+).*/, '$1 $2'));
      const { method, headers } = request;
      request.pipe(
        forward(url, { method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
        ),
      );
    });
    const endpoint = `http://${await serve(server)}`;
    const client = new DynamoDBClient({ endpoint, region: 'eu-north-1', credentials });
    const middleware = client.middlewareStack.identify();

    await load({ client, table, input: [{ id: 'a' }], workers });
    await expectItems([{ id: 'a' }]);
    expect(scopes).toEqual(new Set(['CALLERS eu-north-1']));
    expect(client.middlewareStack.identify()).toEqual(middleware);
    expect((await client.send(new ListTablesCommand())).TableNames).toContain(table);
  },
);

test('a table is copied from where sourceClient leads', async () => {
  const [source, target] = [await database(), await database()];
  await source.seed([{ id: 'a', qty: 1 }]);
  await load({
    input: `ddb://${source.table}`,
    sourceClient: source.client,
    table: target.table,
    client: target.client,
  });
  await target.expectItems([{ id: 'a', qty: 1 }]);
});

test('a client goes with no other word on where the table is, and must be a client', async () => {
  const job = { table: 'things', input: [{ id: 'a' }] };
  const client = new DynamoDBClient({ endpoint: 'http://127.0.0.1:9', region: 'eu-north-1', credentials });
  await expect(load({ ...job, client, region: 'us-east-1' })).rejects.toThrow('`client` cannot go with `region`');
  await expect(load({ ...job, client: {} as never })).rejects.toThrow('`client` must be a DynamoDBClient');
});
