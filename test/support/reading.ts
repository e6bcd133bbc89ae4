// Reads bytes as a load would, in this thread: detection, chunker and encoder.
import { onTestFinished } from 'vitest';
import { COMMANDS } from '../../src/commands/registry.js';
import { readingOf, shapingOf } from '../../src/commands/shared/shaping.js';
import { Encoder } from '../../src/encode/encoder.js';
import { END, START, strideOf } from '../../src/encode/item/row-index.js';
import type { WireItem } from '../../src/encode/item/unmarshal.js';
import type { CheckOptions } from '../../src/index.js';
import { positionOf } from '../../src/input/chunker.js';
import { decode } from '../../src/input/formats/registry.js';
import { Input } from '../../src/input/input.js';
import { parseSettings } from '../../src/options/settings.js';
import { parseTableSpec, plannedTable } from '../../src/table/table-spec.js';
import { Scratch } from '../../src/util/files/scratch.js';

export interface ReadOptions extends CheckOptions {
  name?: string;
  blockBytes?: number;
  /** Profiling looks at every value, so it takes no shortcut. */
  profiles?: boolean;
}

export async function read(
  content: string | Uint8Array,
  { name = 'in', blockBytes = 1 << 16, profiles, ...options }: ReadOptions = {},
) {
  const bytes = Buffer.from(content);
  const settings = parseSettings(COMMANDS.check, { key: 'id:S', input: name, ...options });
  const schema = plannedTable('t', parseTableSpec(settings));
  const shaping = shapingOf(settings, schema);
  const blocks = (start?: number, end?: number) => inBlocks(bytes.subarray(start, end), blockBytes);
  const scratch = new Scratch();
  onTestFinished(() => scratch.remove());
  const notices: string[] = [];
  const context = { reading: readingOf(settings, schema, shaping), scratch, decode };
  const input = new Input([{ name, size: bytes.length, version: name, read: blocks }], context, (notice) =>
    notices.push(notice),
  );
  const encoder = new Encoder({ schema, shaping, fingerprints: true, profiles });
  const items: WireItem[] = [];
  const indexes: Int32Array[] = [];
  const rejects: { line: number; code: string; reason: string }[] = [];
  for await (const chunk of input.chunks()) {
    const { index, wire, notes } = await encoder.encode(chunk);
    for (let at = 0; at < index.length; at += strideOf(schema)) {
      items.push(JSON.parse(wire.toString('utf8', index[at + START], index[at + END])));
      indexes.push(index.slice(at, at + strideOf(schema)));
    }
    rejects.push(
      ...notes.rejects.map(({ record, code, reason }) => ({ line: positionOf(chunk, record).line, code, reason })),
    );
  }
  return { items, indexes, rejects, notices };
}

export async function* inBlocks(bytes: Buffer, size: number): AsyncIterable<Buffer> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
