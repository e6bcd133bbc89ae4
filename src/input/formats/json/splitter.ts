import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isSpace,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../../../util/bytes.js';
import { quoted } from '../../../util/text.js';
import { Boundaries, BrokenInput, INCOMPLETE, type Splitter } from '../../records.js';
import { DocumentWalk, type RowsAt } from './document.js';

/** What holds the records: nothing, arrays, or documents with the rows inside. Each may follow itself, as pages do. */
export type Container = 'none' | 'array' | RowsAt;

const endsScalar = (byte: number) => isSpace(byte) || byte === COMMA || byte === CLOSE_BRACKET || byte === CLOSE_BRACE;

const misplaced = (byte: number, lines: number) =>
  new BrokenInput(`invalid JSON: ${quoted(String.fromCharCode(byte))} does not belong here`, lines);

/** Cuts JSON of any size into its values by following brackets and strings. The reader checks the grammar. */
export class JsonSplitter implements Splitter {
  readonly runaway = 'a bracket or a quote is never closed';
  /** Among records, as opposed to in the text around them. */
  #inside: boolean;
  readonly #document: DocumentWalk | undefined;
  /** Line breaks in the value scanned last. */
  #innerLines = 0;

  constructor(private readonly container: Container) {
    this.#inside = container === 'none';
    this.#document = typeof container === 'string' ? undefined : new DocumentWalk(container);
  }

  get missingRows(): string | undefined {
    return this.#document?.missingRows;
  }

  split(bytes: Buffer, isLast: boolean): Boundaries {
    const records = new Boundaries();
    for (let at = 0; at < bytes.length; at = records.consumed) {
      const byte = bytes[at]!;
      if (byte === LF) records.lines++;
      if (isSpace(byte) || byte === COMMA || this.#takesPunctuation(byte, records.lines)) {
        records.consumed++;
        continue;
      }
      const end = this.#valueEnd(bytes, at, records.lines);
      if (end === INCOMPLETE && isLast)
        throw new BrokenInput('the file ends inside the value that starts here', records.lines);
      if (end === INCOMPLETE) break;
      if (this.#inside) records.add(at, end);
      else this.#document!.scalar(bytes, at, end, records.lines);
      records.lines += this.#innerLines;
      records.consumed = end;
    }
    if (isLast && this.container !== 'none' && (this.#inside || this.#document?.isInDocument)) {
      throw new BrokenInput('the file ends before its last bracket, so it may be cut short', records.lines);
    }
    return records;
  }

  /** Handles the brackets that open and close the container. False for a byte that starts a value. */
  #takesPunctuation(byte: number, lines: number): boolean {
    const { container } = this;
    if (this.#inside) {
      if (byte !== CLOSE_BRACKET && byte !== CLOSE_BRACE) return false;
      if (byte === CLOSE_BRACE || container === 'none') throw misplaced(byte, lines);
      this.#inside = false;
    } else if (this.#document) {
      return this.#takesInDocument(this.#document, byte, lines);
    } else {
      if (byte !== OPEN_BRACKET) throw misplaced(byte, lines);
      this.#inside = true;
    }
    return true;
  }

  #takesInDocument(document: DocumentWalk, byte: number, lines: number): boolean {
    if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.#inside = document.open(byte, lines);
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (!document.close(byte, lines)) throw misplaced(byte, lines);
    } else if (document.isInDocument) return byte === COLON;
    else throw misplaced(byte, lines);
    return true;
  }

  #valueEnd(bytes: Buffer, start: number, linesBefore: number): number {
    const { length } = bytes;
    let lines = 0;
    let depth = 0;
    for (let at = start; at < length; at++) {
      const byte = bytes[at]!;
      if (byte === QUOTE) {
        for (at++; at < length && bytes[at] !== QUOTE; at++) {
          if (bytes[at] === BACKSLASH) at++;
          else if (bytes[at] === LF)
            throw new BrokenInput('invalid JSON: a quote is never closed', linesBefore + lines);
        }
        if (at >= length) break;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
      else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
      else if (byte === LF) lines++;
      else if (depth === 0 && (at + 1 === length || !endsScalar(bytes[at + 1]!))) continue;
      if (depth <= 0) {
        this.#innerLines = lines;
        return at + 1;
      }
    }
    return INCOMPLETE;
  }
}
