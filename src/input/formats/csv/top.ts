import type { CsvDialect } from '../../layout.js';
import type { Head } from '../../peek.js';
import { RECORD_WORDS } from '../../records.js';
import { parseRecord } from './parse.js';
import { CsvSplitter } from './splitter.js';

const WIDTH_ROWS = 40;
export const EVIDENCE_ROWS = 200;

export interface Cell {
  text: string;
  isQuoted: boolean;
  /** Line breaks in the head before its row. */
  linesBefore: number;
}

/** At most `most` cells as they are spelled, for use as evidence. Unlike csv-parse, it tells which were quoted. */
function splitCells(record: Buffer, { delimiter, quoting }: CsvDialect, most: number, linesBefore = 0): Cell[] {
  const line = record.toString();
  const cells: Cell[] = [];
  for (let start = 0, end = 0; start <= line.length && cells.length < most; start = end + 1) {
    let afterQuotes = start;
    while (quoting && line[afterQuotes] === '"') afterQuotes = line.indexOf('"', afterQuotes + 1) + 1 || line.length;
    end = line.indexOf(String.fromCharCode(delimiter), afterQuotes);
    if (end < 0) end = line.length;
    const isQuoted = afterQuotes > start && afterQuotes === end;
    const text = isQuoted ? line.slice(start + 1, end - 1).replaceAll('""', '"') : line.slice(start, end);
    cells.push({ text, isQuoted, linesBefore });
  }
  return cells;
}

/** The texts of a record's cells, with one more than `width` if it has too many. */
export function trimmedCells(record: Buffer, dialect: CsvDialect, width: number): string[] {
  return splitCells(record, dialect, width + 1).map(({ text }) => text.trim());
}

/** The top of the file as one dialect reads it. */
export class Top {
  readonly count: number;
  readonly #words: Int32Array;
  readonly #cells: string[][] = [];
  readonly #fields: Cell[][] = [];
  #evidence: string | undefined;

  constructor(
    readonly head: Head,
    readonly dialect: CsvDialect,
    /** The number of columns, once the header is known. */
    private readonly width = 0,
  ) {
    // Never split as the last bytes, since damage further down is for the real pass to report.
    const lines = head.isWhole ? Buffer.concat([head.bytes, Buffer.from('\n\n')]) : head.bytes;
    const records = new CsvSplitter(dialect).split(lines, false);
    this.count = records.count;
    this.#words = records.words;
  }

  startOf = (row: number): number => this.#words[row * RECORD_WORDS]!;
  endOf = (row: number): number => this.#words[row * RECORD_WORDS + 1]!;
  linesBefore = (row: number): number => this.#words[row * RECORD_WORDS + 2]!;
  text = (row: number, lastRow = row): Buffer => this.head.bytes.subarray(this.startOf(row), this.endOf(lastRow));
  filled = (row: number): number => this.cells(row).filter((cell) => cell.trim() !== '').length;

  cells(row: number): string[] {
    const cells = this.#cells[row] ?? parseRecord(this.text(row), this.dialect);
    this.#cells[row] = cells instanceof Error ? [] : cells;
    return this.#cells[row];
  }

  fields(row: number): Cell[] {
    this.#fields[row] ??= splitCells(this.text(row), this.dialect, this.width + 1, this.linesBefore(row));
    return this.#fields[row];
  }

  /** A column's cells in the first rows. Rows with a single value are left out, since they may be notes. */
  column(place: number, most = EVIDENCE_ROWS): Cell[] {
    const isRow = (cells: Cell[]) =>
      this.width === 1 || cells.some(({ text, isQuoted }, i) => i > 0 && (isQuoted || text !== ''));
    return this.rows(0, most)
      .map((row) => this.fields(row))
      .filter((cells) => place < cells.length && isRow(cells))
      .map((cells) => cells[place]!);
  }

  /** The rows that serve as evidence, with a character for each byte. A search spares most files the splitting into cells. */
  get evidence(): string {
    this.#evidence ??= this.count > 0 ? this.text(0, Math.min(this.count, EVIDENCE_ROWS) - 1).toString('latin1') : '';
    return this.#evidence;
  }

  /** The first rows, as a chunk lists its records. */
  records(most: number): Int32Array {
    return this.#words.subarray(0, Math.min(most, this.count) * RECORD_WORDS);
  }

  rows(from: number, most: number): number[] {
    return Array.from({ length: Math.max(0, Math.min(most, this.count - from)) }, (_, i) => from + i);
  }

  /** The number of cells that most rows have. */
  get usualWidth(): number {
    const widths = this.rows(0, WIDTH_ROWS).map((row) => this.cells(row).length);
    return widths.sort((a, b) => a - b)[widths.length >> 1] ?? 0;
  }
}
