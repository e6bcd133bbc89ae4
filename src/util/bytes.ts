// Rows travel as UTF-8 bytes from the input to the socket; these are the two shapes that they take on the way.
import { Literal } from './literal.js';

export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const DOT = 0x2e;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;

export const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9;
export const isSpace = (byte: number): boolean => byte === SPACE || byte === LF || byte === CR || byte === TAB;

/** A word with `byte` in each of its four places. */
export const fourOf = (byte: number): number => Math.imul(byte, 0x01010101);

// These two look at four bytes at once. The result is 0 if none matches, and otherwise marks the first that does.
export const matchesOf = (word: number, four: number): number =>
  ((word ^ four) - 0x01010101) & ~(word ^ four) & 0x80808080;

/** Quotes, backslashes and control characters. */
export function escapesIn(word: number): number {
  return (
    ((word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080
  );
}

/** The number of bytes before the first match. */
export const bytesBefore = (matches: number): number => (31 - Math.clz32(matches & -matches)) >> 3;

/**
 * Copies text `shift` bytes further on in `target`, up to the first byte that JSON would escape or that is in `stops`, a
 * `fourOf`. Returns that place, or one up to three bytes past `limit`.
 */
function copyWords(
  source: DataView,
  start: number,
  limit: number,
  target: DataView,
  shift: number,
  stops: number,
): number {
  let at = start;
  for (; at < limit; at = (at + 4) | 0) {
    const word = source.getInt32(at, true);
    target.setInt32((at + shift) | 0, word, true);
    // `escapesIn` and `matchesOf` in one, since this loop is most of the encoding.
    const borrows =
      (word - 0x20202020) |
      ((word ^ 0x22222222) - 0x01010101) |
      ((word ^ 0x5c5c5c5c) - 0x01010101) |
      ((word ^ stops) - 0x01010101);
    const matches = borrows & ~word & 0x80808080;
    if (matches !== 0) return at + ((31 - Math.clz32(matches & -matches)) >> 3);
  }
  return at;
}

/** Buffer.copy moves shared memory a byte at a time unless both ends are aligned alike; `fill` is a plain copy. */
export function copyShared(source: Uint8Array, target: Buffer, offset: number): number {
  if (source.length > 0) target.fill(source, offset, offset + source.length);
  return source.length;
}

/** A Buffer over the same memory; a worker receives plain Uint8Arrays. */
export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** It runs on past the bytes where their memory does, so that their last word can be read whole. */
const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset);

/** A stretch of bytes. Readers move one Span along their input, so a value costs no allocation. */
export class Span {
  /** The view's length, which takes a call to ask for. */
  reach: number;
  start = 0;
  end: number;

  constructor(
    public bytes: Buffer,
    public view = viewOf(bytes),
  ) {
    this.reach = this.view.byteLength;
    this.end = bytes.length;
  }

  static of(text: string): Span {
    return new Span(Buffer.from(text));
  }

  /** Another stretch of the same bytes. It is far cheaper to make than a subarray or a string. */
  part(start: number, end: number): Span {
    const part = new Span(this.bytes, this.view);
    part.start = start;
    part.end = end;
    return part;
  }

  get length(): number {
    return this.end - this.start;
  }

  isSameStretch({ bytes, start, end }: Span): boolean {
    return bytes === this.bytes && start === this.start && end === this.end;
  }

  equals(other: Uint8Array): boolean {
    const { bytes, start } = this;
    if (this.end - start !== other.length) return false;
    for (let i = 0; i < other.length; i++) if (bytes[start + i] !== other[i]) return false;
    return true;
  }

  toString(): string {
    return this.bytes.toString('utf8', this.start, this.end);
  }
}

/** Kept free past every reservation, for single bytes and the padding of a Literal. */
const SLACK = Literal.PADDING + 8;
/** Below this many bytes, a loop is quicker than a native copy. */
const SHORT_COPY = 48;

/** A Span that grows at its end. */
export class ByteWriter extends Span {
  constructor(capacity = 256) {
    super(Buffer.allocUnsafeSlow(capacity));
    this.end = 0;
  }

  clear(): this {
    this.end = 0;
    return this;
  }

  get written(): Buffer {
    return this.bytes.subarray(0, this.end);
  }

  reserve(count: number): void {
    if (this.end + count + SLACK > this.reach) this.#grow(count);
  }

  #grow(count: number): void {
    const larger = Buffer.allocUnsafeSlow(2 * (this.end + count + SLACK));
    this.bytes.copy(larger, 0, 0, this.end);
    this.bytes = larger;
    this.view = viewOf(larger);
    this.reach = larger.length;
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.end++] = value;
  }

  /** Only straight after another write, whose slack makes the room. */
  twoMore(first: number, second: number): void {
    this.view.setUint16(this.end, first | (second << 8), true);
    this.end += 2;
  }

  literal(text: Literal): void {
    this.reserve(text.length);
    this.end = text.writeAt(this.view, this.end);
  }

  copy(source: Buffer, start: number, end: number): void {
    this.reserve(end - start);
    const { bytes } = this;
    if (end - start > SHORT_COPY) source.copy(bytes, this.end, start, end);
    else for (let from = start, to = this.end; from < end; ) bytes[to++] = source[from++]!;
    this.end += end - start;
  }

  /**
   * Writes `opening`, then copies from `start` up to the first byte that JSON would escape or that is in `stops`, a
   * `fourOf`, or up to `end`. Returns that place.
   * It works in whole words, so the last three bytes within the source's reach are left for the caller.
   */
  copyUnescaped(opening: Literal, { view, reach }: Span, start: number, end: number, stops = 0): number {
    this.reserve(opening.length + end - start);
    const shift = opening.writeAt(this.view, this.end) - start;
    const at = Math.min(end, copyWords(view, start, Math.min(end, reach - 3), this.view, shift, stops));
    this.end = at + shift;
    return at;
  }

  append({ bytes, start, end }: Span): void {
    this.copy(bytes, start, end);
  }

  /** One byte a character. For short text, a loop is quicker than a native call. */
  latin1(text: string): void {
    this.reserve(text.length);
    const { bytes, end } = this;
    for (let i = 0; i < text.length; i++) bytes[end + i] = text.charCodeAt(i);
    this.end = end + text.length;
  }

  text(value: string): this {
    this.reserve(value.length * 3);
    this.end += this.bytes.write(value, this.end);
    return this;
  }
}
