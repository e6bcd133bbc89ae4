import { BACKSLASH, ByteWriter, CLOSE_BRACE, COLON, COMMA, QUOTE, SPACE, type Span } from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';
import { quoted } from '../../util/text.js';
import { isExponentMark, type JsonCursor } from './json-cursor.js';
import { canonicalNumber, decimal, isPlainNumber, plainNumberEnd, sizeOfCanonical } from './number.js';
import { RowError } from './row-error.js';
import type { SetType, ValueType } from './wire-text.js';
import { CLOSE_L, CLOSE_M, FALSE, NULL, OPEN_L, OPEN_M, OPEN_N, OPEN_S, TRUE } from './wire-text.js';

/** More than any value in an item of 400 KB takes. */
const MAX_VALUE_JSON_BYTES = 24 << 20;
const MAX_DEPTH = 31;
const MAX_NAME_BYTES = 65_535;
const CONTAINER_BYTES = 3;
/** The stored size of a boolean or a null. */
const CONSTANT_BYTES = 1;
/** Up to this many names, comparing each with each is quicker than a Set. */
const FEW_NAMES = 12;

const NOTHING = new Literal('');
const OPEN_NAME = new Literal('"');
const NEXT_NAME = new Literal(',"');
const ESCAPES = Array.from({ length: 256 }, (_, byte) =>
  byte < SPACE || byte === QUOTE || byte === BACKSLASH
    ? new Literal(JSON.stringify(String.fromCharCode(byte)).slice(1, -1))
    : undefined,
);

/** By the letter after a backslash. */
const SHORT_ESCAPES = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte)).map((letter) =>
  '"\\bfnrt'.includes(letter) ? new Literal(`\\${letter}`) : undefined,
);

/** Whether the letter after a backslash makes an escape that is spelled as this writer would spell it. */
const isShortEscape = (letter: number): boolean => SHORT_ESCAPES[letter] !== undefined;

export function checkName(size: number): void {
  if (size === 0) throw new RowError('name', 'an attribute has an empty name');
  if (size > MAX_NAME_BYTES) throw new RowError('name', 'an attribute name is longer than 65,535 bytes');
}

function canonicalBase64(text: string): string {
  const canonical = Buffer.from(text, 'base64').toString('base64');
  // The decoder skips what it does not know, so only a round trip shows that nothing was lost.
  if (canonical !== text.padEnd(canonical.length, '=')) throw new RowError('type', `${quoted(text)} is not base64`);
  return canonical;
}

/**
 * Writes attribute values in DynamoDB's wire format, validating them and adding up their stored size.
 * The spelling is canonical but for the order of a map's entries, so equal keys have equal bytes.
 */
export class ValueWriter {
  readonly out = new ByteWriter(1 << 16);
  /** Stored bytes of all that was written since `reset`. */
  size = 0;
  /** The type of the value finished last. */
  type: ValueType = 'NULL';
  /** Stored bytes of the text that was copied last. */
  #textBytes = 0;
  /** Where the value begins in `out`. */
  #start = 0;
  #depth = 0;
  /** Start and end in `out` of each name in the open maps. */
  readonly #names: number[] = [];
  #nameCount = 0;

  reset(): void {
    this.#start = this.out.end;
    this.size = 0;
    this.#depth = 0;
    this.#nameCount = 0;
  }

  string(text: Span): void {
    this.#escaped(OPEN_S, text);
    this.#closeText();
    this.size += text.end - text.start;
    this.type = 'S';
  }

  /** Writes the string at the cursor in one pass. False, having done nothing, if it needs unescaping first. */
  jsonString(json: JsonCursor): boolean {
    if (!this.#takesText(OPEN_S, json)) return false;
    this.#closeText();
    this.size += this.#textBytes;
    this.type = 'S';
    return true;
  }

  /** Writes `opening` and the text of the string at the cursor, if that is spelled as this writer would spell it. */
  #takesText(opening: Literal, json: JsonCursor): boolean {
    if (json.nextByte() !== QUOTE) return false;
    const { out } = this;
    const { text, end: limit } = json;
    const before = out.end;
    const at = this.#copyText(opening, text, json.at + 1, limit, 0, true);
    if (at >= limit || text.bytes[at] !== QUOTE) {
      out.end = before;
      return false;
    }
    json.at = at + 1;
    return true;
  }

  /** Writes `opening`, and copies text for as long as it is spelled as on the wire. Returns where it stopped. */
  #copyText(opening: Literal, text: Span, start: number, limit: number, stops: number, keepsEscapes: boolean): number {
    const at = this.out.copyUnescaped(opening, text, start, limit, stops);
    this.#textBytes = at - start;
    return keepsEscapes && text.bytes[at] === BACKSLASH ? this.#copyPastEscapes(text, at, limit, stops) : at;
  }

  #copyPastEscapes(text: Span, start: number, limit: number, stops: number): number {
    const { bytes } = text;
    let at = start;
    while (at + 2 < limit && bytes[at] === BACKSLASH && isShortEscape(bytes[at + 1]!)) {
      const end = this.out.copyUnescaped(SHORT_ESCAPES[bytes[at + 1]!]!, text, at + 2, limit, stops);
      // The two bytes of an escape are stored as one.
      this.#textBytes += end - at - 1;
      at = end;
    }
    return at;
  }

  /** Ends a string or a number that has just been copied. */
  #closeText(): void {
    this.out.twoMore(QUOTE, CLOSE_BRACE);
  }

  // The next three write a whole top-level value for a shortcut, and set `size`. `opening` is a `labelledOpening`.

  /** Returns where the text stopped. The caller must check that it really ends there. */
  copyString(opening: Literal, text: Span, start: number, limit: number, stops: number, keepsEscapes: boolean): number {
    const end = this.#copyText(opening, text, start, limit, stops, keepsEscapes);
    this.#closeText();
    this.size = this.#textBytes;
    return end;
  }

  /** Returns where the number ends, or -1 if it is not spelled plainly. */
  copyNumber(opening: Literal, { bytes }: Span, start: number, limit: number): number {
    const end = plainNumberEnd(bytes, start, limit);
    if (end < 0) return end;
    const { out } = this;
    out.literal(opening);
    out.copy(bytes, start, decimal.canonicalEnd);
    this.#closeText();
    this.size = decimal.size;
    return end;
  }

  /** A boolean or a null. */
  copyConstant(opening: Literal): void {
    this.out.literal(opening);
    this.size = CONSTANT_BYTES;
  }

  #escaped(opening: Literal, text: Span): void {
    const { out } = this;
    const { bytes, start, end } = text;
    for (let at = out.copyUnescaped(opening, text, start, end); at < end; ) {
      const escaped = ESCAPES[bytes[at]!];
      if (!escaped) out.byte(bytes[at]!);
      at = out.copyUnescaped(escaped ?? NOTHING, text, at + 1, end);
    }
  }

  number(text: Span): void {
    if (isPlainNumber(text)) {
      this.#plainNumber(text.bytes, text.start);
      return;
    }
    const canonical = canonicalNumber(text.toString());
    this.out.literal(OPEN_N);
    this.out.text(canonical);
    this.#closeText();
    this.size += sizeOfCanonical(canonical);
    this.type = 'N';
  }

  /** The number that `decimal` describes. */
  #plainNumber(bytes: Buffer, start: number): void {
    this.out.literal(OPEN_N);
    this.out.copy(bytes, start, decimal.canonicalEnd);
    this.#closeText();
    this.size += decimal.size;
    this.type = 'N';
  }

  /** Writes the number at the cursor in one pass. False, having done nothing, unless it is spelled plainly. */
  jsonNumber(json: JsonCursor): boolean {
    const { bytes } = json.text;
    const end = plainNumberEnd(bytes, json.at, json.end);
    if (end < 0 || isExponentMark(bytes[end]!)) return false;
    this.#plainNumber(bytes, json.at);
    json.at = end;
    return true;
  }

  binary(base64: string): void {
    this.out.text(`{"B":"${canonicalBase64(base64)}"}`);
    this.size += Buffer.byteLength(base64, 'base64');
    this.type = 'B';
  }

  boolean(value: boolean): void {
    this.out.literal(value ? TRUE : FALSE);
    this.size += CONSTANT_BYTES;
    this.type = 'BOOL';
  }

  null(): void {
    this.out.literal(NULL);
    this.size += CONSTANT_BYTES;
    this.type = 'NULL';
  }

  set(type: SetType, given: string[]): void {
    if (given.length === 0) throw new RowError('set', 'a set may not be empty');
    const canonical = type === 'NS' ? canonicalNumber : canonicalBase64;
    const members = (type === 'SS' ? given : given.map(canonical)).toSorted();
    for (const [i, member] of members.entries()) {
      if (member === members[i - 1]) throw new RowError('set', `a set holds ${quoted(member)} twice`);
      if (type === 'NS') this.size += sizeOfCanonical(member);
      else this.size += Buffer.byteLength(member, type === 'BS' ? 'base64' : 'utf8');
    }
    this.out.text(`{"${type}":${JSON.stringify(members)}}`);
    this.type = type;
  }

  openList(): void {
    this.#open(OPEN_L);
  }

  /** Comes before each element of a list. */
  element(isFirst: boolean): void {
    this.#refuseRunaway();
    if (!isFirst) this.out.byte(COMMA);
    this.size++;
  }

  closeList(): void {
    this.#close(CLOSE_L, 'L');
  }

  /** Returns the mark that `entry` and `closeMap` take. */
  openMap(): number {
    this.#open(OPEN_M);
    return this.#nameCount;
  }

  /** Comes before each value of a map: takes its name and colon from the cursor. */
  entry(mark: number, json: JsonCursor): void {
    const { out } = this;
    this.#refuseRunaway();
    const opening = this.#nameCount === mark ? OPEN_NAME : NEXT_NAME;
    const start = out.end + opening.length;
    if (this.#takesText(opening, json)) json.colon();
    else {
      const name = json.name();
      this.#escaped(opening, name);
      this.#textBytes = name.length;
    }
    checkName(this.#textBytes);
    this.#names[this.#nameCount++] = start;
    this.#names[this.#nameCount++] = out.end;
    out.twoMore(QUOTE, COLON);
    this.size += 1 + this.#textBytes;
  }

  closeMap(mark: number): void {
    if (this.#nameCount - mark > 2 * FEW_NAMES || this.#hasAlikeNames(mark)) this.#refuseRepeatedName(mark);
    this.#nameCount = mark;
    this.#close(CLOSE_M, 'M');
  }

  #hasAlikeNames(mark: number): boolean {
    const { bytes } = this.out;
    const names = this.#names;
    for (let a = mark; a < this.#nameCount; a += 2) {
      for (let b = mark; b < a; b += 2) {
        let left = names[a + 1]! - names[a]!;
        if (left !== names[b + 1]! - names[b]!) continue;
        while (left > 0 && bytes[names[a]! + left - 1] === bytes[names[b]! + left - 1]) left--;
        if (left === 0) return true;
      }
    }
    return false;
  }

  #refuseRepeatedName(mark: number): void {
    const seen = new Set<string>();
    for (let at = mark; at < this.#nameCount; at += 2) {
      const name = this.out.bytes.toString('utf8', this.#names[at], this.#names[at + 1]);
      if (seen.has(name)) throw new RowError('name', `a map has the name ${quoted(name)} twice`);
      seen.add(name);
    }
  }

  /** Tags and spelled-out exponents can make a list twenty times its text, long before the item's size is judged. */
  #refuseRunaway(): void {
    if (this.out.end - this.#start > MAX_VALUE_JSON_BYTES) {
      throw new RowError('size', `the value takes more than ${MAX_VALUE_JSON_BYTES >> 20} MB as DynamoDB JSON`);
    }
  }

  #open(opening: Literal): void {
    if (++this.#depth > MAX_DEPTH) throw new RowError('depth', 'maps and lists nest deeper than 31 levels');
    this.out.literal(opening);
    this.size += CONTAINER_BYTES;
  }

  #close(closing: Literal, type: ValueType): void {
    this.#depth--;
    this.out.literal(closing);
    this.type = type;
  }
}
