// Where an export goes. Neither place lets an unfinished export pass for a finished one.
import { constants, gunzipSync } from 'node:zlib';
import { DdbloadError, messageOf } from '../../errors.js';
import type { Run } from '../../pipeline/run.js';
import type { Table } from '../../table/table.js';
import type { DraftFile } from '../../util/files/storage.js';
import type { ExportFormat } from './formats.js';

type Destination = Pick<DraftFile, 'write' | 'finish'>;

export const isGzipName = (location: string): boolean => /\.gz$/i.test(location);

/** Without its last line break and the byte before it, a line of JSON is broken. */
const HELD_BYTES = 2;
const START_BYTES = 1 << 16;

/** A stream cannot be taken back, so its last bytes wait until more follow or the export has finished. */
function standardOutput(signal: AbortSignal): Destination {
  // The failure reaches the callback too. Unheard, the event would end the process.
  process.stdout.on('error', () => {});
  const send = (bytes: Uint8Array) =>
    new Promise<void>((resolve, reject) => {
      process.stdout.write(bytes, (error) => (error ? reject(error) : resolve()));
    }).catch((error) => {
      // The command line has by now stopped the run if the pipe is closed.
      signal.throwIfAborted();
      throw new DdbloadError('state', `Standard output took only part of the export: ${messageOf(error)}.`);
    });
  let held = Buffer.alloc(0);
  return {
    write(bytes) {
      const all = Buffer.concat([held, bytes]);
      held = all.subarray(-HELD_BYTES);
      return send(all.subarray(0, -HELD_BYTES));
    },
    finish: () => send(held),
  };
}

/** Only DynamoDB JSON shows what it is. A CSV or NDJSON file could be the user's own data. */
async function holdsAnExportOf({ files }: Run, location: string, { key }: Table): Promise<boolean> {
  const stored = await files.readStart(location, START_BYTES);
  try {
    const start = String(isGzipName(location) ? gunzipSync(stored, { finishFlush: constants.Z_SYNC_FLUSH }) : stored);
    return (
      start === '' || (start.startsWith('{"Item":') && key.every(({ name }) => start.includes(JSON.stringify(name))))
    );
  } catch {
    return false;
  }
}

export async function openDestination(run: Run, table: Table, format: ExportFormat): Promise<Destination> {
  const out = run.settings.out!;
  if (out === '-') return standardOutput(run.signal);
  const refuse = (message: string) => new DdbloadError('usage', message);
  const found = await run.files.info(out);
  if (found?.kind === 'folder' || out.endsWith('/')) throw refuse(`--out names the folder ${out}. Name a file in it.`);
  if (found?.kind === 'device')
    throw refuse(`--out names ${out}, which is not a regular file. Pass --out - and redirect that.`);
  if (/\.(zst|zip|bz2|xz)$/i.test(out)) throw refuse(`export compresses only with gzip. End ${out} in .gz instead.`);
  if (/\.(parquet|xlsx?)$/i.test(out))
    throw refuse(`export writes only JSON and CSV, so ${out} would not hold what its name says. Choose another name.`);
  if (found?.size && !(format === 'dynamodb-json' && (await holdsAnExportOf(run, out, table)))) {
    const rule = 'and export overwrites only an earlier export in DynamoDB JSON';
    throw refuse(`--out names ${out}, which exists, ${rule}. Choose another name, or remove it.`);
  }
  const draft = await run.files.openDraft(out);
  run.defer(() => draft.discard());
  return draft;
}
