import { isPlainNumber } from '../../../encode/item/number.js';
import { RowError } from '../../../encode/item/row-error.js';
import { Column } from '../../../encode/shape/column.js';
import { PLAIN_NUMBERS } from '../../../encode/shape/number-style.js';
import type { RowWriter } from '../../../encode/shape/row-writer.js';
import { type ColumnType, interned } from '../../../encode/shape/shaping.js';
import { ShortcutWalker } from '../../../encode/shape/shortcut-walker.js';
import { allowsShortcut, Junction, Shortcut } from '../../../encode/shape/shortcuts.js';
import { BACKSLASH, QUOTE, SPACE, Span } from '../../../util/bytes.js';
import { quoted } from '../../../util/text.js';
import type { CsvColumn, CsvLayout } from '../../layout.js';
import type { RecordReader } from '../../records.js';
import { find, isAllBlank, trim, typeOfBare } from './cells.js';
import { CONSOLE_REMEDY, consoleTypeOf, isConsoleOnly, mayHoldQuotedNull, nullInDoubt } from './console.js';
import { NULL_REMEDY, NULL_WORD } from './dumps.js';
import { NULL_ESCAPE, unescapeCell } from './escapes.js';
import { badQuotes, faultOfShape, fewestFieldsOf, ragged, refuseIfEscaped, refuseSwallowedRows } from './faults.js';
import { spellingsOf } from './spellings.js';

const NULL_WORD_CELL = Buffer.from(NULL_WORD);
const CONSOLE_NULL = Buffer.from('null');

interface Field {
  column: Column;
  type: ColumnType | undefined;
  /** It has no name, and the user has not said what to do with it. */
  mustBeEmpty: boolean;
  /** It has no name either, and is left out as long as it holds row numbers. */
  mustBeNumber: boolean;
  padded: boolean;
  consoleNull: CsvColumn['consoleNull'];
  /** Takes an empty string, which a template does not count as a value. */
  withoutCapture: Column;
}

/** Reads well-formed records straight from their bytes. */
export class CsvReader implements RecordReader {
  readonly #fields: Field[];
  /** Before each field, and after the last. */
  readonly #junctions: Junction[];
  readonly #walker: ShortcutWalker;
  readonly #fewestFields: number;
  readonly #nulls: Buffer[];
  /** The header as it comes again in files that were joined, with and without a byte-order mark. */
  readonly #headers: Buffer[];
  #text = Span.of('');
  #unescapes = false;
  #doubtsBackslashes = false;
  #doubtsQuotes = false;
  /** Where the chunk next has the word NULL while that is in doubt, or else the chunk's length. */
  #nextNull = 0;
  /** Whether the chunk may have a "null" that is the console's. */
  #hasConsoleNull = false;
  /** Whether the field that `#fieldEnd` found last needs unescaping. */
  #isEscaped = false;

  constructor(
    private readonly layout: CsvLayout,
    private readonly rows: RowWriter,
  ) {
    const { columns, delimiter, nulls, escapes } = layout;
    this.#fields = columns.map(({ name, type, key, unnamed, rowNumbers, padded = false, consoleNull }) => {
      const named = key === undefined ? rows.column(name) : rows.columnAs(name, key);
      const isNameless = unnamed === true && named.attribute?.name === name;
      const mustBeNumber = isNameless && rowNumbers === true;
      const mustBeEmpty = isNameless && !mustBeNumber;
      const column = mustBeNumber ? rows.columnAs(name, undefined) : named;
      const withoutCapture = new Column(name, column.attribute, column.declared, undefined);
      return {
        column,
        type: column.type ?? interned(type),
        mustBeEmpty,
        mustBeNumber,
        padded,
        consoleNull,
        withoutCapture,
      };
    });
    this.#junctions = Array.from({ length: columns.length + 1 }, (_, place) => new Junction(place));
    // Profiles need to see every value.
    if (!rows.profiles) for (const place of columns.keys()) this.#addShortcuts(place);
    this.#walker = new ShortcutWalker(rows.items, delimiter, delimiter);
    this.#fewestFields = fewestFieldsOf(layout);
    this.#nulls = [...nulls.map((token) => Buffer.from(token)), ...(escapes === 'backslash' ? [NULL_ESCAPE] : [])];
    const header = layout.header || columns.map(({ name }) => name).join(String.fromCharCode(delimiter));
    this.#headers = columns.length > 1 ? [Buffer.from(header), Buffer.from(`\ufeff${header}`)] : [];
  }

  #addShortcuts(place: number): void {
    const { column, type = 'S', mustBeEmpty, mustBeNumber, padded } = this.#fields[place]!;
    if (padded || mustBeNumber || this.layout.dialect === 'console') return;
    for (const spelling of spellingsOf(this.layout, type, place === 0)) {
      if (spelling.type && (mustBeEmpty || !allowsShortcut(column, spelling, type))) continue;
      this.#junctions[place]!.add(new Shortcut(column, spelling, this.#junctions[place + 1]!, false));
    }
  }

  open(bytes: Buffer): void {
    const hasBackslash = bytes.includes(BACKSLASH);
    this.#text = new Span(bytes);
    this.#unescapes = hasBackslash && this.layout.escapes === 'backslash';
    this.#doubtsBackslashes = hasBackslash && this.layout.escapes === 'unsettled';
    this.#doubtsQuotes = this.layout.doubtsQuotes === true && bytes.includes(QUOTE);
    this.#nextNull = this.layout.doubtsNulls ? this.#findNull(0) : bytes.length;
    this.#hasConsoleNull = this.layout.doubtsConsole === true && mayHoldQuotedNull(bytes);
  }

  #findNull(from: number): number {
    const found = this.#text.bytes.indexOf(NULL_WORD_CELL, from);
    return found < 0 ? this.#text.bytes.length : found;
  }

  /** A shortcut would take NULL or "null" for text, so a record that may have one is read field by field. */
  #readWithNull(start: number, end: number): void {
    if (this.#nextNull < end) this.#nextNull = this.#findNull(end);
    this.#readEachField(start, end, false);
  }

  #readEachField(start: number, end: number, onlyShape: boolean): void {
    let count = 0;
    for (let at = start; count === 0 || at < end; ) at = this.#readField(count++, at, end, onlyShape);
    if (count < this.#fewestFields) throw ragged(count, this.layout);
  }

  read(start: number, end: number): boolean {
    const text = this.#text;
    const headers = this.#headers;
    text.start = start;
    text.end = end;
    for (let i = 0; i < headers.length; i++) if (text.equals(headers[i]!)) return false;
    if (this.#doubtsQuotes) refuseSwallowedRows(text, this.layout);
    try {
      // The cells of a misshapen record may be in the wrong columns, so a profile must not see them.
      if (this.rows.profiles) this.#readEachField(start, end, true);
      if (this.#nextNull < end || this.#hasConsoleNull) this.#readWithNull(start, end);
      else this.#readFields(start, end);
      return true;
    } catch (error) {
      if (!(error instanceof RowError)) throw error;
      const fault = this.#faultOfShape(start, end);
      if (!fault) throw error;
      // No column is to blame, so the one in hand must not be named in the reason.
      this.rows.begin();
      throw fault;
    }
  }

  /** csv-parse says more, but it knows no backslash escapes and is not given long records. */
  #faultOfShape(start: number, end: number): unknown {
    try {
      this.#readEachField(start, end, true);
      return undefined;
    } catch (error) {
      return this.#unescapes ? error : (faultOfShape(this.#text.bytes.subarray(start, end), this.layout) ?? error);
    }
  }

  #readFields(start: number, end: number): void {
    const walker = this.#walker;
    let count = 0;
    for (let at = start; count === 0 || at < end; ) {
      count = walker.walk(this.#junctions[count]!, this.#text, at, end).place;
      at = walker.at;
      if (count === 0 || at < end) at = this.#readField(count++, at, end, false);
    }
    if (count < this.#fewestFields) throw ragged(count, this.layout);
  }

  /** `from` is the separator before it, or the start of the record. Returns where the field ends. */
  #readField(place: number, from: number, end: number, onlyShape: boolean): number {
    const text = this.#text;
    const { bytes } = text;
    const { delimiter, quoting, spaced } = this.layout;
    const field = this.#fields[place];
    if (field === undefined) throw ragged('more', this.layout);
    let at = place > 0 ? from + 1 : from;
    if (spaced && place > 0 && at < end && bytes[at] === SPACE) at++;
    const isQuoted = quoting && at < end && bytes[at] === QUOTE;
    text.start = isQuoted ? at + 1 : at;
    text.end = this.#fieldEnd(isQuoted ? QUOTE : delimiter, text.start, end);
    at = isQuoted ? text.end + 1 : text.end;
    if (isQuoted && (at > end || (at < end && bytes[at] !== delimiter))) throw badQuotes(at > end);
    if (onlyShape) return at;
    const isEmptyString = (isQuoted || !quoting) && text.length === 0 && this.layout.emptyStrings;
    if (field.padded) trim(text);
    if (text.length > 0) this.#cell(field, isQuoted);
    else if (isEmptyString && !field.mustBeEmpty && (field.type ?? 'S') === 'S')
      this.rows.cell(field.withoutCapture, 'S', text, this.layout.numbers);
    return at;
  }

  #fieldEnd(terminator: number, start: number, end: number): number {
    const text = this.#text;
    this.#isEscaped = false;
    let at = -1;
    for (let from = start; ; this.#isEscaped = true) {
      // Searching again after every escape would take quadratic time in a long cell.
      if (at < from) at = find(text, terminator, from, end);
      const backslash = this.#unescapes ? find(text, BACKSLASH, from, at) : at;
      if (backslash < at) from = Math.min(backslash + 2, end);
      else if (terminator === QUOTE && at + 1 < end && text.bytes[at + 1] === QUOTE) from = at + 2;
      else return at;
    }
  }

  #cell({ column, type, mustBeEmpty, mustBeNumber, consoleNull }: Field, isQuoted: boolean): void {
    const text = this.#text;
    if (!isQuoted || this.layout.quotedNulls) for (const token of this.#nulls) if (text.equals(token)) return;
    if ((mustBeEmpty || (type !== undefined && type !== 'S')) && isAllBlank(text)) return;
    if (this.layout.doubtsNulls && !isQuoted && column.attribute?.isTableKey === false && text.equals(NULL_WORD_CELL))
      throw new RowError('ambiguous', `${quoted(column.name)}: NULL ${NULL_REMEDY}`);
    if (mustBeEmpty || (mustBeNumber && !isPlainNumber(text))) {
      const { name } = column;
      throw new RowError('columns', `${name} has a value but no name; pass --rename ${name}=NAME or --drop ${name}`);
    }
    if (this.layout.bareValues && !isQuoted) {
      if (column.attribute || column.capture)
        this.rows.cell(column, typeOfBare(column, type, text), text, PLAIN_NUMBERS);
      return;
    }
    const isLateNull = this.#hasConsoleNull && consoleNull !== undefined && isQuoted && text.equals(CONSOLE_NULL);
    const mayBeFromConsole = this.layout.dialect === 'console' || (this.layout.doubtsConsole && this.#isEscaped);
    if ((mayBeFromConsole || isLateNull) && this.#consoleCell(column, type, isLateNull ? consoleNull : undefined))
      return;
    if (this.#doubtsBackslashes && !isQuoted && (column.attribute || column.capture))
      refuseIfEscaped(column.name, text, this.layout);
    this.rows.cell(
      column,
      type,
      this.#isEscaped ? unescapeCell(text, isQuoted, this.#unescapes) : text,
      this.layout.numbers,
    );
  }

  /** Writes a map, a list or a NULL as the console spells it. False for any other cell. */
  #consoleCell(column: Column, type: ColumnType | undefined, lateNull: CsvColumn['consoleNull']): boolean {
    if (type === 'S' || !column.attribute || column.attribute.keyType) return false;
    const text = this.#isEscaped ? unescapeCell(this.#text, true, false) : this.#text;
    if (lateNull === 'doubtful') throw new RowError('ambiguous', nullInDoubt(column.name));
    if (this.layout.doubtsConsole && !lateNull) {
      if (type !== undefined || !isConsoleOnly(text.toString())) return false;
      throw new RowError('ambiguous', `${quoted(column.name)} holds DynamoDB JSON; ${CONSOLE_REMEDY}`);
    }
    const found = consoleTypeOf(text.toString());
    if (found === undefined || found === 'plain JSON' || (type !== undefined && found !== 'NULL')) return false;
    this.rows.cell(column, found, text, this.layout.numbers);
    return true;
  }
}
