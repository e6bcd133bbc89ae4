import { BACKSLASH, bytesBefore, fourOf, matchesOf, QUOTE, SPACE, Span } from '../../item/bytes.js';
import { RowError } from '../../item/row-error.js';
import type { Column, PlainType, RowWriter } from '../../shape/row-writer.js';
import { type ColumnType, interned } from '../../shape/shaping.js';
import { plural, quoted } from '../../text.js';
import type { CsvLayout } from '../layout.js';
import type { RecordReader } from '../record-reader.js';
import { isDumpDelimiter, looksEscaped, NULL_ESCAPE, unescapeCell } from './escapes.js';
import { parseRecord } from './parse.js';

const PLAIN_TYPES: PlainType[] = ['S', 'N', 'BOOL'];
const NULL_CELL = Buffer.from(NULL_ESCAPE);

interface Field {
  column: Column;
  type: ColumnType | undefined;
  /** It has no name, and the user has not said what to do with it. */
  mustBeEmpty: boolean;
  /** Set if a cell can be taken at face value, with no null token or other decimal mark to look out for. */
  plainType: PlainType | undefined;
}

/** The place of the first `byte` from `start`, or `end`. Looks at four bytes a step. */
function find({ bytes, view }: Span, byte: number, start: number, end: number): number {
  const four = fourOf(byte);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const matches = matchesOf(view.getInt32(at, true), four);
    if (matches !== 0) return at + bytesBefore(matches);
  }
  while (at < end && bytes[at] !== byte) at++;
  return at;
}

/** Reads well-formed records straight from their bytes. */
export class CsvReader implements RecordReader {
  readonly #text: Span;
  readonly #fields: Field[];
  readonly #fewestFields: number;
  readonly #nulls: Buffer[];
  /** The header as it comes again in files that were joined, with and without a byte-order mark. */
  readonly #headers: Buffer[];
  readonly #unescapes: boolean;
  readonly #doubtsBackslashes: boolean;
  /** Whether the field that `#fieldEnd` found last needs unescaping. */
  #isEscaped = false;

  constructor(
    private readonly layout: CsvLayout,
    private readonly rows: RowWriter,
    bytes: Buffer,
  ) {
    this.#text = new Span(bytes);
    this.#fields = layout.columns.map(({ name, type, key, unnamed }) => {
      const column = key === undefined ? rows.column(name) : rows.columnAs(name, key);
      const mustBeEmpty = unnamed === true && column.attribute?.name === name;
      const stored = column.type ?? interned(type);
      const isLiteral = !mustBeEmpty && layout.nulls.length === 0 && (stored !== 'N' || layout.numbers.dotIsDecimal);
      const plainType = isLiteral ? PLAIN_TYPES.find((each) => each === (stored ?? 'S')) : undefined;
      return { column, type: stored, mustBeEmpty, plainType };
    });
    this.#fewestFields = layout.columns.findLastIndex(({ unnamed }) => !unnamed) + 1;
    const hasBackslash = bytes.includes(BACKSLASH);
    this.#unescapes = hasBackslash && layout.escapes === 'backslash';
    this.#doubtsBackslashes = hasBackslash && layout.escapes === 'unsettled';
    this.#nulls = [...layout.nulls.map((token) => Buffer.from(token)), ...(this.#unescapes ? [NULL_CELL] : [])];
    const header = layout.header || layout.columns.map(({ name }) => name).join(String.fromCharCode(layout.delimiter));
    this.#headers = layout.columns.length > 1 ? [Buffer.from(header), Buffer.from(`\ufeff${header}`)] : [];
  }

  read(start: number, end: number): boolean {
    const text = this.#text;
    text.start = start;
    text.end = end;
    for (const header of this.#headers) if (text.equals(header)) return false;
    try {
      this.#readFields(start, end);
      return true;
    } catch (error) {
      throw (error instanceof RowError && this.#faultOfShape(start, end)) || error;
    }
  }

  #readFields(start: number, end: number): void {
    const text = this.#text;
    const { bytes } = text;
    const { delimiter, quoting, spaced } = this.layout;
    let count = 0;
    for (let at = start; at <= end; ) {
      if (spaced && count > 0 && at < end && bytes[at] === SPACE) at++;
      const isQuoted = quoting && at < end && bytes[at] === QUOTE;
      const field = this.#fields[count++];
      if (field === undefined) throw this.#ragged('more');
      const first = isQuoted ? at + 1 : at;
      const terminator = isQuoted ? QUOTE : delimiter;
      text.end = end;
      const plainEnd = field.plainType
        ? this.rows.plain(field.column, field.plainType, text, first, terminator, false)
        : -1;
      const last = plainEnd < 0 ? this.#fieldEnd(terminator, first, end) : plainEnd;
      at = isQuoted ? last + 1 : last;
      if (isQuoted && (at > end || (at < end && bytes[at] !== delimiter))) throw badQuotes(at > end);
      if (plainEnd < 0 && last > first) {
        text.start = first;
        text.end = last;
        this.#cell(field, isQuoted);
      }
      at++;
    }
    if (count < this.#fewestFields) throw this.#ragged(count);
  }

  #fieldEnd(terminator: number, start: number, end: number): number {
    const text = this.#text;
    this.#isEscaped = false;
    for (let from = start; ; this.#isEscaped = true) {
      const at = find(text, terminator, from, end);
      const backslash = this.#unescapes ? find(text, BACKSLASH, from, at) : at;
      if (backslash < at) from = Math.min(backslash + 2, end);
      else if (terminator === QUOTE && at + 1 < end && text.bytes[at + 1] === QUOTE) from = at + 2;
      else return at;
    }
  }

  #cell({ column, type, mustBeEmpty }: Field, isQuoted: boolean): void {
    const text = this.#text;
    if (!isQuoted || this.layout.quotedNulls) for (const token of this.#nulls) if (text.equals(token)) return;
    if (mustBeEmpty) {
      const { name } = column;
      throw new RowError('columns', `${name} has a value but no name; pass --rename ${name}=NAME or --drop ${name}`);
    }
    if (this.#doubtsBackslashes && !isQuoted && (column.attribute || column.capture)) this.#refuseIfEscaped(column);
    this.rows.cell(
      column,
      type,
      this.#isEscaped ? unescapeCell(text, isQuoted, this.#unescapes) : text,
      this.layout.numbers,
    );
  }

  #refuseIfEscaped({ name }: Column): void {
    const text = this.#text;
    if (text.equals(NULL_CELL)) {
      throw new RowError(
        'ambiguous',
        `${quoted(name)}: \\N may be a null or text; pass --escape backslash for a database dump, else --null '\\N' or --escape none`,
      );
    }
    if (isDumpDelimiter(this.layout.delimiter) && looksEscaped(text.bytes, text.start, text.end)) {
      throw new RowError(
        'ambiguous',
        `${quoted(name)}: a backslash may be an escape or text; pass --escape backslash or --escape none`,
      );
    }
  }

  #ragged(count: number | 'more'): RowError {
    const found = count === 'more' ? 'more fields' : plural(count, 'field');
    return new RowError('columns', `the row has ${found} for ${plural(this.#fields.length, 'column')}`);
  }

  /** A value that landed in the wrong column is only a symptom, so the record's shape is named first. */
  #faultOfShape(start: number, end: number): RowError | undefined {
    if (this.#unescapes) return undefined;
    const cells = parseRecord(this.#text.bytes.subarray(start, end), this.layout);
    if (cells instanceof Error) return badQuotes(cells.code === 'CSV_QUOTE_NOT_CLOSED');
    return cells.length < this.#fewestFields || cells.length > this.#fields.length
      ? this.#ragged(cells.length)
      : undefined;
  }
}

function badQuotes(isUnclosed: boolean): RowError {
  const cause = isUnclosed ? 'a quote is never closed' : 'text follows a closing quote';
  return new RowError('syntax', `${cause}; double the quotes inside a quoted cell, or see --quotes and --escape`);
}
