// Kept-alive sockets to one origin, each with one request at a time. A general HTTP client spends more on a request
// than encoding its 25 items takes; this one only ever posts a buffer and reads a whole answer.
import { connect, isIP, type Socket } from 'node:net';
import { HTTPParser } from 'http-parser-js';
import { loadTls, trustOnly } from '../dynamodb/network.js';
import type { Endpoint } from './endpoint.js';
import type { Http, Listener } from './http.js';

/** Time is counted in ticks, so that a worker that was busy for long does not take its own delay for the service's. */
const TICK_MS = 250;
/** Shorter than servers and load balancers keep an idle connection. */
const IDLE_TICKS = 16;

class Connection {
  /** Until the request times out or, with none, until the socket is closed as idle. */
  ticksLeft = IDLE_TICKS;
  #listener: Listener | undefined;
  #head = { statusCode: 0, headers: [] as string[], shouldKeepAlive: false };
  #blocks: Buffer[] = [];

  constructor(
    readonly socket: Socket,
    private readonly onIdle: (connection: Connection) => void,
  ) {
    const parser = new HTTPParser(HTTPParser.RESPONSE);
    parser[HTTPParser.kOnHeadersComplete] = (head) => {
      this.#head = head;
    };
    parser[HTTPParser.kOnBody] = (block) => void this.#blocks.push(block);
    parser[HTTPParser.kOnMessageComplete] = () => this.#complete();
    socket.setNoDelay();
    socket.on('data', (bytes) => {
      // Bytes that nobody asked for must never pass for the answer to the next request.
      const fault = this.#listener ? parser.execute(bytes) : new Error('unexpected data');
      if (fault instanceof Error) this.close(fault);
    });
    socket.on('end', () => {
      parser.finish();
      this.close(new Error('the other side closed the connection'));
    });
    socket.on('error', (error) => this.close(error));
  }

  send(head: string, body: Buffer, ticks: number, listener: Listener): void {
    const { socket } = this;
    this.#listener = listener;
    this.ticksLeft = ticks;
    socket.cork();
    socket.write(head, 'latin1');
    socket.write(body);
    socket.uncork();
  }

  #complete(): void {
    const { statusCode, headers, shouldKeepAlive } = this.#head;
    const listener = this.#listener;
    if (statusCode < 200) return;
    const body = this.#blocks.length === 1 ? this.#blocks[0]! : Buffer.concat(this.#blocks);
    this.#blocks = [];
    this.#listener = undefined;
    this.ticksLeft = IDLE_TICKS;
    // An answer can come before the whole request is out, as a refusal of its size does.
    if (listener && shouldKeepAlive && this.socket.writableLength === 0) this.onIdle(this);
    else this.socket.destroy();
    listener?.answered(statusCode, headers, body);
  }

  close(cause: Error): void {
    const listener = this.#listener;
    this.#listener = undefined;
    this.socket.destroy();
    listener?.failed(cause);
  }
}

function dialer({ origin, network: { ca } }: Endpoint): () => Socket {
  const { protocol, hostname, port } = new URL(origin);
  const host = hostname.replace(/^\[|\]$/g, '');
  if (protocol === 'http:') return () => connect({ host, port: Number(port || 80) });
  const secureContext = trustOnly(ca);
  return () =>
    loadTls().connect({ host, port: Number(port || 443), servername: isIP(host) ? undefined : host, secureContext });
}

export class Connections implements Http {
  readonly #all = new Set<Connection>();
  /** The last used on top, so that spare ones fall idle and close. */
  #idle: Connection[] = [];
  readonly #dial: () => Socket;
  readonly #requestLine: string;

  constructor(endpoint: Endpoint) {
    this.#dial = dialer(endpoint);
    this.#requestLine = `POST ${endpoint.path} HTTP/1.1\r\n`;
    setInterval(() => this.#tick(), TICK_MS).unref();
  }

  post(headers: string[], body: Buffer, timeoutMs: number, listener: Listener): void {
    let head = this.#requestLine;
    for (let i = 0; i < headers.length; i += 2) head += `${headers[i]}: ${headers[i + 1]}\r\n`;
    this.#take().send(`${head}content-length: ${body.length}\r\n\r\n`, body, Math.ceil(timeoutMs / TICK_MS), listener);
  }

  #take(): Connection {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) if (!idle.socket.destroyed) return idle;
    const connection = new Connection(this.#dial(), (idle) => this.#idle.push(idle));
    this.#all.add(connection);
    return connection;
  }

  #tick(): void {
    for (const connection of this.#all) {
      if (connection.ticksLeft-- === 0)
        connection.close(Object.assign(new Error('the request timed out'), { name: 'Timeout' }));
      if (connection.socket.destroyed) this.#all.delete(connection);
    }
    this.#idle = this.#idle.filter(({ socket }) => !socket.destroyed);
  }
}
