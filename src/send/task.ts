// The worker's end of the tasks that talk to the service.
import { ByteWriter } from '../item/bytes.js';
import type { Action, Result, Target } from './action.js';
import { type PackedBatches, unpackBatches } from './batches.js';
import { Connections } from './connections.js';
import type { Access } from './endpoint.js';
import type { Http } from './http.js';
import { type Operation, operationFor } from './operations.js';
import { proxiedHttp } from './proxied.js';
import { type Page, type PageRequest, readPage, scanRequest } from './scan-page.js';
import { StoredItems } from './stored-items.js';
import { Poster, type Reply } from './transport.js';

export interface SendTask {
  access: Access;
  target: Target;
  action: Action;
  batches: PackedBatches;
}

export interface ScanTask {
  access: Access;
  target: Target;
  page: PageRequest;
}

// A pool serves one run, and so one endpoint and one table.
let http: Http | undefined;
let scanned: StoredItems | undefined;
const posters = new Map<string, Poster>();
const operations = new Map<string, Operation>();
const body = new ByteWriter(1 << 16);

function posterFor(operation: string, access: Access): Poster {
  http ??= access.endpoint.network.proxied ? proxiedHttp(access.endpoint) : new Connections(access.endpoint);
  if (!posters.has(operation)) posters.set(operation, new Poster(http, operation));
  return posters.get(operation)!.renew(access);
}

export function send({ access, target, action, batches: packed }: SendTask): Promise<Reply<Result>[]> {
  const actionName = `${action.verb} ${action.ifNewer}`;
  if (!operations.has(actionName)) operations.set(actionName, operationFor(action, target));
  const operation = operations.get(actionName)!;
  const poster = posterFor(operation.name, access);
  const batches = unpackBatches(packed);
  const replies = new Array<Reply<Result>>(batches.length);
  let waiting = batches.length;
  return new Promise((resolve) => {
    batches.forEach((batch, i) => {
      operation.request(batch, body.clear());
      poster.post(
        body.written,
        (answer) => operation.result(answer, batch),
        (reply) => {
          replies[i] = reply;
          if (--waiting === 0) resolve(replies);
        },
      );
    });
  });
}

export function scan({ access, target, page }: ScanTask): Promise<Reply<Page>> {
  scanned ??= new StoredItems(target.key);
  const stored = scanned;
  return new Promise((resolve) =>
    posterFor('Scan', access).post(scanRequest(target, page), (answer) => readPage(answer, stored, page), resolve),
  );
}
