// The worker's end of the tasks that talk to the service.
import { EncodedRows, type SharedRows } from '../encode/encoded-rows.js';
import { messageOf } from '../errors.js';
import type { Action, Result, Target } from './action.js';
import type { Access } from './endpoint.js';
import { type Operation, operationFor } from './operations.js';
import { type Page, type PageRequest, readPage, scanRequest } from './scan-page.js';
import { type Failure, Transport, transient } from './transport.js';

export type Reply<T> = { latencyMs: number } & ({ value: T; failure?: undefined } | { failure: Failure });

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
let transport: Promise<Transport> | undefined;
const operations = new Map<string, Operation>();

async function exchange<T>(
  over: Transport,
  name: string,
  body: Buffer,
  access: Access,
  read: (body: Buffer) => T,
): Promise<Reply<T>> {
  const response = await over.post(name, body, access);
  if (response.failure) return response;
  const { latencyMs } = response;
  try {
    return { latencyMs, value: read(response.body) };
  } catch (error) {
    return { latencyMs, failure: transient('DamagedAnswer', `an answer could not be read: ${messageOf(error)}`) };
  }
}

export async function send({ access, target, action, chunks, batches }: SendTask): Promise<Reply<Result>[]> {
  transport ??= Transport.to(access.endpoint);
  const over = await transport;
  const actionName = `${action.verb} ${action.ifNewer}`;
  if (!operations.has(actionName)) operations.set(actionName, operationFor(action, target));
  const operation = operations.get(actionName)!;
  const encoded = chunks.map((chunk) => new EncodedRows(chunk));
  const replies: Promise<Reply<Result>>[] = [];
  for (let word = 0; word < batches.length; ) {
    const batch = new Array(batches[word++]!);
    for (let place = 0; place < batch.length; place++)
      batch[place] = { rows: encoded[batches[word++]!]!, at: batches[word++]! };
    replies.push(
      exchange(over, operation.name, operation.request(batch), access, (body) => operation.result(body, batch)),
    );
  }
  return Promise.all(replies);
}

export async function scan({ access, target, page }: ScanTask): Promise<Reply<Page>> {
  transport ??= Transport.to(access.endpoint);
  return exchange(await transport, 'Scan', scanRequest(target, page), access, (body) => readPage(body, target, page));
}
