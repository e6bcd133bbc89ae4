// The files of rejects: a list with a line for each, and beside it the rows as they came, a file for each header.
import { basename, dirname } from 'node:path';
import { standaloneRecord } from '../input/hive.js';
import type { Layout } from '../input/layout.js';
import type { RejectedRow } from '../summary.js';
import { OPEN_BRACKET } from '../util/bytes.js';
import type { Files } from '../util/files/files.js';
import { within } from '../util/files/location.js';
import type { OutputKind } from '../util/files/outputs.js';

/** A file, or only its first `bytes`. */
export interface FileStart {
  path: string;
  bytes: number;
}

const LIST_START = /^\{"source":"[^\n]*?","line":\d+,"code":"[\w-]+","reason":"/;
const ROWS_ENDING = /^\.rows(-\d+)?\.(csv|ndjson)$/;
/** Comparing takes both files into memory. Nobody fixes more rows than this by hand. */
const MOST_COMPARED_BYTES = 32 << 20;

const stemOf = (list: string) => list.replace(/\.(nd)?jsonl?$/i, '');

/** A rejected record as the user is shown it. An object that could not be marshalled travels as `[code, reason, text]`. */
export function rejectedText(layout: Layout, record: Buffer): Buffer {
  const isMadeHere = layout.kind === 'json' && layout.values === 'marshalled' && layout.wrapper.length === 0;
  const text = isMadeHere && record[0] === OPEN_BRACKET ? JSON.parse(record.toString())[2] : undefined;
  return text === undefined ? standaloneRecord(layout, record) : Buffer.from(text);
}

export const listLine = (row: RejectedRow, command: string, text: string): string =>
  `${JSON.stringify({ ...row, command, text })}\n`;

/** `number` is from 1. */
export const rowsFileName = (list: string, number: number, extension: 'csv' | 'ndjson'): string =>
  `${stemOf(list)}.rows${number > 1 ? `-${number}` : ''}.${extension}`;

/** The files that are named like the rows files of a list, whoever wrote them. */
async function filesBeside(files: Files, list: string): Promise<string[]> {
  const [folder, stem] = [dirname(list), basename(stemOf(list))];
  const names = await files.list(folder, `${stem}.rows`);
  return names.filter((name) => ROWS_ENDING.test(name.slice(stem.length))).map((name) => within(folder, name));
}

/** The rows that a list holds, last first. */
function textsIn(list: string): string[] {
  // The last piece is empty, or a line that was cut short.
  const lines = list.split('\n').slice(0, -1).reverse();
  return lines.flatMap((line) => {
    try {
      return [`${JSON.parse(line).text}\n`];
    } catch {
      return [];
    }
  });
}

/** Whether a rows file holds only a header and rows of the list. If not, it is the user's, or the user has fixed it. */
export async function isUnedited(files: Files, rowsFile: FileStart, list: FileStart): Promise<boolean> {
  if (rowsFile.bytes > MOST_COMPARED_BYTES || list.bytes > MOST_COMPARED_BYTES) {
    // The list quotes every row, so it is the longer of the two.
    return list.bytes > MOST_COMPARED_BYTES && rowsFile.bytes < list.bytes;
  }
  if (list.bytes === 0) return false;
  const rows = (await files.readStart(rowsFile.path, rowsFile.bytes)).toString().replace(/^\ufeff/, '');
  let end = rows.length;
  for (const text of textsIn((await files.readStart(list.path, list.bytes)).toString())) {
    const start = end - text.length;
    if (rows.endsWith(text, end) && (start === 0 || rows[start - 1] === '\n')) end = start;
  }
  const isAtMostOneRecord = /^([^\n]*\n)?$/.test(rows.slice(0, end).replace(/"[^"]*"/g, ''));
  return end < rows.length && (rowsFile.path.endsWith('.csv') ? isAtMostOneRecord : end === 0);
}

/** Sorts the files beside a list into those that were written with it, and the others. */
export async function sortFilesBeside(files: Files, list: string): Promise<{ own: string[]; others: string[] }> {
  const whole = async (path: string) => ({ path, bytes: (await files.info(path))?.size ?? 0 });
  const sorted = { own: [] as string[], others: [] as string[] };
  for (const path of await filesBeside(files, list)) {
    const rowsFile = await whole(path);
    const isOwn = rowsFile.bytes > 0 && (await isUnedited(files, rowsFile, await whole(list)));
    sorted[isOwn ? 'own' : 'others'].push(path);
  }
  return sorted;
}

export const REJECTS: OutputKind = {
  flag: '--rejects',
  contents: 'a list of rejects',
  writerOf(start, command) {
    if (!LIST_START.test(start)) return undefined;
    const named = /^[^\n]*?","command":"(\w+)","text":/.exec(start)?.[1];
    if (named) return named;
    // Lists from earlier versions name no command, but some codes can only come from some commands.
    if (/"code":"(missing|different)"/.test(start)) return 'verify';
    const isFromWriting = start.includes('"code":"service"') && command !== 'sync';
    return isFromWriting || command === 'verify' ? 'load' : command;
  },
  async move({ files }, from, to) {
    const [moving, there] = [await sortFilesBeside(files, from), await sortFilesBeside(files, to)];
    for (const path of there.own) await files.remove(path);
    for (const path of moving.own) {
      const target = stemOf(to) + path.slice(stemOf(from).length);
      if (!there.others.includes(target)) await files.move(path, target);
    }
    await files.move(from, to);
  },
};
