// Writes rows in each format.
import { createWriteStream, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { parquetWriteFile } from 'hyparquet-writer';
import { type Row, type Shape, toItem } from './rows.js';

export interface Data {
  /** Its ending picks the format: csv, quoted.csv, ndjson, json, items.ndjson or parquet, and then optionally gz. */
  file: string;
  shape: Shape;
  rows: number;
  /** Makes `file` a folder of files with this many rows each. */
  rowsPerFile?: number;
}

const BLOCK_ROWS = 500;

function csvLine(cells: unknown[], quotesAll: boolean): string {
  return `${cells
    .map(String)
    .map((cell) => (quotesAll || /[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell))
    .join()}\n`;
}

function* textOf(file: string, shape: Shape, first: number, end: number): Iterable<string> {
  const quotesAll = file.includes('quoted.');
  const isCsv = file.includes('.csv');
  const isArray = file.endsWith('.json');
  const line = (row: Row, i: number) => {
    if (isCsv) return csvLine(Object.values(row), quotesAll);
    const json = JSON.stringify(file.includes('items.') ? { Item: toItem(row) } : row);
    return isArray ? `${i === first ? '[' : ','}${json}${i === end - 1 ? ']' : ''}` : `${json}\n`;
  };
  if (isCsv) yield csvLine(Object.keys(shape(0)), quotesAll);
  for (let from = first; from < end; from += BLOCK_ROWS) {
    yield Array.from({ length: Math.min(BLOCK_ROWS, end - from) }, (_, i) => line(shape(from + i), from + i)).join('');
  }
}

/** Returns the path. */
export async function generate(dir: string, { file, shape, rows, rowsPerFile }: Data): Promise<string> {
  const path = join(dir, `${rows}-${file}`);
  if (existsSync(path)) return path;
  if (rowsPerFile) {
    mkdirSync(path);
    for (let first = 0; first < rows; first += rowsPerFile) {
      await pipeline(
        textOf(file, shape, first, Math.min(rows, first + rowsPerFile)),
        createWriteStream(join(path, `${first}-${file}`)),
      );
    }
  } else if (file.endsWith('.parquet')) {
    const all = Array.from({ length: rows }, (_, i) => shape(i));
    const columnData = Object.keys(all[0]!).map((name) => ({ name, data: all.map((row) => row[name]) }));
    parquetWriteFile({ filename: path, columnData, rowGroupSize: 100_000 });
  } else if (file.endsWith('.gz')) await pipeline(textOf(file, shape, 0, rows), createGzip(), createWriteStream(path));
  else await pipeline(textOf(file, shape, 0, rows), createWriteStream(path));
  return path;
}
