import { CLOSE_BRACE, CR, isSpace, LF } from '../util/bytes.js';

/** A record is three words: its start and end among a chunk's bytes, and the line breaks before it there. */
export const RECORD_WORDS = 3;

export const MAX_RECORD_BYTES = 16 << 20;

/** Where a splitter found records in the bytes that it was given. */
export class Boundaries {
  words = new Int32Array(RECORD_WORDS * 512);
  count = 0;
  /** Bytes and line breaks that the splitter is done with; the rest comes again with more behind it. */
  consumed = 0;
  lines = 0;

  add(start: number, end: number): void {
    const at = this.count++ * RECORD_WORDS;
    if (at === this.words.length) {
      const larger = new Int32Array(at * 4);
      larger.set(this.words);
      this.words = larger;
    }
    this.words[at] = start;
    this.words[at + 1] = end;
    this.words[at + 2] = this.lines;
  }
}

/** Damage after which no record boundary can be trusted. */
export class BrokenInput extends Error {
  constructor(
    message: string,
    /** Line breaks before it in the bytes being split. */
    readonly lines: number,
  ) {
    super(message);
  }
}

/** The one definition of a record boundary for its format. */
export interface Splitter {
  /** `bytes` begins where the last call stopped consuming. */
  split(bytes: Buffer, isLast: boolean): Boundaries;
  /** The likely cause when a record never ends. */
  readonly runaway: string;
  /** Once all is split: why rows are known to be missing, in words that follow the source's name. */
  readonly missingRows?: string;
}

/** Hands the fields of one record to a row writer. */
export interface RecordReader {
  /** Comes before the records of each chunk. */
  open(bytes: Buffer): void;
  /** False for a record that is no row, such as a repeated header. Throws a RowError for a bad one. */
  read(start: number, end: number): boolean;
}

export function withoutTrailingCr(bytes: Buffer, start: number, end: number): number {
  let trimmed = end;
  while (trimmed > start && bytes[trimmed - 1] === CR) trimmed--;
  return trimmed;
}

/** The end of a record cannot be told until more bytes have come. */
export const INCOMPLETE = -1;

/** Where the last line of the record at `start` ends, or `INCOMPLETE`. */
type EndOfRecord = (bytes: Buffer, start: number, isLast: boolean) => number;

/** Cuts JSON into one record a line. If a line does not end with a brace, `endOfRecord` may join others to it. */
export function splitLines(bytes: Buffer, isLast: boolean, endOfRecord?: EndOfRecord): Boundaries {
  const records = new Boundaries();
  for (let start = 0; start < bytes.length; records.lines++) {
    const lineBreak = bytes.indexOf(LF, start);
    if (lineBreak < 0 && !isLast) break;
    let end = lineBreak < 0 ? bytes.length : lineBreak;
    let last = end - 1;
    while (last >= start && isSpace(bytes[last]!)) last--;
    if (last >= start) {
      const mayGoOn = bytes[last] !== CLOSE_BRACE && endOfRecord !== undefined;
      if (mayGoOn) end = endOfRecord(bytes, start, isLast);
      if (end === INCOMPLETE) break;
      records.add(start, withoutTrailingCr(bytes, start, end));
      if (mayGoOn) records.lines += lineBreaksIn(bytes.subarray(start, end));
    }
    start = records.consumed = Math.min(end + 1, bytes.length);
  }
  return records;
}

export function lineBreaksIn(bytes: Buffer): number {
  let breaks = 0;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) breaks++;
  return breaks;
}

/** Never joins lines. */
export const lineSplitter: Splitter = { runaway: 'this line does not end', split: splitLines };
