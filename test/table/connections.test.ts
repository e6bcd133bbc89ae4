// All sockets of a worker read into one buffer and write from reused ones, so no request may see another's bytes.
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { createServer as createTcpServer, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Connections } from '../../src/table/http/connections.js';
import { type Reply, SignedClient } from '../../src/table/http/signed-client.js';
import { networkFromEnvironment } from '../../src/table/network.js';
import { selfSigned } from '../support/certificate.js';
import { serve } from '../support/port.js';
import { times } from '../support/random.js';
import { scratch } from '../support/scratch.js';

const PLAIN = { requests: false, answers: false };

async function clientOf(protocol: string, listener: RequestListener) {
  const tls = protocol === 'https' ? selfSigned() : undefined;
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  const host = await serve(server);
  const network = { ca: tls && Buffer.from(tls.cert) };
  const http = new Connections({ origin: `${protocol}://${host}`, path: '/', host, signingRegion: 'local', network });
  return (body: Buffer, timeoutMs = 60_000) =>
    new Promise<Buffer>((resolve, failed) =>
      http.post(`host: ${host}\r\n`, body, timeoutMs, {
        writing() {},
        answered: (_, __, answer) => resolve(Buffer.from(answer)),
        failed,
      }),
    );
}

test.each(['http', 'https'])('over %s, interleaved requests and answers in pieces arrive whole', async (protocol) => {
  const post = await clientOf(protocol, async (request, response) => {
    // The delay leaves large requests waiting in the client.
    await sleep(5);
    const body = await buffer(request);
    if (body.length % 2) response.setHeader('content-length', body.length);
    const step = Math.ceil(body.length / 5);
    for (let at = 0; at < body.length; at += step) {
      response.write(body.subarray(at, at + step));
      await sleep(1);
    }
    response.end();
  });
  const sizes = [1, 10, 5001, 70_000, 300_001, 6_000_000];
  const intact = await Promise.all(
    times(sizes.length, async (lane) => {
      const results = [];
      for (const turn of sizes.keys()) {
        const body = Buffer.alloc(sizes[(lane + turn) % sizes.length]!, `${lane}-${turn} `);
        results.push((await post(body)).equals(body));
      }
      return results;
    }),
  );
  expect(intact.flat()).toEqual(times(sizes.length ** 2, () => true));
});

test('a cut answer and a silent server each fail their own request only', async () => {
  const post = await clientOf('http', async (request, response) => {
    const body = String(await buffer(request));
    if (body === 'cut') response.writeHead(200, { 'content-length': 100 }).write('half', () => response.destroy());
    else if (body !== 'silent') response.end(body);
  });
  await expect(post(Buffer.from('cut'))).rejects.toThrow();
  await expect(post(Buffer.from('silent'), 1)).rejects.toMatchObject({ name: 'Timeout' });
  expect(String(await post(Buffer.from('next')))).toBe('next');
});

test('a connection is kept after a large answer', async () => {
  const sockets = new Set<unknown>();
  const post = await clientOf('http', (request, response) => {
    sockets.add(request.socket);
    response.end(Buffer.alloc(100_000));
  });
  for (let i = 0; i < 20; i++) await post(Buffer.from('scan'));
  expect(sockets.size).toBe(1);
});

test('a task carries the certificate bundle without copying it', () => {
  vi.stubEnv('AWS_CA_BUNDLE', scratch().file('ca.pem', 'bundle'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const network = networkFromEnvironment();
  const inWorker = structuredClone(network);
  network.ca!.fill('B'.charCodeAt(0), 0, 1);
  expect(Buffer.from(inWorker.ca!).toString()).toBe('Bundle');
});

test('at most 64 sockets connect at once, and requests that never got one are known to be unwritten', async () => {
  // This server takes connections and never answers their handshakes.
  const sockets: Socket[] = [];
  const server = createTcpServer((socket) => sockets.push(socket.on('error', () => {})));
  const host = await serve(server);
  const endpoint = { origin: `https://${host}`, path: '/', host, signingRegion: 'local', network: {} };
  const credentials = { accessKeyId: 'a', secretAccessKey: 'b' };
  const client = new SignedClient(new Connections(endpoint), 'PutItem');
  client.renew({ endpoint, credentials, clockOffsetMs: 0, timeoutMs: 60_000, compression: PLAIN });
  const replies = times(300, () => new Promise<Reply<string>>((done) => client.post(Buffer.from('{}'), String, done)));
  await expect.poll(() => sockets.length).toBeGreaterThanOrEqual(64);
  for (const socket of sockets) socket.destroy();
  for (const { failure } of await Promise.all(replies)) {
    expect(failure).toMatchObject({ kind: 'transient', mayBeApplied: false });
  }
  expect(sockets).toHaveLength(64);
});

test('a request is not written once its time has passed, also if it passes while it waits for a connection', async () => {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(String(await buffer(request)));
    response.end();
  });
  const host = await serve(server);
  const endpoint = { origin: `http://${host}`, path: '/', host, signingRegion: 'local', network: {} };
  const client = new SignedClient(new Connections(endpoint), 'PutItem');
  client.renew({
    endpoint,
    credentials: { accessKeyId: 'a', secretAccessKey: 'b' },
    clockOffsetMs: 0,
    timeoutMs: 60_000,
    compression: PLAIN,
  });
  const post = (body: string, sendBefore: number) =>
    new Promise<Reply<string>>((done) => client.post(Buffer.from(body), String, done, sendBefore));

  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const waiting = post('waiting', Date.now() + 1000);
  vi.setSystemTime(Date.now() + 2000);
  const unsent = { failure: { kind: 'transient', mayBeApplied: false } };
  expect(await waiting).toMatchObject(unsent);
  expect(await post('late', Date.now() - 1)).toMatchObject(unsent);
  await post('in time', Date.now() + 1000);
  expect(bodies).toEqual(['in time']);
});
