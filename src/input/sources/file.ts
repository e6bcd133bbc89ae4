// Local files. Only the reads are asynchronous: a trip through the thread pool costs more than an open, a stat or a
// close, which adds up over thousands of small files.
import { accessSync, closeSync, constants, fstatSync, openSync, read, realpathSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { DdbloadError } from '../../errors.js';
import type { ByteSource } from '../source.js';
import { cannotRead } from './stream.js';

const BLOCK_BYTES = 256 * 1024;
/** Fresh blocks at full speed keep the garbage collector busy; one that is used again can be larger too. */
const REUSED_BLOCK_BYTES = 2048 * 1024;

const readAsync = promisify(read);

/** Reads a range of an open file, which must keep the size and time that `stats` gives. */
export async function* readOpenFile(
  name: string,
  descriptor: number,
  { size, mtimeMs }: Stats,
  start = 0,
  end = size,
  mayReuse = false,
): AsyncIterable<Uint8Array> {
  const changed = () =>
    new DdbloadError('input', `${name} changed during the run. Run again once it is completely written.`);
  function checkUnchanged() {
    const now = fstatSync(descriptor);
    if (now.size !== size || now.mtimeMs !== mtimeMs) throw changed();
  }
  checkUnchanged();
  const stop = Math.min(end, size);
  const reused = mayReuse ? Buffer.allocUnsafeSlow(Math.min(REUSED_BLOCK_BYTES, size)) : undefined;
  for (let position = start; position < stop; ) {
    const left = stop - position;
    const block = reused?.subarray(0, left) ?? Buffer.allocUnsafeSlow(Math.min(BLOCK_BYTES, left));
    const { bytesRead } = await readAsync(descriptor, block, 0, block.length, position);
    checkUnchanged();
    if (bytesRead === 0) throw changed();
    position += bytesRead;
    yield block.subarray(0, bytesRead);
  }
}

/** For a regular file. Throws the system's error if it is not readable. */
export function fileSource(name: string, stats: Stats): ByteSource {
  accessSync(name, constants.R_OK);
  const path = realpathSync.native(name);
  return {
    name,
    size: stats.size,
    version: `${path} ${stats.size} ${stats.mtimeMs}`,
    // Programs can set a file's time of modification, but not its time of change.
    changeStamp: `${stats.ino} ${stats.ctimeMs}`,
    async *read(...range) {
      let descriptor: number | undefined;
      try {
        descriptor = openSync(path, 'r');
        yield* readOpenFile(name, descriptor, stats, ...range);
      } catch (error) {
        throw cannotRead(name, error);
      } finally {
        if (descriptor !== undefined) closeSync(descriptor);
      }
    },
  };
}
