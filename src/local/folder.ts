// Opens the embedded database's storage: memory, or a folder that one run at a time may use.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, DdbloadError, messageOf } from '../errors.js';
import { database, type Level } from './dynalite.js';

const FORMAT_VERSION = 1;

async function openLevel(path?: string): Promise<Level> {
  const level = database.create({ path }).db;
  await level.open();
  return level;
}

async function openFolder(dir: string): Promise<Level> {
  const marker = join(dir, 'ddbload-format');
  await mkdir(dir, { recursive: true });
  if (!existsSync(marker)) {
    const draft = `${marker}.${process.pid}`;
    await writeFile(draft, `${FORMAT_VERSION}\n`);
    await rename(draft, marker);
  }
  const version = Number(await readFile(marker, 'utf8'));
  if (version > FORMAT_VERSION) {
    const message = `The folder ${dir} has the newer format ${version}. Upgrade ddbload, or pass another --local-dir.`;
    throw new DdbloadError('state', message);
  }
  if (version !== FORMAT_VERSION) throw new Error('its format marker is damaged');
  // LevelDB holds a lock of the operating system, which a killed process cannot leave behind.
  return openLevel(join(dir, 'data'));
}

export function openStorage(dir?: string): Promise<Level> {
  if (dir === undefined) return openLevel();
  return openFolder(dir).catch((error) => {
    if (error instanceof DdbloadError) throw error;
    const cause = error.cause ?? error;
    const message =
      codeOf(cause) === 'LEVEL_LOCKED'
        ? `The folder ${dir} is in use by another run. Wait for it to end, or pass another --local-dir.`
        : `Cannot use the folder ${dir} (${messageOf(cause)}). Pass another --local-dir.`;
    throw new DdbloadError('state', message, { cause });
  });
}
