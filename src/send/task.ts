// The worker's end of the tasks that talk to the service.

import { EncodedRows, type SharedRows } from '../encode/encoded-rows.js';
import type { Action, Result, Target } from './action.js';
import { Connections } from './connections.js';
import type { Access } from './endpoint.js';
import type { Http } from './http.js';
import { type Operation, operationFor } from './operations.js';
import { proxiedHttp } from './proxied.js';
import { type Page, type PageRequest, readPage, scanRequest } from './scan-page.js';
import type { RowRef } from './stored-items.js';
import { Poster, type Reply } from './transport.js';

export interface SendTask {
  access: Access;
  target: Target;
  action: Action;
  chunks: SharedRows[];
  /** For each batch its number of rows, then for each row its chunk and its place in that chunk's index. */
  batches: Int32Array;
}

export interface ScanTask {
  access: Access;
  target: Target;
  page: PageRequest;
}

// A pool serves one run, and so one endpoint and one table.
let http: Http | undefined;
const posters = new Map<string, Poster>();
const operations = new Map<string, Operation>();

function posterFor(operation: string, access: Access): Poster {
  http ??= access.endpoint.network.proxied ? proxiedHttp(access.endpoint) : new Connections(access.endpoint);
  if (!posters.has(operation)) posters.set(operation, new Poster(http, operation));
  return posters.get(operation)!.renew(access);
}

function unpack(words: Int32Array, chunks: EncodedRows[]): RowRef[][] {
  const batches: RowRef[][] = [];
  for (let word = 0; word < words.length; ) {
    const batch: RowRef[] = [];
    for (let left = words[word++]!; left > 0; left--) batch.push({ rows: chunks[words[word++]!]!, at: words[word++]! });
    batches.push(batch);
  }
  return batches;
}

export function send({ access, target, action, chunks, batches: words }: SendTask): Promise<Reply<Result>[]> {
  const actionName = `${action.verb} ${action.ifNewer}`;
  if (!operations.has(actionName)) operations.set(actionName, operationFor(action, target));
  const operation = operations.get(actionName)!;
  const poster = posterFor(operation.name, access);
  const batches = unpack(
    words,
    chunks.map((chunk) => new EncodedRows(chunk)),
  );
  const replies = new Array<Reply<Result>>(batches.length);
  let waiting = batches.length;
  return new Promise((resolve) => {
    batches.forEach((batch, i) => {
      poster.post(
        operation.request(batch),
        (body) => operation.result(body, batch),
        (reply) => {
          replies[i] = reply;
          if (--waiting === 0) resolve(replies);
        },
      );
    });
  });
}

export function scan({ access, target, page }: ScanTask): Promise<Reply<Page>> {
  return new Promise((resolve) =>
    posterFor('Scan', access).post(scanRequest(target, page), (body) => readPage(body, target, page), resolve),
  );
}
