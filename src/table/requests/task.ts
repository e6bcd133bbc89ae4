// The worker's end of a table client: its sockets and signers, and the task that sends batches.
import { ByteWriter } from '../../util/bytes.js';
import { Connections } from '../http/connections.js';
import type { EndpointAccess } from '../http/endpoint.js';
import type { Http } from '../http/http.js';
import { proxiedHttp } from '../http/proxied.js';
import { type Reply, SignedClient } from '../http/signed-client.js';
import { hasProxy } from '../network.js';
import type { Action, BatchResult, RequestTable } from './action.js';
import { type PackedBatches, rowsOf, unpackBatches } from './batches.js';
import { type Operation, operationFor } from './operations.js';
import { StoredItems } from './stored-items.js';

/** What every task of a table client carries. */
export interface TableTask {
  /** Tells the clients of a process apart. A client's table and endpoint never change. */
  clientId: number;
  access: EndpointAccess;
  target: RequestTable;
}

export interface SendTask extends TableTask {
  action: Action;
  batches: PackedBatches;
  /** By `Date.now`. After this time the run may have lost its lock, and nothing more may be written. */
  sendBefore?: number;
}

/** What a worker keeps for one client between tasks. */
class ClientState {
  readonly #http: Http;
  readonly #target: RequestTable;
  readonly #signedClients = new Map<string, SignedClient>();
  readonly #operations = new Map<string, Operation>();
  #scannedItems: StoredItems | undefined;

  constructor({ access: { endpoint }, target }: TableTask) {
    this.#http = hasProxy(endpoint.network, endpoint.origin) ? proxiedHttp(endpoint) : new Connections(endpoint);
    this.#target = target;
  }

  close(): void {
    this.#http.close();
  }

  get scannedItems(): StoredItems {
    this.#scannedItems ??= new StoredItems(this.#target.key);
    return this.#scannedItems;
  }

  signedClient(operation: string, access: EndpointAccess): SignedClient {
    if (!this.#signedClients.has(operation))
      this.#signedClients.set(operation, new SignedClient(this.#http, operation));
    return this.#signedClients.get(operation)!.renew(access);
  }

  operation(action: Action): Operation {
    const name = JSON.stringify(action);
    if (!this.#operations.has(name)) this.#operations.set(name, operationFor(action, this.#target));
    return this.#operations.get(name)!;
  }
}

const clients = new Map<number, ClientState>();
const body = new ByteWriter(1 << 16);

export function stateOf(task: TableTask): ClientState {
  if (!clients.has(task.clientId)) clients.set(task.clientId, new ClientState(task));
  return clients.get(task.clientId)!;
}

export function closeClient(clientId: number): void {
  clients.get(clientId)?.close();
  clients.delete(clientId);
}

export function send(task: SendTask): Promise<Reply<BatchResult>[]> {
  const state = stateOf(task);
  const operation = state.operation(task.action);
  const client = state.signedClient(operation.name, task.access);
  const batches = unpackBatches(task.batches);
  const replies = new Array<Reply<BatchResult>>(batches.length);
  let waiting = batches.length;
  return new Promise((resolve) => {
    batches.forEach((batch, i) => {
      operation.request(batch, body.clear());
      client.post(
        body.written,
        (answer) => operation.result(answer, batch),
        (reply) => {
          const unprocessed = reply.failure ? 0 : reply.value.unprocessed.length;
          if (unprocessed > 0) reply.isWithoutProgress = unprocessed >= rowsOf(batch).length;
          replies[i] = reply;
          if (--waiting === 0) resolve(replies);
        },
        task.sendBefore,
      );
    });
  });
}
