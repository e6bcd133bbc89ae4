// Finds the files that a local path or glob names.
import {
  accessSync,
  constants,
  createReadStream,
  openSync,
  readdirSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { Socket } from 'node:net';
import { basename, sep } from 'node:path';
import type { Readable } from 'node:stream';
import { isatty, ReadStream } from 'node:tty';
import { codeOf, DdbloadError } from '../../errors.js';
import commonJs from '../../util/commonjs.cjs';
import type { ByteSource } from '../source.js';
import { fileSource } from './file.js';
import { isData, type Listing } from './listing.js';
import { cannotRead, type Defer, pipeSource } from './stream.js';

function reading<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** Adds a file, or all that is below a folder. `visited` holds real paths, so that links cannot lead in circles. */
function collect(path: string, listing: Listing, visited: Set<string>): void {
  reading(path, () => {
    const stats = statSync(path);
    if (stats.isFile()) listing.files.push(fileSource(path, stats));
    // A pipe or socket that nobody named would make the run wait for ever.
    else if (!stats.isDirectory()) listing.skipped.push(path);
    else {
      const realPath = realpathSync.native(path);
      if (visited.has(realPath)) return;
      visited.add(realPath);
      const folder = path.endsWith('/') || path.endsWith(sep) ? path : `${path}/`;
      const children = readdirSync(path).map((name) => folder + name);
      collectData(children, listing, visited);
    }
  });
}

function collectData(paths: string[], listing: Listing, visited: Set<string>): void {
  for (const path of paths) {
    if (isData(basename(path))) collect(path, listing, visited);
    else listing.skipped.push(path);
  }
}

async function matchesOf(input: string): Promise<string[]> {
  if (/^https?:\/\//i.test(input)) {
    const remedy = 'Download the file first, or name an object on S3 as s3://BUCKET/KEY';
    throw new DdbloadError('input', `ddbload does not read web addresses. ${remedy}.`);
  }
  const { glob, isDynamicPattern } = commonJs.tinyglobby();
  const pattern = input.replaceAll(sep, '/');
  if (!isDynamicPattern(pattern)) throw new DdbloadError('input', `There is no file ${input}. Check the path.`);
  const matches = await glob(pattern, { expandDirectories: false, absolute: /^(\/|\w:)/.test(pattern) });
  if (matches.length === 0) throw new DdbloadError('input', `No file matches ${input}. Check the path or pattern.`);
  return matches;
}

function statIfPresent(path: string) {
  try {
    return statSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw cannotRead(path, error);
  }
}

/**
 * A pipe or a terminal is opened without blocking, and read through the event loop. An open or a read in the thread
 * pool cannot be cancelled, so a silent writer would keep the process from ending.
 */
function openPipeOrDevice(path: string, stats: Stats): Readable {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  if (stats.isFIFO()) return new Socket({ fd, readable: true, writable: false });
  return isatty(fd) ? new ReadStream(fd) : createReadStream(path, { fd });
}

/** A path that exists is never read as a glob. */
export async function findLocal(input: string, defer: Defer): Promise<ByteSource | Listing> {
  const stats = statIfPresent(input);
  if (stats?.isFile()) return reading(input, () => fileSource(input, stats));
  if (stats && !stats.isDirectory()) {
    reading(input, () => accessSync(input, constants.R_OK));
    return pipeSource(input, () => openPipeOrDevice(input, stats), defer);
  }
  const listing: Listing = { files: [], skipped: [] };
  if (stats) collect(input, listing, new Set());
  else collectData(await matchesOf(input), listing, new Set());
  return listing;
}
