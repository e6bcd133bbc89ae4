import {
  BACKSLASH,
  ByteWriter,
  bytesBefore,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  DOT,
  escapesIn,
  isDigit,
  isSpace,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  Span,
  ZERO,
} from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';
import { mistakeBetween } from './json-mistakes.js';
import { RowError } from './row-error.js';

/** What kind of JSON value comes next. */
export type Token = 'string' | 'number' | 'boolean' | 'null' | 'array' | 'object';

const [LETTER_E, LETTER_F, LETTER_N, LETTER_T, LETTER_U, PLUS] = Buffer.from('efntu+');
const [TRUE, FALSE, NULL] = [Buffer.from('true'), Buffer.from('false'), Buffer.from('null')];
/** By the letter after a backslash; 0 where JSON has no such escape. */
const UNESCAPED = new Uint8Array(256);
for (const letter of '"\\/bfnrt') UNESCAPED[letter.charCodeAt(0)] = JSON.parse(`"\\${letter}"`).charCodeAt(0);
/** By character: its value as a hexadecimal digit, or -1. */
export const HEX = Int8Array.from({ length: 256 }, (_, byte) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(byte).toLowerCase()),
);
/** Deeper than any item, and shallow enough for the stack. */
const MAX_SKIPPED_DEPTH = 500;
/** How much on either side of a fault is looked at for its cause. */
const CONTEXT_BYTES = 80;

export const isExponentMark = (byte: number): boolean => (byte | 0x20) === LETTER_E;

/** Reads JSON token by token, straight from bytes. JSON.parse would round numbers, and takes twice as long. */
export class JsonCursor {
  /** The bytes being read. Its bounds are those of the last token. */
  text = Span.of('');
  #bytes = this.text.bytes;
  /** A caller that reads some tokens by itself moves this past them. */
  at = 0;
  end = 0;
  #start = 0;
  readonly #unescaped = new ByteWriter();

  reset(bytes: Buffer, start: number, end: number): this {
    if (bytes !== this.#bytes) {
      this.#bytes = bytes;
      this.text = new Span(bytes);
    }
    this.#start = start;
    this.at = start;
    this.end = end;
    return this;
  }

  #fail(expected: string): never {
    const before = this.#bytes.toString('utf8', Math.max(this.#start, this.at - CONTEXT_BYTES), this.at);
    const after = this.#bytes.toString('utf8', this.at, Math.min(this.end, this.at + CONTEXT_BYTES));
    const mistake = mistakeBetween(before, after);
    if (mistake) throw new RowError('syntax', `invalid JSON: ${mistake}`);
    const found = this.at < this.end ? `at byte ${this.at - this.#start + 1}` : 'but the text ends';
    throw new RowError('syntax', `invalid JSON: expected ${expected} ${found}`);
  }

  /** The next byte that is not white space, or -1. */
  nextByte(): number {
    for (; this.at < this.end; this.at++) {
      const byte = this.#bytes[this.at]!;
      if (byte > SPACE || !isSpace(byte)) return byte;
    }
    return -1;
  }

  #expect(byte: number, what: string): void {
    if (this.nextByte() !== byte) this.#fail(what);
    this.at++;
  }

  peek(): Token {
    const byte = this.nextByte();
    if (byte === QUOTE) return 'string';
    if (byte === MINUS || isDigit(byte)) return 'number';
    if (byte === OPEN_BRACE) return 'object';
    if (byte === OPEN_BRACKET) return 'array';
    if (byte === LETTER_T || byte === LETTER_F) return 'boolean';
    return byte === LETTER_N ? 'null' : this.#fail('a value');
  }

  /** Steps into an object. False if it is empty, and so already over. */
  enterObject(): boolean {
    this.#expect(OPEN_BRACE, 'an object');
    return !this.#leaves(CLOSE_BRACE);
  }

  enterArray(): boolean {
    this.#expect(OPEN_BRACKET, 'an array');
    return !this.#leaves(CLOSE_BRACKET);
  }

  /** After a value: whether another follows in this object. */
  moreEntries(): boolean {
    return this.#leaves(COMMA) || (!this.#leaves(CLOSE_BRACE) && this.#fail('"," or "}"'));
  }

  moreElements(): boolean {
    return this.#leaves(COMMA) || (!this.#leaves(CLOSE_BRACKET) && this.#fail('"," or "]"'));
  }

  #leaves(byte: number): boolean {
    if (this.nextByte() !== byte) return false;
    this.at++;
    return true;
  }

  finish(): void {
    if (this.nextByte() >= 0) this.#fail('nothing more');
  }

  isAt(text: Literal, at: number): boolean {
    const { view, reach } = this.text;
    return at + text.length <= this.end && at + text.length + Literal.OVERREAD <= reach && text.isAt(view, at);
  }

  /** Whether `text` comes next, exactly as it is spelled. It may be missed at the very end of the bytes. */
  isNext(text: Literal): boolean {
    return this.nextByte() >= 0 && this.isAt(text, this.at);
  }

  /** Steps over `text` if it `isNext`. */
  takes(text: Literal): boolean {
    if (!this.isNext(text)) return false;
    this.at += text.length;
    return true;
  }

  /** An entry's name. Like every Span from this cursor, it holds until the next call. */
  name(): Span {
    const name = this.string();
    this.colon();
    return name;
  }

  colon(): void {
    this.#expect(COLON, '":"');
  }

  string(): Span {
    this.#expect(QUOTE, 'a string');
    const start = this.at;
    const end = this.#plainRunEnd(start);
    if (end >= this.end || this.#bytes[end] !== QUOTE) return this.#unescape(start, end);
    this.at = end + 1;
    return this.#spanOf(start, end);
  }

  #spanOf(start: number, end: number): Span {
    const token = this.text;
    token.start = start;
    token.end = end;
    return token;
  }

  #plainRunEnd(start: number): number {
    const { bytes, view } = this.text;
    const end = this.end;
    let at = start;
    for (; at + 4 <= end; at += 4) {
      const matches = escapesIn(view.getInt32(at, true));
      if (matches !== 0) return at + bytesBefore(matches);
    }
    for (; at < end; at++) {
      const byte = bytes[at]!;
      if (byte === QUOTE || byte === BACKSLASH || byte < SPACE) break;
    }
    return at;
  }

  #unescape(start: number, firstRunEnd: number): Span {
    const bytes = this.#bytes;
    const text = this.#unescaped.clear();
    for (let from = start, to = firstRunEnd; ; from = this.at, to = this.#plainRunEnd(from)) {
      text.copy(bytes, from, to);
      this.at = to;
      if (to < this.end && bytes[to] === QUOTE) break;
      if (to + 1 >= this.end || bytes[to] !== BACKSLASH) this.#fail('a closing quote');
      if (bytes[to + 1] === LETTER_U) this.#codePoint(text);
      else {
        text.byte(UNESCAPED[bytes[to + 1]!] || this.#fail('a known escape'));
        this.at += 2;
      }
    }
    this.at++;
    return text;
  }

  /** The UTF-16 unit of the \u escape at the cursor, or a negative number. */
  #codeUnit(): number {
    const bytes = this.#bytes;
    const at = this.at;
    if (at + 6 > this.end || bytes[at] !== BACKSLASH || bytes[at + 1] !== LETTER_U) return -1;
    const unit =
      (HEX[bytes[at + 2]!]! << 12) | (HEX[bytes[at + 3]!]! << 8) | (HEX[bytes[at + 4]!]! << 4) | HEX[bytes[at + 5]!]!;
    if (unit >= 0) this.at += 6;
    return unit;
  }

  #codePoint(text: ByteWriter): void {
    let point = this.#codeUnit();
    if (point < 0) this.#fail('four hex digits');
    if (point >> 11 === 0xd800 >> 11) {
      const low = point < 0xdc00 ? this.#codeUnit() : -1;
      if (low >> 10 !== 0xdc00 >> 10) throw new RowError('encoding', 'a string holds half of a surrogate pair');
      point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
    }
    // UTF-8 takes one more byte from each of these code points on.
    const following = Number(point >= 0x80) + Number(point >= 0x800) + Number(point >= 0x10000);
    text.byte(following === 0 ? point : (0xf80 >> following) | (point >> (6 * following)));
    for (let left = following - 1; left >= 0; left--) text.byte(0x80 | ((point >> (6 * left)) & 0x3f));
  }

  number(): Span {
    const bytes = this.#bytes;
    const start = this.at;
    if (bytes[start] === MINUS) this.at++;
    if (this.#current() === ZERO) this.at++;
    else this.#digits();
    if (this.#current() === DOT) {
      this.at++;
      this.#digits();
    }
    if (isExponentMark(this.#current())) {
      this.at++;
      if (this.#current() === MINUS || this.#current() === PLUS) this.at++;
      this.#digits();
    }
    return this.#spanOf(start, this.at);
  }

  #current(): number {
    return this.at < this.end ? this.#bytes[this.at]! : 0;
  }

  #digits(): void {
    const bytes = this.#bytes;
    let at = this.at;
    while (at < this.end && isDigit(bytes[at]!)) at++;
    if (at === this.at) this.#fail('a digit');
    this.at = at;
  }

  /** true, false or null, as text. */
  keyword(): Span {
    const first = this.nextByte();
    let word = NULL;
    if (first === LETTER_T) word = TRUE;
    else if (first === LETTER_F) word = FALSE;
    const text = this.#spanOf(this.at, Math.min(this.at + word.length, this.end));
    if (!text.equals(word)) this.#fail('a value');
    this.at = text.end;
    return text;
  }

  /** The text of the string, number or keyword that `peek` announced. */
  scalar(token: Token): Span {
    if (token === 'string') return this.string();
    return token === 'number' ? this.number() : this.keyword();
  }

  /** Passes over the next value, and returns it as it is written. */
  raw(): string {
    const start = this.at;
    this.skip();
    return this.#bytes.toString('utf8', start, this.at);
  }

  skip(depth = 0): void {
    if (depth > MAX_SKIPPED_DEPTH)
      throw new RowError('depth', `the JSON nests deeper than ${MAX_SKIPPED_DEPTH} levels`);
    const token = this.peek();
    if (token === 'object') {
      for (let more = this.enterObject(); more; more = this.moreEntries()) {
        this.name();
        this.skip(depth + 1);
      }
    } else if (token === 'array') {
      for (let more = this.enterArray(); more; more = this.moreElements()) this.skip(depth + 1);
    } else this.scalar(token);
  }
}

export const isTrue = (keyword: Span): boolean => keyword.bytes[keyword.start] === LETTER_T;
