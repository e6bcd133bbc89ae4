// In a worker: signs and posts ready-made bytes. The SDK's own send costs more than encoding the 25 items in them.
import { crc32, gunzipSync, gzipSync } from 'node:zlib';
import { messageOf } from '../../errors.js';
import { isRetryable, proxyStatusOf } from '../../util/retry.js';
import { redact, secretsOfSignature } from '../redact.js';
import { type ErrorKind, kindOfAnswer } from '../service-errors.js';
import type { Credentials, EndpointAccess } from './endpoint.js';
import type { Http, Listener } from './http.js';
import { Signer } from './signer.js';

/** Plain data, since an error loses its fields on the way out of a worker. */
export interface Failure {
  kind: ErrorKind;
  name: string;
  message: string;
  /** Whether the service may have applied the request, or may still. False if it was never written or was refused. */
  mayBeApplied: boolean;
  /** Set if there was an answer. */
  status?: number;
  requestId?: string;
  /** The service's clock less ours, from the answer's Date header. */
  clockOffsetMs?: number;
  /** The ARN of the table or index that a throttle names. */
  resource?: string;
}

export type Reply<T> = {
  /** From when the request was written, or if it never was, from when it was posted. */
  latencyMs: number;
  /** Of both bodies as they travelled, if there was an answer. */
  bytes?: number;
  /** The answer was a success, but left every item of the request unprocessed. */
  isWithoutProgress?: boolean;
} & ({ value: T; failure?: undefined } | { failure: Failure });

/** The name of a failure that is ddbload's own: a task that threw, a worker that died, or a sound answer misread. */
export const INTERNAL_FAILURE = 'InternalFailure (ddbload)';

/** The name of a failure to which a compressed request led, and which a plain one may not meet. */
export const GZIP_REFUSED = 'GzipRefused';

/** Allows for a slow uplink that many requests share. */
const SLOWEST_BYTES_PER_MS = 50;
/** A shorter body would gain less than its headers weigh. */
const LEAST_BYTES_TO_COMPRESS = 1024;
/** Far more than the 16 MB of items that an answer can hold. */
const MOST_INFLATED_BYTES = 256 << 20;
const REQUEST_TIMEOUT = 408;

function headerOf(headers: string[], name: string): string | undefined {
  for (let i = 0; i < headers.length; i += 2) {
    if (headers[i]!.length === name.length && headers[i]!.toLowerCase() === name) return headers[i + 1];
  }
  return undefined;
}

function failureOf(status: number, headers: string[], body: Buffer): Failure {
  let error: Record<string, unknown> = {};
  try {
    error = JSON.parse(body.toString()) ?? {};
  } catch {
    // A proxy or load balancer answers in its own words; the status is all there is to go by.
  }
  const name = String(error.__type ?? `HTTP ${status}`).replace(/.*#/, '');
  const message = String(error.message ?? error.Message ?? name);
  const reasons = (error.ThrottlingReasons ?? error.throttlingReasons) as { resource?: string }[] | undefined;
  return {
    kind: kindOfAnswer(status, name, message),
    name,
    message,
    mayBeApplied: status < 300 || status >= 500 || status === REQUEST_TIMEOUT,
    clockOffsetMs: Date.parse(headerOf(headers, 'date') ?? '') - Date.now() || undefined,
    resource: reasons?.[0]?.resource,
  };
}

/** Whether the server may have refused a compressed request without reading its items. */
function mayBlameGzip({ kind, name }: Failure, status: number): boolean {
  return status < 500 && kind !== 'throttled' && /^(HTTP |Serialization|InvalidSignature|Unknown)/.test(name);
}

function unreadable(name: string, reason: string): Failure {
  return { kind: 'transient', name, message: `an answer could not be read: ${reason}`, mayBeApplied: true };
}

/** One request, from its posting to its reply. */
class Exchange<T> implements Listener {
  #startedAt = performance.now();
  #wasWritten = false;

  constructor(
    private readonly credentials: Credentials,
    private readonly request: { headerLines: string; bytes: number; isCompressed: boolean },
    private readonly read: (answer: Buffer) => T,
    private readonly done: (reply: Reply<T>) => void,
    private readonly sendBefore: number | undefined,
  ) {}

  failIfLate(): boolean {
    if (this.sendBefore === undefined || Date.now() < this.sendBefore) return false;
    this.failed(new Error('the request waited too long to be sent'));
    return true;
  }

  writing(): void {
    this.#startedAt = performance.now();
    this.#wasWritten = true;
  }

  answered(status: number, headers: string[], body: Buffer): void {
    const reply = this.#replyTo(status, headers, body, performance.now() - this.#startedAt);
    reply.bytes = this.request.bytes + body.length;
    if (reply.failure && status !== 200 && this.request.isCompressed && mayBlameGzip(reply.failure, status)) {
      Object.assign(reply.failure, { kind: 'transient', name: GZIP_REFUSED });
    }
    if (reply.failure) {
      const { name, message } = reply.failure;
      const { secretAccessKey, sessionToken } = this.credentials;
      const secrets = [sessionToken, secretAccessKey, ...secretsOfSignature(this.request.headerLines)];
      const requestId = headerOf(headers, 'x-amzn-requestid');
      Object.assign(reply.failure, {
        status,
        name: redact(name, secrets),
        message: redact(message, secrets),
        requestId: requestId && redact(requestId, secrets),
      });
    }
    this.done(reply);
  }

  #replyTo(status: number, headers: string[], body: Buffer, latencyMs: number): Reply<T> {
    const checksum = headerOf(headers, 'x-amz-crc32');
    if (checksum !== undefined && Number(checksum) !== crc32(body)) {
      return { latencyMs, failure: unreadable('DamagedAnswer', 'it fails its checksum') };
    }
    try {
      // The checksum is of the compressed bytes.
      const isCompressed = headerOf(headers, 'content-encoding') === 'gzip';
      const plain = isCompressed ? gunzipSync(body, { maxOutputLength: MOST_INFLATED_BYTES }) : body;
      if (status !== 200) return { latencyMs, failure: failureOf(status, headers, plain) };
      return { latencyMs, value: this.read(plain) };
    } catch (error) {
      // An answer that passed its checksum is as the service sent it.
      const name = checksum === undefined ? 'DamagedAnswer' : INTERNAL_FAILURE;
      return { latencyMs, failure: unreadable(name, messageOf(error)) };
    }
  }

  failed(error: Error): void {
    const isRefusedByProxy = proxyStatusOf(error) !== undefined && !isRetryable(error);
    this.done({
      latencyMs: performance.now() - this.#startedAt,
      failure: {
        kind: isRefusedByProxy ? 'fatal' : 'transient',
        name: error.name,
        message: messageOf(error),
        mayBeApplied: this.#wasWritten,
      },
    });
  }
}

/** Posts one operation's requests to one endpoint. */
export class SignedClient {
  readonly #signer: Signer;
  #access!: EndpointAccess;

  constructor(
    private readonly http: Http,
    operation: string,
  ) {
    this.#signer = new Signer(operation);
  }

  /** Takes the latest credentials, clock and timeout. Call it before each group of requests. */
  renew(access: EndpointAccess): this {
    this.#signer.renew(access);
    this.#access = access;
    return this;
  }

  /** `read` makes sense of a successful answer; if it throws, the request counts as failed. */
  post<T>(plain: Uint8Array, read: (answer: Buffer) => T, done: (reply: Reply<T>) => void, sendBefore?: number): void {
    const { credentials, timeoutMs, compression } = this.#access;
    const isCompressed = compression.requests && plain.length >= LEAST_BYTES_TO_COMPRESS;
    const body = isCompressed ? gzipSync(plain) : plain;
    let headerLines = this.#signer.headerLines(body);
    if (isCompressed) headerLines += 'content-encoding: gzip\r\n';
    if (compression.answers) headerLines += 'accept-encoding: gzip\r\n';
    const uploadMs = Math.ceil(body.length / SLOWEST_BYTES_PER_MS);
    const exchange = new Exchange(
      credentials,
      { headerLines, bytes: body.length, isCompressed },
      read,
      done,
      sendBefore,
    );
    if (!exchange.failIfLate()) this.http.post(headerLines, body, timeoutMs + uploadMs, exchange);
  }
}
