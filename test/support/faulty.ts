// A loopback front for a database, which fails in the ways that a test asks for.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { serve } from './port.js';
import { seeded } from './random.js';
import type { Json } from './wire.js';

export interface Request {
  operation: string;
  headers: IncomingHttpHeaders;
  /** Inflated, if it came compressed. */
  body: Buffer;
  json: Json;
}

/** Chances for each request of the hot path; `unprocessed` is for each item. */
type Chances = Partial<
  Record<'error' | 'reset' | 'truncate' | 'corrupt' | 'hang' | 'throttle' | 'unprocessed', number>
>;

export class Faulty {
  url = '';
  chances: Chances = {};
  isDown = false;
  clockOffsetMs = 0;
  /** Returns the name of an error to answer with. */
  refuse: (request: Request) => string | undefined | false = () => undefined;
  /** Returns an answer to give in place of the database's. */
  answer: (request: Request) => { status: number; body: Json } | undefined | false = () => undefined;
  /** Is awaited before a request goes on to the database. */
  before: (request: Request) => unknown = () => {};
  /** Changes DescribeTable's answer. */
  describe: (table: Json) => void = () => {};
  readonly requests: Request[] = [];
  /** Items passed on to the database. */
  written = 0;
  /** Requests that are still being dealt with. */
  unanswered = 0;
  readonly #random: () => number;

  constructor(
    private readonly behind: string,
    seed = 1,
  ) {
    this.#random = seeded(seed);
  }

  async listen(tls?: { key: string; cert: string }): Promise<this> {
    const handle = (request: IncomingMessage, response: ServerResponse) => {
      this.unanswered++;
      this.#handle(request, response)
        .catch(() => response.destroy())
        .finally(() => this.unanswered--);
    };
    const server = tls ? createTlsServer(tls, handle) : createServer(handle);
    this.url = `${tls ? 'https' : 'http'}://${await serve(server)}`;
    return this;
  }

  count(operation: string): number {
    return this.requests.filter((request) => request.operation === operation).length;
  }

  async #handle(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { headers } = incoming;
    const sent = await buffer(incoming);
    const body = headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent;
    const request = {
      operation: String(headers['x-amz-target']).split('.')[1]!,
      headers,
      body,
      json: JSON.parse(body.toString()),
    };
    const { operation, json } = request;
    const strikes = (fault: keyof Chances) =>
      /Item$|^Scan$/.test(operation) && this.#random() < (this.chances[fault] ?? 0);
    const date = new Date(Date.now() + this.clockOffsetMs);
    const fail = (name: string, status = 400) =>
      response
        .writeHead(status, { date: date.toUTCString() })
        .end(JSON.stringify({ __type: `x#${name}`, message: name.replace('InvalidSignature', 'Signature expired ') }));
    this.requests.push(request);
    await this.before(request);
    if (this.isDown) return response.destroy();
    const given = this.answer(request);
    if (given) {
      const text = typeof given.body === 'string' ? given.body : JSON.stringify(given.body);
      return response.writeHead(given.status, { 'x-amzn-requestid': 'REQUEST1' }).end(text);
    }
    if (strikes('hang')) return undefined;
    if (strikes('error')) return fail('InternalServerError', 500);
    if (strikes('throttle')) return fail('ProvisionedThroughputExceededException');
    const signedAt = Date.parse(String(headers['x-amz-date']).replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
    const refusal = Math.abs(signedAt - date.getTime()) > 300_000 ? 'InvalidSignatureException' : this.refuse(request);
    if (refusal) return fail(refusal);

    const [table, writes] = operation === 'BatchWriteItem' ? Object.entries<Json[]>(json.RequestItems)[0]! : ['', []];
    const left = writes.filter((_, i) => i > 0 && strikes('unprocessed')).reverse();
    const passed = table
      ? { ...json, RequestItems: { [table]: writes.filter((write) => !left.includes(write)) } }
      : json;
    const forwarded = Object.fromEntries(
      ['authorization', 'content-type', 'x-amz-date', 'x-amz-target'].map((name) => [name, String(headers[name])]),
    );
    const answered = await fetch(this.behind, {
      method: 'POST',
      headers: forwarded,
      body: JSON.stringify(passed).replace(
        /"arn:aws:dynamodb:[^"]*:table\/(?=[^"]*":\[)|(?<="TableName":)"arn:[^"]*:table\//,
        '"',
      ),
    });
    const answer: Json = await answered.json();
    this.written += writes.length - left.length;
    if (left.length > 0) answer.UnprocessedItems = { [table]: left };
    if (answer.Table) this.describe(answer.Table);
    const text = JSON.stringify(answer);
    if (strikes('reset')) return response.destroy();
    if (strikes('truncate'))
      return response.writeHead(200, { 'content-length': text.length + 9 }).write(text, () => response.destroy());
    // An answer that hides its unprocessed items, which only the checksum gives away.
    if (strikes('corrupt')) return response.writeHead(200, { 'x-amz-crc32': '1' }).end('{"UnprocessedItems":{}}');
    const isCompressed = text.length > 4096 && headers['accept-encoding'] === 'gzip';
    if (isCompressed) response.setHeader('content-encoding', 'gzip');
    return response.writeHead(answered.status, { date: date.toUTCString() }).end(isCompressed ? gzipSync(text) : text);
  }
}
