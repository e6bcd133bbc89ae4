// Local files and pipes. Only the reads are asynchronous: a trip through the thread pool costs more than an open,
// a stat or a close, which adds up over thousands of small files.
import { accessSync, closeSync, constants, fstatSync, open, openSync, read, realpathSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { DdbloadError } from '../../errors.js';
import type { Source } from '../source.js';
import { cannotRead, streamSource } from './stream.js';

const BLOCK_BYTES = 256 * 1024;
/** Fresh blocks at full speed keep the garbage collector busy; one that is used again can be larger too. */
const REUSED_BLOCK_BYTES = 2048 * 1024;
const PIPE_BLOCK_BYTES = 64 * 1024;

const openAsync = promisify(open);
const readAsync = promisify(read);

/** Reads only on demand, unlike a stream, so that stopping early leaves no read waiting on a silent writer. */
async function* readPipe(path: string): AsyncGenerator<Uint8Array> {
  const descriptor = await openAsync(path, 'r');
  try {
    for (;;) {
      const block = Buffer.allocUnsafeSlow(PIPE_BLOCK_BYTES);
      const { bytesRead } = await readAsync(descriptor, block, 0, block.length, null);
      if (bytesRead === 0) return;
      yield block.subarray(0, bytesRead);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Throws the system's error if the file is not readable. */
export function fileSource(name: string, stats: Stats): Source {
  accessSync(name, constants.R_OK);
  if (!stats.isFile()) return streamSource(name, readPipe(name));
  const path = realpathSync.native(name);
  const { size, mtimeMs } = stats;
  const changed = () =>
    new DdbloadError('input', `${name} changed during the run. Run again once it is completely written.`);
  function checkUnchanged(descriptor: number) {
    const now = fstatSync(descriptor);
    if (now.size !== size || now.mtimeMs !== mtimeMs) throw changed();
  }
  return {
    name,
    size,
    version: `${path} ${size} ${mtimeMs}`,
    async *read(start = 0, end = size, mayReuse = false) {
      let descriptor: number | undefined;
      try {
        descriptor = openSync(path, 'r');
        checkUnchanged(descriptor);
        const stop = Math.min(end, size);
        const reused = mayReuse ? Buffer.allocUnsafeSlow(Math.min(REUSED_BLOCK_BYTES, size)) : undefined;
        for (let position = start; position < stop; ) {
          const block =
            reused?.subarray(0, stop - position) ?? Buffer.allocUnsafeSlow(Math.min(BLOCK_BYTES, stop - position));
          const { bytesRead } = await readAsync(descriptor, block, 0, block.length, position);
          checkUnchanged(descriptor);
          if (bytesRead === 0) throw changed();
          position += bytesRead;
          yield block.subarray(0, bytesRead);
        }
      } catch (error) {
        throw cannotRead(name, error);
      } finally {
        if (descriptor !== undefined) closeSync(descriptor);
      }
    },
  };
}
