import type { RowWriter } from '../shape/row-writer.js';
import { CsvReader } from './csv/reader.js';
import { JsonReader } from './json/reader.js';
import type { Layout } from './layout.js';

/** Hands the fields of one record to a row writer. */
export interface RecordReader {
  /** False for a record that is no row, such as a repeated header. Throws a RowError for a bad one. */
  read(start: number, end: number): boolean;
}

export function createReader(layout: Layout, rows: RowWriter, bytes: Buffer): RecordReader {
  return layout.kind === 'csv' ? new CsvReader(layout, rows, bytes) : new JsonReader(layout, rows, bytes);
}
