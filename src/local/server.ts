// The embedded database's HTTP server, on the calling thread.
// Every local user and web page can reach a loopback port, so the endpoint's path is a secret. Unlike a secret key for
// signing, that works with any DynamoDB client and any credentials.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { crc32 } from 'node:zlib';
import { messageOf } from '../errors.js';
import { TableCatalog } from './catalog.js';
import { fault, isFault } from './faults.js';
import { openStorage } from './folder.js';
import type { EnforcedLimits } from './hosted-table.js';
import { Operations } from './operations.js';

export interface EmbeddedServer {
  /** Whoever knows it can read and write every table. */
  endpoint: string;
  stop(): Promise<void>;
}

export interface ServerOptions {
  /** Without a folder, the data lasts until `stop`. */
  dir?: string;
  /** False for a run that creates no table, which then leaves a new folder alone. */
  createsFolder?: boolean;
  /** Consumed capacity is reported also where nothing is throttled. */
  limits?: EnforcedLimits;
}

const MAX_REQUEST_BYTES = 16 * 1024 * 1024;

function send(response: ServerResponse, status: number, answer: unknown): void {
  const body = Buffer.from(JSON.stringify(answer ?? {}));
  response.writeHead(status, {
    'content-type': 'application/x-amz-json-1.0',
    'content-length': body.length,
    'x-amz-crc32': crc32(body),
  });
  response.end(body);
}

/** Clients may add a slash to the endpoint. */
function hasPath({ url = '' }: IncomingMessage, secretPath: Buffer): boolean {
  const path = Buffer.from(url.replace(/\/$/, ''));
  return path.length === secretPath.length && timingSafeEqual(path, secretPath);
}

function turnAway(response: ServerResponse): void {
  const { body } = fault('AccessDeniedException', 'Use the whole endpoint that openLocal returned, with its path.');
  response.setHeader('connection', 'close');
  send(response, 403, body);
}

function serve(operations: Operations, request: IncomingMessage, response: ServerResponse): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_REQUEST_BYTES) chunks.push(chunk);
  });
  request.on('end', async () => {
    if (bytes > MAX_REQUEST_BYTES) return send(response, 413, {});
    const operation = String(request.headers['x-amz-target']).replace('DynamoDB_20120810.', '');
    try {
      send(response, 200, await operations.run(operation, Buffer.concat(chunks).toString()));
    } catch (error) {
      const { statusCode, body } = isFault(error) ? error : fault('InternalServerError', messageOf(error));
      send(response, statusCode, body);
    }
  });
}

export async function startServer({ dir, createsFolder, limits = true }: ServerOptions = {}): Promise<EmbeddedServer> {
  const level = await openStorage(dir, createsFolder);
  const operations = new Operations(await TableCatalog.open(level, limits));
  const secretPath = Buffer.from(`/${randomBytes(16).toString('hex')}`);
  // Idle connections stay open: closing one just as a slow load reuses it would look like a network fault.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    hasPath(request, secretPath) ? serve(operations, request, response) : turnAway(response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}${secretPath}`,
    async stop() {
      server.close();
      server.closeAllConnections();
      await operations.settled();
      await level.close();
    },
  };
}
