// The library's objects, as lines of DynamoDB JSON that the one pipeline reads.
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { inspect } from 'node:util';
import { marshalItem } from '../../encode/item/marshal.js';
import { RowError } from '../../encode/item/row-error.js';
import { DdbloadError, messageOf } from '../../errors.js';
import { ByteWriter, LF } from '../../util/bytes.js';

const BLOCK_BYTES = 250_000;
/** How long rows from a slow producer wait for company. */
const FLUSH_MS = 50;

/** An object that cannot be marshalled becomes its reject, and keeps its place among the rows. */
function writeLine(lines: ByteWriter, row: unknown): void {
  try {
    marshalItem(lines, row);
  } catch (error) {
    if (!(error instanceof RowError)) throw error;
    const shown = inspect(row, { depth: 8 }).replace(/\n */g, ' ');
    lines.text(JSON.stringify([error.code, error.message, shown]));
  }
  lines.byte(LF);
}

/** Each object is marshalled as it arrives, so a producer may reuse one. */
export async function* objectLines(
  first: unknown,
  rest: Iterator<unknown> | AsyncIterator<unknown>,
): AsyncIterable<Buffer> {
  const out = new PassThrough({ highWaterMark: BLOCK_BYTES });
  const lines = new ByteWriter();
  writeLine(lines, first);
  let failure: unknown;
  const flush = () => {
    if (lines.end > 0) out.write(Buffer.from(lines.written));
    lines.clear();
  };
  const timer = setInterval(flush, FLUSH_MS).unref();

  async function pump() {
    while (!out.destroyed) {
      const next = rest.next();
      const step = 'then' in next ? await next : next;
      if (step.done) return;
      writeLine(lines, step.value);
      if (lines.end >= BLOCK_BYTES) flush();
      if (out.writableNeedDrain) await once(out, 'drain');
    }
  }
  pump()
    .catch((error) => {
      failure = new DdbloadError('input', `The input failed: ${messageOf(error)}`, { cause: error });
    })
    .finally(() => {
      flush();
      out.end();
    });

  try {
    yield* out;
    if (failure) throw failure;
  } finally {
    clearInterval(timer);
  }
}
