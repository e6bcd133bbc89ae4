// From the pages of a group to lines of DynamoDB JSON.
import { isUtf8 } from 'node:buffer';
import { ValueWriter } from '../../../encode/item/value-writer.js';
import { ColumnCursor } from './column-cursor.js';
import type { ParquetGroup } from './open.js';
import { loadCodec } from './page.js';
import { rangeWriter, rowWriter } from './row-writer.js';
import { unreadable } from './schema.js';

const BLOCK_BYTES = 512 * 1024;

/**
 * In a line that is not valid UTF-8, each byte above ASCII becomes the escape of a lone surrogate: 0xE9 is \udce9.
 * The item writer rejects that row alone, and the rejected text still shows the bytes.
 */
function markInvalidText(block: Buffer): Buffer {
  const mark = (line: string) =>
    isUtf8(Buffer.from(line, 'latin1'))
      ? line
      : line.replace(/[\x80-\xff]/g, (byte) => `\\udc${byte.charCodeAt(0).toString(16)}`);
  return Buffer.from(block.toString('latin1').split('\n').map(mark).join('\n'), 'latin1');
}

/** One line a row, in blocks of valid UTF-8 that end with a line and own their memory. Each is made when it is asked for. */
export async function* decodeBlocks(group: ParquetGroup): AsyncIterable<Uint8Array> {
  const { file, firstRow, rows, schema, rangeIndex, columns } = group;
  for (const { dictionary, pages } of columns) {
    for (const page of [dictionary, ...pages]) if (page) await loadCodec(page.codec);
  }
  try {
    const cursors = schema.leaves.map((leaf, index) => new ColumnCursor(leaf, columns[index]!));
    const writeRow = rowWriter(schema.fields, cursors, rangeIndex && rangeWriter(rangeIndex, firstRow));
    const writer = new ValueWriter();
    const { out } = writer;
    for (let row = 0; row < rows; out.clear()) {
      for (; row < rows && out.end < BLOCK_BYTES; row++) writeRow(writer);
      const block = out.written;
      yield new Uint8Array(isUtf8(block) ? block : markInvalidText(block));
    }
  } catch (error) {
    throw unreadable(file, error);
  }
}

/** All of a group's blocks at once, as a worker returns them. */
export async function decodeGroup(group: ParquetGroup): Promise<Uint8Array[]> {
  const blocks: Uint8Array[] = [];
  for await (const block of decodeBlocks(group)) blocks.push(block);
  return blocks;
}
