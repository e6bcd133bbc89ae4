// Opens the embedded database's storage: memory, or a folder that one run at a time may use.
import { existsSync, statSync } from 'node:fs';
import { chmod, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, DdbloadError, messageOf } from '../errors.js';
import { database, type Level } from './dynalite.js';

const FORMAT_VERSION = 1;
const OWNER_ONLY = 0o700;

async function openLevel(path?: string): Promise<Level> {
  const level = database.create({ path }).db;
  await level.open();
  return level;
}

/** LevelDB makes its files readable by all, so their folder must keep others out, also if an earlier release made it. */
async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: OWNER_ONLY });
  await chmod(path, OWNER_ONLY).catch((error) => {
    // The folder is another user's, who chose to share it.
    if (codeOf(error) !== 'EPERM') throw error;
  });
}

async function openFolder(dir: string, createsFolder: boolean): Promise<Level> {
  const marker = join(dir, 'ddbload-format');
  const data = join(dir, 'data');
  // LevelDB deletes files that are named like its own, such as 2024.log. The marker is always written before the data.
  if (existsSync(data) && !existsSync(marker)) {
    const problem = `${data} exists and is not from ddbload, which would keep its tables there`;
    throw new DdbloadError('usage', `${problem}. Pass a new folder as --local-dir.`);
  }
  // A folder that was never used has no tables, and a run that makes none must not leave files under a mistyped name.
  if (!createsFolder && !statSync(marker, { throwIfNoEntry: false })) return openLevel();
  await mkdir(dir, { recursive: true, mode: OWNER_ONLY });
  if (!existsSync(marker)) {
    const draft = `${marker}.${process.pid}`;
    await writeFile(draft, `${FORMAT_VERSION}\n`, { mode: 0o600 });
    await rename(draft, marker);
  }
  const version = Number(await readFile(marker, 'utf8'));
  if (version > FORMAT_VERSION) {
    const message = `The folder ${dir} has the newer format ${version}. Upgrade ddbload, or pass another --local-dir.`;
    throw new DdbloadError('state', message);
  }
  if (version !== FORMAT_VERSION) throw new Error('its format marker is damaged');
  await makePrivateFolder(data);
  // LevelDB holds a lock of the operating system, which a killed process cannot leave behind.
  return openLevel(data);
}

export function openStorage(dir?: string, createsFolder = true): Promise<Level> {
  if (dir === undefined) return openLevel();
  return openFolder(dir, createsFolder).catch((error) => {
    if (error instanceof DdbloadError) throw error;
    const cause = error.cause ?? error;
    const message =
      codeOf(cause) === 'LEVEL_LOCKED'
        ? `The folder ${dir} is in use by another run. Wait for it to end, or pass another --local-dir.`
        : `Cannot use the folder ${dir} (${messageOf(cause)}). Pass another --local-dir.`;
    throw new DdbloadError('state', message, { cause });
  });
}
