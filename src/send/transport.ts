// In a worker: posts ready-made bytes. The SDK's own send costs more than encoding the 25 items in them.
import { crc32 } from 'node:zlib';
import type { Dispatcher } from 'undici';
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

export type Reply<T> = { latencyMs: number } & ({ value: T; failure?: undefined } | { failure: Failure });

type Headers = Record<string, string | string[] | undefined>;

/** Allows for a slow uplink that many requests share. */
const SLOWEST_BYTES_PER_MS = 50;
const TOO_LARGE = 413;

const transient = (name: string, message: string): Failure => ({ kind: 'transient', name, message });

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

class Exchange<T> implements Dispatcher.DispatchHandler {
  readonly #started = performance.now();
  readonly #blocks: Buffer[] = [];
  #status = 0;
  #headers: Headers = {};

  constructor(
    private readonly read: (answer: Buffer) => T,
    private readonly done: (reply: Reply<T>) => void,
  ) {}

  onRequestStart(): void {}

  onResponseStart(_controller: unknown, status: number, headers: Headers): void {
    this.#status = status;
    this.#headers = headers;
  }

  onResponseData(_controller: unknown, block: Buffer): void {
    this.#blocks.push(block);
  }

  onResponseEnd(): void {
    this.done(this.#reply(performance.now() - this.#started));
  }

  #reply(latencyMs: number): Reply<T> {
    const body = this.#blocks.length === 1 ? this.#blocks[0]! : Buffer.concat(this.#blocks);
    const checksum = this.#headers['x-amz-crc32'];
    try {
      if (checksum !== undefined && Number(checksum) !== crc32(body)) throw new Error('it fails its checksum');
      return this.#status === 200
        ? { latencyMs, value: this.read(body) }
        : { latencyMs, failure: failureOf(this.#status, this.#headers, body) };
    } catch (error) {
      return { latencyMs, failure: transient('DamagedAnswer', `an answer could not be read: ${messageOf(error)}`) };
    }
  }

  onResponseError(_controller: unknown, error: Error): void {
    const name = codeOf(error)?.endsWith('_TIMEOUT') ? 'Timeout' : error.name;
    this.done({ latencyMs: performance.now() - this.#started, failure: transient(name, messageOf(error)) });
  }
}

/** Posts one operation's requests. */
export class Poster {
  readonly #signer: Signer;
  #timeoutMs = 0;

  constructor(
    private readonly dispatcher: Dispatcher,
    operation: string,
    private readonly endpoint: Endpoint,
  ) {
    this.#signer = new Signer(operation);
  }

  /** Comes before each group of requests. */
  renew(access: Access): this {
    this.#signer.renew(access);
    this.#timeoutMs = access.timeoutMs;
    return this;
  }

  /** `read` makes sense of a successful answer; if it throws, the request counts as failed. */
  post<T>(body: Buffer, read: (answer: Buffer) => T, done: (reply: Reply<T>) => void): void {
    const headers = this.#signer.headers(body);
    const timeout = this.#timeoutMs + Math.ceil(body.length / SLOWEST_BYTES_PER_MS);
    const request = {
      origin: this.endpoint.origin,
      path: this.endpoint.path,
      method: 'POST',
      headers,
      body,
      headersTimeout: timeout,
      bodyTimeout: timeout,
    };
    this.dispatcher.dispatch(request, new Exchange(read, done));
  }
}
