// Kept-alive sockets to one origin, each with one request at a time. A general HTTP client spends more on a request
// than encoding its 25 items takes; this one only ever posts a buffer and reads a whole answer.
import { connect, isIP, type OnReadOpts, type Socket } from 'node:net';
import { HTTPParser } from 'http-parser-js';
import { BufferPool } from '../../util/buffer-pool.js';
import { loadTls, trustOnly } from '../network.js';
import type { Endpoint } from './endpoint.js';
import type { Http, Listener } from './http.js';
import { sharedLookup } from './lookup.js';

/** Time is counted in ticks, so that a worker that was busy for long does not take its own delay for the service's. */
const TICK_MS = 250;
/** Shorter than servers and load balancers keep an idle connection. */
const IDLE_TICKS = 16;
/** Hundreds of handshakes at once would overflow a server's backlog, and each would take longer than a request. */
const MOST_CONNECTING = 64;
const READ_BYTES = 1 << 18;
/** An answer that is still arriving earns a tick for this many bytes, so a large page survives a narrow line. */
const BYTES_PER_TICK = 1024;

// The parser counts all of the read that ends one answer towards the next one's header.
HTTPParser.maxHeaderSize = 2 * READ_BYTES;

// A fresh buffer for each request and each read would cost as much as the signature.
const buffers = new BufferPool<Buffer>(Buffer.allocUnsafeSlow);
const incoming = Buffer.allocUnsafeSlow(READ_BYTES);

type Dial = (onread: OnReadOpts, onConnected: () => void) => Socket;

interface Request {
  /** Holds the request's bytes, up to `length`. */
  slab: Buffer;
  length: number;
  timeoutTicks: number;
  listener: Listener;
}

interface ConnectionEvents {
  connected(connection: Connection): void;
  couldNotConnect(cause: Error): void;
  /** It has had its answer, and can take another request. */
  idle(connection: Connection): void;
}

class Connection {
  readonly socket: Socket;
  isConnecting = true;
  readonly #parser = new HTTPParser(HTTPParser.RESPONSE);
  #listener: Listener | undefined;
  /** Holds a request that the system has not yet taken in full. */
  #unsent: Buffer | undefined;
  #head = { statusCode: 0, headers: [] as string[], shouldKeepAlive: false };
  /** The part of the answer's body that came with the last read. The next read, of any connection, overwrites it. */
  #fresh: Buffer | undefined;
  /** Holds the parts before that, up to `#heldBytes`. */
  #held: Buffer | undefined;
  #heldBytes = 0;
  #timeoutTicks = 0;

  constructor(
    dial: Dial,
    /** Until the socket is closed, because connecting or a request has timed out or because it is idle. */
    public ticksLeft: number,
    private readonly events: ConnectionEvents,
  ) {
    const parser = this.#parser;
    parser[HTTPParser.kOnHeadersComplete] = (head) => {
      this.#head = head;
    };
    parser[HTTPParser.kOnBody] = (block) => {
      this.#holdFresh();
      this.#fresh = block;
    };
    parser[HTTPParser.kOnMessageComplete] = () => this.#complete();
    this.socket = dial({ buffer: incoming, callback: (length) => this.#read(length) }, () => this.#connected())
      .setNoDelay()
      .on('end', () => {
        parser.finish();
        this.close(new Error('the other side closed the connection'));
      })
      .on('error', (error) => this.close(error));
  }

  #connected(): void {
    this.isConnecting = false;
    this.ticksLeft = IDLE_TICKS;
    this.events.connected(this);
  }

  send({ slab, length, timeoutTicks, listener }: Request): void {
    this.#listener = listener;
    this.ticksLeft = timeoutTicks;
    this.#timeoutTicks = timeoutTicks;
    listener.writing();
    this.socket.write(slab.subarray(0, length));
    if (this.socket.writableLength === 0) buffers.release(slab);
    else this.#unsent = slab;
  }

  #read(length: number): true {
    this.ticksLeft = Math.min(this.#timeoutTicks, this.ticksLeft + Math.floor(length / BYTES_PER_TICK));
    // Bytes that nobody asked for must never pass for the answer to the next request.
    const fault = this.#listener ? this.#parser.execute(incoming, 0, length) : new Error('unexpected data');
    if (fault instanceof Error) this.close(fault);
    this.#holdFresh();
    return true;
  }

  #holdFresh(): void {
    const fresh = this.#fresh;
    if (!fresh) return;
    const held = this.#held;
    const bytes = this.#heldBytes + fresh.length;
    if (!held || bytes > held.length) {
      this.#held = buffers.take(bytes);
      held?.copy(this.#held, 0, 0, this.#heldBytes);
      if (held) buffers.release(held);
    }
    this.#held!.set(fresh, this.#heldBytes);
    this.#heldBytes = bytes;
    this.#fresh = undefined;
  }

  #complete(): void {
    const { statusCode, headers, shouldKeepAlive } = this.#head;
    const listener = this.#listener;
    if (statusCode < 200) return;
    if (this.#held) this.#holdFresh();
    const held = this.#held;
    const body = held?.subarray(0, this.#heldBytes) ?? this.#fresh ?? Buffer.alloc(0);
    this.#fresh = undefined;
    this.#held = undefined;
    this.#heldBytes = 0;
    this.#listener = undefined;
    this.ticksLeft = IDLE_TICKS;
    // An answer can come before the whole request is out, as a refusal of its size does.
    const isSent = this.socket.writableLength === 0;
    if (isSent && this.#unsent) buffers.release(this.#unsent);
    this.#unsent = undefined;
    if (isSent && listener && shouldKeepAlive) this.events.idle(this);
    else this.socket.destroy();
    listener?.answered(statusCode, headers, body);
    if (held) buffers.release(held);
  }

  close(cause: Error): void {
    const listener = this.#listener;
    this.#listener = undefined;
    this.socket.destroy();
    listener?.failed(cause);
    if (!this.isConnecting) return;
    this.isConnecting = false;
    this.events.couldNotConnect(cause);
  }
}

function dialer({ origin, network: { ca } }: Endpoint): Dial {
  const url = new URL(origin);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isPlain = url.protocol === 'http:';
  const address = { host, port: Number(url.port || (isPlain ? 80 : 443)), lookup: sharedLookup };
  if (isPlain) return (onread, onConnected) => connect({ ...address, onread }, onConnected);
  const options = { ...address, servername: isIP(host) ? undefined : host, secureContext: trustOnly(ca) };
  // Node's types leave out `onread` here, although TLS sockets take it too.
  return (onread, onConnected) => loadTls().connect({ ...options, ...{ onread } }, onConnected);
}

export class Connections implements Http {
  readonly #all = new Set<Connection>();
  /** The last used on top, so that spare ones fall idle and close. */
  #idle: Connection[] = [];
  /** Requests that have no connection yet, oldest first. Each takes whichever is free first, old or new. */
  readonly #waiting: Request[] = [];
  #connecting = 0;
  readonly #dial: Dial;
  readonly #requestLine: string;
  readonly #timer: NodeJS.Timeout;

  readonly #events: ConnectionEvents = {
    connected: (connection) => {
      this.#connecting--;
      this.#events.idle(connection);
      this.#connectMore();
    },
    couldNotConnect: (cause) => {
      this.#connecting--;
      // Failing a request makes the sender slow down. If nothing is connected, the others would fare no better.
      const isReachable = [...this.#all].some(({ isConnecting, socket }) => !isConnecting && !socket.destroyed);
      for (const { slab, listener } of this.#waiting.splice(0, isReachable ? 1 : this.#waiting.length)) {
        buffers.release(slab);
        listener.failed(cause);
      }
      this.#connectMore();
    },
    idle: (connection) => {
      while (this.#waiting[0]?.listener.failIfLate?.()) buffers.release(this.#waiting.shift()!.slab);
      const request = this.#waiting.shift();
      if (request) connection.send(request);
      else this.#idle.push(connection);
    },
  };

  constructor(endpoint: Endpoint) {
    this.#dial = dialer(endpoint);
    this.#requestLine = `POST ${endpoint.path} HTTP/1.1\r\n`;
    this.#timer = setInterval(() => this.#tick(), TICK_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    const cause = new Error('the run has ended');
    for (const { listener } of this.#waiting.splice(0)) listener.failed(cause);
    for (const connection of this.#all) connection.close(cause);
  }

  post(headerLines: string, body: Uint8Array, timeoutMs: number, listener: Listener): void {
    const head = `${this.#requestLine}${headerLines}content-length: ${body.length}\r\n\r\n`;
    const length = head.length + body.length;
    const slab = buffers.take(length);
    slab.set(body, slab.write(head, 'latin1'));
    const request = { slab, length, timeoutTicks: Math.ceil(timeoutMs / TICK_MS), listener };
    const connection = this.#takeIdle();
    if (connection) {
      connection.send(request);
    } else {
      this.#waiting.push(request);
      this.#connectMore();
    }
  }

  #takeIdle(): Connection | undefined {
    let connection = this.#idle.pop();
    while (connection?.socket.destroyed) connection = this.#idle.pop();
    return connection;
  }

  #connectMore(): void {
    while (this.#connecting < Math.min(MOST_CONNECTING, this.#waiting.length)) {
      // Connecting may take as long as the request may, which grows while nothing succeeds.
      this.#all.add(new Connection(this.#dial, this.#waiting[0]!.timeoutTicks, this.#events));
      this.#connecting++;
    }
  }

  #tick(): void {
    for (const connection of this.#all) {
      if (connection.ticksLeft-- === 0) {
        const message = connection.isConnecting ? 'connecting timed out' : 'the request timed out';
        connection.close(Object.assign(new Error(message), { name: 'Timeout' }));
      }
      if (connection.socket.destroyed) this.#all.delete(connection);
    }
    this.#idle = this.#idle.filter(({ socket }) => !socket.destroyed);
  }
}
