// A loopback HTTP server that does as little as it can, so that the processor is left to the loader.
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';

export type Answer = (operation: string, body: Buffer) => Buffer;

export function responseOf(body: Buffer[], status = 200): Buffer {
  const length = body.reduce((sum, part) => sum + part.length, 0);
  const head = `HTTP/1.1 ${status} OK\r\ncontent-type: application/x-amz-json-1.0\r\ncontent-length: ${length}\r\n\r\n`;
  return Buffer.concat([Buffer.from(head), ...body]);
}

export const response = (json: object, status?: number): Buffer =>
  responseOf([Buffer.from(JSON.stringify(json))], status);

export interface ServerOptions {
  latencyMs?: number;
  tls?: { key: string; cert: string };
}

export async function serve(answer: Answer, { latencyMs, tls }: ServerOptions): Promise<{ url: string; stop(): void }> {
  function accept(socket: Socket) {
    let blocks: Buffer[] = [];
    let missing = 0;
    let operation = '';
    socket.setNoDelay().on('error', () => {});
    socket.on('data', (data) => {
      let block = data;
      if (missing === 0) {
        block = blocks.length > 0 ? Buffer.concat([...blocks.splice(0), data]) : data;
        const headEnd = block.indexOf('\r\n\r\n');
        if (headEnd < 0) return void blocks.push(block);
        const head = block.toString('latin1', 0, headEnd);
        operation = /20120810\.(\w+)/.exec(head)?.[1] ?? '';
        missing = Number(/content-length: *(\d+)/i.exec(head)?.[1]);
        block = block.subarray(headEnd + 4);
      }
      if (block.length > 0) blocks.push(block);
      missing -= block.length;
      if (missing > 0) return;
      const reply = answer(operation, blocks.length === 1 ? blocks[0]! : Buffer.concat(blocks));
      blocks = [];
      if (latencyMs) setTimeout(() => socket.write(reply), latencyMs);
      else socket.write(reply);
    });
  }
  const server = tls ? createTlsServer(tls, accept) : createServer(accept);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close(),
  };
}
