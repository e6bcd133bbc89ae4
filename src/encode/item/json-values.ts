// Turns JSON into attribute values: plain JSON by its own types, DynamoDB JSON by its tags.

import type { Span } from '../../util/bytes.js';
import { quoted } from '../../util/text.js';
import { isTrue, type JsonCursor } from './json-cursor.js';
import { RowError } from './row-error.js';
import type { ValueWriter } from './value-writer.js';
import { type SetType, TYPES, type ValueType } from './wire-text.js';

export type ScalarType = 'S' | 'N' | 'B' | 'BOOL';

export const isScalar = (type: string): type is ScalarType =>
  type === 'S' || type === 'N' || type === 'BOOL' || type === 'B';
export const isSet = (type: string | undefined): type is SetType => type === 'SS' || type === 'NS' || type === 'BS';

export function writeScalar(values: ValueWriter, type: ScalarType, text: Span): void {
  if (type === 'S') values.string(text);
  else if (type === 'N') values.number(text);
  else if (type === 'BOOL') values.boolean(isTrue(text));
  else values.binary(text.toString());
}

/** One way of spelling values in JSON. A value is read as `open`, then its content, then `close`. */
export interface JsonDialect {
  open(json: JsonCursor): ValueType;
  /** The content of a scalar or a null. */
  text(json: JsonCursor, type: ValueType): Span;
  close(json: JsonCursor): void;
}

export const PLAIN: JsonDialect = {
  open(json) {
    const token = json.peek();
    if (token === 'string') return 'S';
    if (token === 'number') return 'N';
    if (token === 'boolean') return 'BOOL';
    if (token === 'object') return 'M';
    return token === 'array' ? 'L' : 'NULL';
  },
  text(json, type) {
    if (type === 'S') return json.string();
    return type === 'N' ? json.number() : json.keyword();
  },
  close() {},
};

const notTyped = () => new RowError('type', 'expected a DynamoDB value with one type tag, such as {"S":"text"}');

/** DynamoDB JSON, with these names for the types. */
function taggedDialect(typeByTag: Record<string, ValueType>): JsonDialect {
  const tags = Object.keys(typeByTag).map((tag) => Buffer.from(tag));
  const types = Object.values(typeByTag);
  return {
    open(json) {
      if (json.peek() !== 'object' || !json.enterObject()) throw notTyped();
      const tag = json.name();
      for (let i = 0; i < tags.length; i++) if (tag.equals(tags[i]!)) return types[i]!;
      throw new RowError('type', `${quoted(tag.toString())} is not a DynamoDB type tag`);
    },
    text(json, type) {
      const token = json.peek();
      if (type !== 'BOOL' && type !== 'NULL') return type === 'N' && token === 'number' ? json.number() : json.string();
      const word = token === 'boolean' ? json.keyword() : undefined;
      if (word && (type === 'BOOL' || isTrue(word))) return word;
      throw new RowError('type', `${type} must be ${type === 'BOOL' ? 'true or false' : 'true'}`);
    },
    close(json) {
      if (json.moreEntries()) throw notTyped();
    },
  };
}

export const TYPED = taggedDialect(Object.fromEntries(TYPES.map((type) => [type, type])));

/** Data Pipeline and EMR write the names of the Java SDK's fields. */
export const DATA_PIPELINE_TAGS: Record<string, ValueType> = {
  s: 'S',
  n: 'N',
  b: 'B',
  bOOL: 'BOOL',
  nULLValue: 'NULL',
  l: 'L',
  m: 'M',
  sS: 'SS',
  nS: 'NS',
  bS: 'BS',
};
export const DATA_PIPELINE = taggedDialect(DATA_PIPELINE_TAGS);

/** The base64 of the object at the cursor, which must be a Node.js Buffer as JSON.stringify writes it. */
export function readBuffer(json: JsonCursor): string {
  const { type, data, ...others } = JSON.parse(json.raw());
  const isByte = (value: unknown) => Number.isInteger(value) && value === ((value as number) & 0xff);
  if (type !== 'Buffer' || !Array.isArray(data) || !data.every(isByte) || Object.keys(others).length > 0) {
    throw new RowError('type', 'a map cannot be stored as B, unless it is {"type":"Buffer","data":[…]}');
  }
  return Buffer.from(data).toString('base64');
}

/** The elements of an array of scalars, as text. */
export function readMembers(json: JsonCursor, dialect: JsonDialect): string[] {
  const members: string[] = [];
  for (let more = json.enterArray(); more; more = json.moreElements()) {
    const type = dialect.open(json);
    if (!isScalar(type) || type === 'BOOL') throw new RowError('set', `a set cannot hold a value of type ${type}`);
    members.push(dialect.text(json, type).toString());
    dialect.close(json);
  }
  return members;
}

/** Writes the content of a value that `dialect.open` found to be of `type`. */
export function writeContent(json: JsonCursor, dialect: JsonDialect, type: ValueType, values: ValueWriter): void {
  if (type === 'S' ? values.jsonString(json) : type === 'N' && values.jsonNumber(json)) return;
  if (isScalar(type)) writeScalar(values, type, dialect.text(json, type));
  else if (type === 'M') {
    const mark = values.openMap();
    for (let more = json.enterObject(); more; more = json.moreEntries()) {
      values.entry(mark, json);
      writeValue(json, dialect, values);
    }
    values.closeMap(mark);
  } else if (type === 'L') {
    values.openList();
    for (let more = json.enterArray(), isFirst = true; more; more = json.moreElements(), isFirst = false) {
      values.element(isFirst);
      writeValue(json, dialect, values);
    }
    values.closeList();
  } else if (type === 'NULL') {
    dialect.text(json, type);
    values.null();
  } else values.set(type, readMembers(json, PLAIN));
}

export function writeValue(json: JsonCursor, dialect: JsonDialect, values: ValueWriter): void {
  writeContent(json, dialect, dialect.open(json), values);
  dialect.close(json);
}
