// Turns text into a value of the type that its column has.
import { OPEN_BRACKET, Span } from '../item/bytes.js';
import { JsonCursor } from '../item/json-cursor.js';
import { isSet, PLAIN, readMembers, TYPED, writeContent, writeValue } from '../item/json-values.js';
import { plainNumberEnd } from '../item/number.js';
import { RowError } from '../item/row-error.js';
import type { SetType, ValueWriter } from '../item/value-writer.js';
import { quoted } from '../text.js';
import { type NumberStyle, withoutSeparators } from './number-style.js';
import type { ColumnType } from './shaping.js';

const spellings = (words: string) => words.split(' ').map((word) => Buffer.from(word));
const TRUE = spellings('true t 1 yes y');
const FALSE = spellings('false f 0 no n');
const NULL = spellings('true null');
/** A member of `{ "a", "b" }` as the console writes it, of `{a,b}` as psql does, or of a bare `a,b`. */
const MEMBER = /\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^",]*))(,|$)/sy;

const json = new JsonCursor();

function isAnyOf({ bytes, start, end }: Span, words: Buffer[]): boolean {
  for (const word of words) {
    if (word.length !== end - start) continue;
    let same = 0;
    while (same < word.length && lowerCase(bytes[start + same]!) === word[same]) same++;
    if (same === word.length) return true;
  }
  return false;
}

const lowerCase = (byte: number) => (byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte);

function writeBoolean(values: ValueWriter, text: Span): void {
  if (isAnyOf(text, FALSE)) values.boolean(false);
  else if (isAnyOf(text, TRUE)) values.boolean(true);
  else if (text.toString().trim() !== text.toString()) writeBoolean(values, Span.of(text.toString().trim()));
  else throw new RowError('type', `${quoted(text.toString())} is not true or false`);
}

function toBase64(text: string): string {
  return /^\\x(?:[0-9a-f]{2})*$/i.test(text) ? Buffer.from(text.slice(2), 'hex').toString('base64') : text;
}

function splitMembers(cell: string): string[] {
  const list = /^\{.*\}$/s.test(cell) ? cell.slice(1, -1).trim() : cell;
  const members: string[] = [];
  MEMBER.lastIndex = 0;
  for (let more = list !== ''; more; ) {
    const match = MEMBER.exec(list);
    if (!match) throw new RowError('set', `${quoted(cell)} is not a set such as ["a","b"] or {a,b}`);
    members.push(match[1]?.replace(/\\(["\\])/g, '$1') ?? match[2]!.trim());
    more = match[3] === ',';
  }
  return members;
}

function writeSet(values: ValueWriter, type: SetType, text: Span): void {
  if (text.bytes[text.start] === OPEN_BRACKET) {
    values.set(type, readMembers(json.reset(text.bytes, text.start, text.end), PLAIN));
    json.finish();
  } else values.set(type, splitMembers(text.toString().trim()));
}

function writeStructure(values: ValueWriter, type: Exclude<ColumnType, 'S' | 'N' | 'BOOL'>, text: Span): void {
  if (type === 'B') values.binary(toBase64(text.toString().trim()));
  else if (isSet(type)) writeSet(values, type, text);
  else if (type === 'NULL') {
    if (!isAnyOf(text, NULL))
      throw new RowError('type', `${quoted(text.toString())} is not a NULL: write true or null`);
    values.null();
  } else {
    json.reset(text.bytes, text.start, text.end);
    if (type === 'JSON') writeValue(json, PLAIN, values);
    else writeContent(json, TYPED, type, values);
    json.finish();
  }
}

export function writeCell(values: ValueWriter, type: ColumnType, text: Span, style: NumberStyle): void {
  if (type === 'S') values.string(text);
  else if (type === 'BOOL') writeBoolean(values, text);
  else if (type !== 'N') writeStructure(values, type, text);
  else if (style.dotIsDecimal && plainNumberEnd(text) >= 0) values.number(text);
  else values.number(withoutSeparators(text, style));
}
