// In a worker: posts ready-made bytes. The SDK's own send costs more than encoding the 25 items in them.
import { crc32 } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { createDispatcher } from '../dynamodb/network.js';
import { type ErrorKind, kindOfError } from '../dynamodb/service-errors.js';
import { codeOf, messageOf } from '../errors.js';
import type { Access, Endpoint } from './endpoint.js';
import { Signer } from './signer.js';

/** Plain data, since an error loses its fields on the way out of a worker. */
export interface Failure {
  kind: ErrorKind;
  name: string;
  message: string;
  /** The service's clock less ours, from the answer's Date header. */
  clockOffsetMs?: number;
  /** The ARN of the table or index that a throttle names. */
  resource?: string;
}

export type Response = { latencyMs: number } & ({ body: Buffer; failure?: undefined } | { failure: Failure });

type Headers = Record<string, string | string[] | undefined>;

/** Allows for a slow uplink that many requests share. */
const SLOWEST_BYTES_PER_MS = 50;
const TOO_LARGE = 413;

export const transient = (name: string, message: string): Failure => ({ kind: 'transient', name, message });

function failureOf(status: number, headers: Headers, body: Buffer): Failure {
  let error: Record<string, unknown> = {};
  try {
    error = JSON.parse(body.toString()) ?? {};
  } catch {
    // A proxy or load balancer answers in its own words; the status is all there is to go by.
  }
  const name = String(error.__type ?? `HTTP ${status}`).replace(/.*#/, '');
  const [reason] = (error.ThrottlingReasons ?? error.throttlingReasons ?? []) as { resource?: string }[];
  return {
    kind: status === TOO_LARGE ? 'refused' : kindOfError(name),
    name,
    message: String(error.message ?? error.Message ?? name),
    clockOffsetMs: Date.parse(String(headers.date)) - Date.now() || undefined,
    resource: reason?.resource,
  };
}

class Exchange implements Dispatcher.DispatchHandler {
  readonly #started = performance.now();
  readonly #blocks: Buffer[] = [];
  #status = 0;
  #headers: Headers = {};

  constructor(private readonly resolve: (response: Response) => void) {}

  onRequestStart(): void {}

  onResponseStart(_controller: unknown, status: number, headers: Headers): void {
    this.#status = status;
    this.#headers = headers;
  }

  onResponseData(_controller: unknown, block: Buffer): void {
    this.#blocks.push(block);
  }

  onResponseEnd(): void {
    const latencyMs = performance.now() - this.#started;
    const body = this.#blocks.length === 1 ? this.#blocks[0]! : Buffer.concat(this.#blocks);
    const checksum = this.#headers['x-amz-crc32'];
    if (checksum !== undefined && Number(checksum) !== crc32(body)) {
      this.resolve({ latencyMs, failure: transient('DamagedAnswer', 'an answer failed its checksum') });
    } else if (this.#status === 200) this.resolve({ latencyMs, body });
    else this.resolve({ latencyMs, failure: failureOf(this.#status, this.#headers, body) });
  }

  onResponseError(_controller: unknown, error: Error): void {
    const name = codeOf(error)?.endsWith('_TIMEOUT') ? 'Timeout' : error.name;
    this.resolve({ latencyMs: performance.now() - this.#started, failure: transient(name, messageOf(error)) });
  }
}

export class Transport {
  readonly #signers = new Map<string, Signer>();

  private constructor(private readonly dispatcher: Dispatcher) {}

  static async to({ network, origin }: Endpoint): Promise<Transport> {
    return new Transport(await createDispatcher(network, origin));
  }

  /** Never rejects. */
  post(operation: string, body: Buffer, access: Access): Promise<Response> {
    if (!this.#signers.has(operation)) this.#signers.set(operation, new Signer(operation));
    const headers = this.#signers.get(operation)!.headers(body, access);
    const { origin, path } = access.endpoint;
    const timeout = access.timeoutMs + Math.ceil(body.length / SLOWEST_BYTES_PER_MS);
    const request = { origin, path, method: 'POST', headers, body, headersTimeout: timeout, bodyTimeout: timeout };
    return new Promise((resolve) => this.dispatcher.dispatch(request, new Exchange(resolve)));
  }
}
