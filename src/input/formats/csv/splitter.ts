import { BACKSLASH, CR, LF, QUOTE, SPACE, TAB } from '../../../util/bytes.js';
import type { CsvDialect } from '../../layout.js';
import { Boundaries, BrokenInput, INCOMPLETE, type Splitter, withoutTrailingCr } from '../../records.js';

/** Within this many bytes a loop finds a quote sooner than a native search does. */
const NEARBY = 32;

/** Cuts CSV at the line breaks that are outside quotes. It looks only at quotes and line breaks, never at fields. */
export class CsvSplitter implements Splitter {
  readonly runaway = 'a quote is never closed, or the line does not end';
  #bytes: Buffer = Buffer.alloc(0);
  // The last finds, which hold until the scan passes them.
  #quote = -1;
  #lf = -1;
  #cr = -1;
  /** Line breaks inside the record being scanned. */
  #innerLines = 0;

  constructor(private readonly dialect: CsvDialect) {}

  split(bytes: Buffer, isLast: boolean): Boundaries {
    this.#bytes = bytes;
    this.#forget();
    const records = new Boundaries();
    for (let start = 0; start < bytes.length; start = records.consumed) {
      this.#innerLines = 0;
      const end = this.#recordEnd(start, isLast, records.lines);
      // A carriage return at the very end may be half of a pair.
      if (end === INCOMPLETE || (!isLast && end + (bytes[end] === CR ? 1 : 0) >= bytes.length)) break;
      const contentEnd =
        this.dialect.escapes === 'backslash' && this.#isEscaped(end - 1) ? end : withoutTrailingCr(bytes, start, end);
      if (!this.#isBlank(start, contentEnd)) records.add(start, contentEnd);
      records.lines += this.#innerLines + 1;
      records.consumed = Math.min(this.#afterBreak(end), bytes.length);
    }
    return records;
  }

  #forget(): void {
    this.#quote = this.dialect.quoting ? -1 : this.#bytes.length;
    this.#lf = -1;
    this.#cr = this.dialect.bareCr ? -1 : this.#bytes.length;
  }

  #recordEnd(start: number, isLast: boolean, linesBefore: number): number {
    const bytes = this.#bytes;
    let end = this.#lineEnd(start);
    for (let opening = this.#nextQuote(start); opening < end; ) {
      if (opening > start && !this.#startsField(opening)) {
        opening = this.#nextQuote(opening + 1);
        continue;
      }
      let closing = this.#nextQuote(opening + 1);
      while (bytes[closing + 1] === QUOTE) closing = this.#nextQuote(closing + 2);
      if (closing + 1 >= bytes.length && !isLast) return INCOMPLETE;
      if (closing > end && this.#isUnclosed(closing, end, linesBefore)) {
        this.#forget();
        return end;
      }
      for (; end < closing; this.#innerLines++) end = this.#lineEnd(this.#afterBreak(end));
      opening = this.#nextQuote(closing + 1);
    }
    return end;
  }

  /** Whether a quote still open at `lineEnd` is a slip on that line, so that the lines after it are rows. */
  #isUnclosed(closing: number, lineEnd: number, linesBefore: number): boolean {
    const bytes = this.#bytes;
    if (closing < bytes.length) return !this.#endsField(closing + 1) && this.#startsField(closing);
    if (this.#isBlank(this.#afterBreak(lineEnd), bytes.length)) return true;
    throw new BrokenInput(
      'a quote is never closed; if quotes are only text, pass --quotes none',
      linesBefore + this.#innerLines,
    );
  }

  #startsField(at: number): boolean {
    const isAfterSpace = this.dialect.spaced && this.#bytes[at - 1] === SPACE;
    const before = this.#bytes[at - (isAfterSpace ? 2 : 1)];
    if (isAfterSpace) return before === this.dialect.delimiter;
    return (
      (before === this.dialect.delimiter || before === LF || (before === CR && this.dialect.bareCr)) &&
      !this.#isEscaped(at - 1)
    );
  }

  #endsField(at: number): boolean {
    const byte = this.#bytes[at];
    return byte === undefined || byte === this.dialect.delimiter || byte === LF || byte === CR;
  }

  #isEscaped(at: number): boolean {
    if (this.dialect.escapes !== 'backslash') return false;
    let first = at;
    while (first > 0 && this.#bytes[first - 1] === BACKSLASH) first--;
    return (at - first) % 2 === 1;
  }

  /** The place of the next `byte`, or the length. */
  #find(byte: number, from: number): number {
    const found = this.#bytes.indexOf(byte, from);
    return found < 0 ? this.#bytes.length : found;
  }

  #nextQuote(from: number): number {
    if (this.#quote >= from) return this.#quote;
    const bytes = this.#bytes;
    const near = Math.min(from + NEARBY, bytes.length);
    let at = from;
    while (at < near && bytes[at] !== QUOTE) at++;
    if (at >= near) at = this.#find(QUOTE, at);
    while (at < bytes.length && this.#isEscaped(at)) at = this.#find(QUOTE, at + 1);
    this.#quote = at;
    return at;
  }

  #lineEnd(from: number): number {
    for (let at = from; ; this.#innerLines++) {
      if (this.#lf < at) this.#lf = this.#find(LF, at);
      if (this.#cr < at) this.#cr = this.#find(CR, at);
      const end = Math.min(this.#lf, this.#cr);
      if (end === this.#bytes.length || !this.#isEscaped(end)) return end;
      at = end + 1;
    }
  }

  #afterBreak(at: number): number {
    return this.#bytes[at] === CR && this.#bytes[at + 1] === LF ? at + 2 : at + 1;
  }

  /** Nothing but separators, white space and empty quotes, as spreadsheets leave below a table. */
  #isBlank(start: number, end: number): boolean {
    const bytes = this.#bytes;
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE && this.dialect.quoting && bytes[at + 1] === QUOTE && this.#endsField(at + 2)) at++;
      else if (byte !== this.dialect.delimiter && byte !== SPACE && byte !== TAB && byte !== CR && byte !== LF)
        return false;
    }
    return true;
  }
}
