import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/table/connection.js';
import { describeTable, takesGzip } from '../../src/table/describe.js';
import { Connections } from '../../src/table/http/connections.js';
import { type Failure, GZIP_REFUSED, type Reply, SignedClient } from '../../src/table/http/signed-client.js';
import { Line } from '../../src/table/line.js';
import { database } from '../support/database.js';
import { Faulty } from '../support/faulty.js';

const PLAIN = { requests: false, answers: false };
const BOTH = { requests: true, answers: true };

/** A line on a made-up clock, whose first reply has come. */
function lineTo(serverTakesGzip: boolean, { isLocal = false, firstMs = 40 } = {}) {
  let [now, cpuMs] = [0, 0];
  const ask = vi.fn(async () => serverTakesGzip);
  const line = new Line({ isLocal, takesGzip: ask }, () => cpuMs);
  line.sending(now);
  line.observe({ latencyMs: firstMs, bytes: 8000, value: 0 });
  async function second({ latencyMs = 400, cores = 0.1, megabits = 5 }) {
    for (let reply = 0; reply < 100; reply++) {
      now += 10;
      cpuMs += 10 * cores;
      line.observe({ latencyMs, bytes: Math.min(60_000, megabits * 1250), value: 0 });
      line.sending(now);
      await Promise.resolve();
    }
  }
  const fail = (name: string) => line.observe({ latencyMs: 1, failure: { kind: 'transient', name } as Failure });
  return { line, ask, second, fail };
}

describe('compressing', () => {
  test('begins when requests queue, outlasts the queue, and ends when the CPU is needed', async () => {
    const { line, ask, second } = lineTo(true);
    await second({ latencyMs: 45 });
    expect([line.isNarrow, line.compression]).toEqual([false, PLAIN]);
    await second({});
    expect([line.isNarrow, line.compression]).toEqual([true, BOTH]);
    await second({ latencyMs: 45 });
    expect([line.isNarrow, line.compression]).toEqual([false, BOTH]);
    await second({ cores: 1.8 });
    expect([line.isNarrow, line.compression]).toEqual([false, PLAIN]);
    expect(ask).toHaveBeenCalledOnce();
  });

  test('begins with the third round of a long load, as the server was asked during the second', async () => {
    const { line, ask } = lineTo(true);
    line.expectMuch();
    await ask.mock.results[0]!.value;
    line.sending(50);
    expect(line.compression.requests).toBe(false);
    // One task's replies, of which the first has not queued.
    for (let place = 0; place < 20; place++) line.observe({ latencyMs: 40 + 11 * place, bytes: 6300, value: 0 });
    line.sending(300);
    expect(line.compression).toEqual(BOTH);
    expect(ask).toHaveBeenCalledOnce();
  });

  test('does not begin on a wide line just because the server takes gzip', async () => {
    const { line, ask, second } = lineTo(true);
    line.expectMuch();
    await second({ latencyMs: 45 });
    expect(ask).toHaveBeenCalledOnce();
    expect(line.compression).toEqual(PLAIN);
  });

  test('is not asked about early when the server is close by', () => {
    const { line, ask } = lineTo(true, { firstMs: 3 });
    line.expectMuch();
    expect(ask).not.toHaveBeenCalled();
  });

  test('is not tried for a queue that a busy process causes', async () => {
    const { line, ask, second } = lineTo(true);
    await second({ cores: 1 });
    expect(line.compression).toEqual(PLAIN);
    expect(ask).not.toHaveBeenCalled();
  });

  test('is given up when the line then runs half empty while requests still queue', async () => {
    const { line, second } = lineTo(true);
    await second({ megabits: 20 });
    expect(line.compression).toEqual(BOTH);
    for (let i = 0; i < 3; i++) await second({ megabits: 5 });
    await second({ megabits: 20 });
    expect([line.isNarrow, line.compression]).toEqual([false, PLAIN]);
  });

  test('goes on while the line stays full', async () => {
    const { line, second } = lineTo(true);
    for (let i = 0; i < 5; i++) await second({});
    expect([line.isNarrow, line.compression]).toEqual([true, BOTH]);
  });

  test('leaves requests plain for a server without gzip', async () => {
    const { line, second } = lineTo(false);
    await second({});
    expect([line.isNarrow, line.compression.requests]).toEqual([true, false]);
  });

  test('pauses after a failure, and stops for good after a refusal', async () => {
    const { line, second, fail } = lineTo(true);
    await second({});
    fail('InternalServerError');
    expect(line.compression.requests).toBe(false);
    await second({});
    expect(line.compression.requests).toBe(true);
    fail(GZIP_REFUSED);
    await second({});
    expect(line.compression.requests).toBe(false);
  });
});

test.each([
  { isLocal: true, takesGzip: false, bottleneck: 'server' },
  { isLocal: true, takesGzip: true, bottleneck: 'network' },
  { isLocal: false, takesGzip: false, bottleneck: 'network' },
])('a queue is put down to the $bottleneck (local: $isLocal, gzip: $takesGzip)', async (server) => {
  const { line, second } = lineTo(server.takesGzip, server);
  expect(line.bottleneck).toBe('latency');
  await second({});
  expect(line.bottleneck).toBe(server.bottleneck);
});

test('a fast server on this machine gets no gzip when it falls behind, but a slow tunnel does', async () => {
  const [server, tunnel] = [lineTo(true, { isLocal: true, firstMs: 5 }), lineTo(true, { isLocal: true, firstMs: 5 })];
  await server.second({ megabits: 45 });
  await server.second({ megabits: 10 });
  await tunnel.second({ megabits: 10 });
  expect([server.line.bottleneck, server.line.compression]).toEqual(['server', PLAIN]);
  expect(server.ask).not.toHaveBeenCalled();
  expect([tunnel.line.bottleneck, tunnel.line.compression]).toEqual(['network', BOTH]);
});

describe('on the wire', () => {
  async function setUp(hasGzip: boolean) {
    const db = await database();
    const front = await new Faulty(db.url).listen();
    if (!hasGzip) front.refuse = ({ headers }) => 'content-encoding' in headers && 'SerializationException';
    const connection = await connect({ endpointUrl: front.url });
    await describeTable(connection, db.table);
    const endpoint = connection.endpoint()!;
    const http = new Connections(endpoint);
    onTestFinished(() => http.close());
    const credentials = await connection.client.config.credentials();
    function call(operation: string, request: object) {
      const client = new SignedClient(http, operation);
      client.renew({ endpoint, credentials, clockOffsetMs: 0, timeoutMs: 60_000, compression: BOTH });
      const body = Buffer.from(JSON.stringify({ TableName: db.table, ...request }));
      return new Promise<Reply<string>>((done) => client.post(body, String, done));
    }
    return { ...db, front, call, isTaken: await takesGzip(connection, db.table) };
  }
  const Item = { id: { S: 'a' }, text: { S: 'é'.repeat(9000) } };

  test('an item travels compressed in both directions, and arrives whole', async () => {
    const { front, call, isTaken } = await setUp(true);
    expect(isTaken).toBe(true);
    await call('PutItem', { Item });
    expect(front.requests.at(-1)).toMatchObject({ headers: { 'content-encoding': 'gzip' }, json: { Item } });
    const reply = await call('GetItem', { Key: { id: Item.id } });
    expect(reply).toMatchObject({ value: JSON.stringify({ Item }) });
    expect(reply.bytes).toBeLessThan(1000);
  });

  test('a refusal of the encoding is not blamed on the row', async () => {
    const { call, isTaken } = await setUp(false);
    expect(isTaken).toBe(false);
    expect((await call('PutItem', { Item })).failure).toMatchObject({ kind: 'transient', name: GZIP_REFUSED });
  });
});
