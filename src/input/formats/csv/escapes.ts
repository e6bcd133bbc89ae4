// Backslash escapes, as MySQL, psql's text format and Redshift write them.

import { RowError } from '../../../encode/item/row-error.js';
import { BACKSLASH, ByteWriter, QUOTE, type Span, TAB } from '../../../util/bytes.js';
import type { CsvDialect } from '../../layout.js';

const PIPE = 0x7c;
const LETTERS = { 0: '\0', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', Z: '\x1a' };
/** By the byte after a backslash; -1 where that is no escape. */
const MEANINGS = new Int16Array(256).fill(-1);
for (const [letter, meaning] of Object.entries(LETTERS)) MEANINGS[letter.charCodeAt(0)] = meaning.charCodeAt(0);
for (const byte of Buffer.from('\\"\',;|\t\n\r')) MEANINGS[byte] = byte;

export const NULL_ESCAPE = Buffer.from('\\N');

/** The separators that database dumps use without quotes. */
export const isDumpDelimiter = (delimiter: number): boolean => delimiter === TAB || delimiter === PIPE;

/** A byte as a regular expression spells it. */
export const inPattern = (byte: number): string => `\\x${byte.toString(16).padStart(2, '0')}`;

const unescaped = new ByteWriter();

/** Resolves doubled quotes, backslash escapes, or both. The result holds until the next call. */
export function unescapeCell({ bytes, start, end }: Span, doubledQuotes: boolean, backslashes: boolean): Span {
  unescaped.clear().reserve(end - start);
  const target = unescaped.bytes;
  let length = 0;
  for (let at = start; at < end; at++) {
    let byte = bytes[at]!;
    if (byte === QUOTE && doubledQuotes) at++;
    else if (byte === BACKSLASH && backslashes) byte = ++at < end ? MEANINGS[bytes[at]!]! : -1;
    if (byte < 0)
      throw new RowError('syntax', 'a backslash starts no escape; if backslashes are text, pass --escape none');
    target[length++] = byte;
  }
  unescaped.end = length;
  return unescaped;
}

/** Whether the bytes hold backslashes, and every one of them could be an escape. */
export function looksEscaped(bytes: Buffer, start: number, end: number): boolean {
  let found = false;
  for (let at = start; at < end; at++) {
    if (bytes[at] !== BACKSLASH) continue;
    if (++at === end || (MEANINGS[bytes[at]!]! < 0 && bytes[at] !== NULL_ESCAPE[1])) return false;
    found = true;
  }
  return found;
}

/** Whether some field of the text is `\N`. */
export function hasNullEscape(text: string, delimiter: number): boolean {
  const edge = `[${inPattern(delimiter)}\\r\\n]`;
  return new RegExp(`(^|${edge})\\\\N(${edge}|$)`).test(text);
}

/** Settles the question only on signs that no other kind of file shows. */
export function detectEscapes(head: Buffer, delimiter: number): CsvDialect['escapes'] {
  if (!head.includes(BACKSLASH)) return 'unsettled';
  // The head may end in the middle of an escape.
  const text = head.toString('latin1', 0, head.findLastIndex((byte) => byte !== BACKSLASH) + 1);
  if (!looksEscaped(head, 0, text.length)) return isDumpDelimiter(delimiter) ? 'none' : 'unsettled';
  const bare = text.replaceAll('\\\\', '__');
  const edge = `[${inPattern(delimiter)}\\r\\n]`;
  const hasEscapedQuote = new RegExp(`(^|${edge})"[^"\\n]*\\\\"(?!"|${edge}|$)`).test(bare);
  return hasEscapedQuote || (isDumpDelimiter(delimiter) && hasNullEscape(bare, delimiter)) ? 'backslash' : 'unsettled';
}
