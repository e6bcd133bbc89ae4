// JavaScript values to DynamoDB JSON, for the library's objects and a transform's results.
// The item writer validates what comes of it, so NaN and the like pass here.
import { ByteWriter, CLOSE_BRACE, COMMA, OPEN_BRACE } from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';
import { ExactNumber } from './exact-number.js';
import { RowError } from './row-error.js';
import { FALSE, labelFor, NULL, OPEN_L, TRUE, writeLabel, writeQuoted } from './wire-text.js';

/** Past DynamoDB's own limit, which the item writer enforces; this one ends cycles. */
const MAX_DEPTH = 64;
const MAX_REMEMBERED_NAMES = 2000;
const MAX_REMEMBERED_NAME_LENGTH = 200;

// Unlike the value writer's, these stop short of the quote or brace, which the text or the item brings.
const STRING = new Literal('{"S":');
const NUMBER = new Literal('{"N":');
const MAP = new Literal('{"M":');

const labels = new Map<string, Literal>();

function rememberedLabel(name: string): Literal | undefined {
  let label = labels.get(name);
  if (label === undefined && labels.size < MAX_REMEMBERED_NAMES && name.length <= MAX_REMEMBERED_NAME_LENGTH) {
    label = labelFor(name);
    labels.set(name, label);
  }
  return label;
}

function unstorable(value: unknown): RowError {
  if (typeof value !== 'object') return new RowError('type', `a value of type ${typeof value} cannot be stored`);
  const className = value?.constructor?.name || 'an unnamed class';
  return new RowError('type', `an instance of ${className} cannot be stored; pass a plain object, or give it toJSON`);
}

/** An instance of a class may keep its meaning in private fields and getters, so its own properties are no copy of it. */
function isPlainObject(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return true;
  // Another realm, such as a test runner's, has an Object.prototype of its own.
  return Object.getPrototypeOf(prototype) === null && (prototype.constructor?.name ?? 'Object') === 'Object';
}

const hasToJson = (value: unknown): value is { toJSON(): unknown } =>
  typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === 'function';

/** The digits of the SDK's NumberValue. It is known by its method, since the caller has a copy of the SDK of its own. */
function digitsOfNumberValue(value: { toAttributeValue?: unknown }): string | undefined {
  const digits = typeof value.toAttributeValue === 'function' ? value.toAttributeValue()?.N : undefined;
  return typeof digits === 'string' ? digits : undefined;
}

function objectFromMap(map: Map<unknown, unknown>): object {
  const object = Object.fromEntries(map);
  const hasOtherKey = [...map.keys()].some((key) => typeof key !== 'string' && typeof key !== 'number');
  if (hasOtherKey || Object.keys(object).length < map.size) {
    throw new RowError('name', 'the keys of a Map must be strings or numbers, and differ as text');
  }
  return object;
}

function writeText(out: ByteWriter, tag: Literal, text: string): void {
  out.literal(tag);
  writeQuoted(out, text);
  out.byte(CLOSE_BRACE);
}

function writeSet(out: ByteWriter, set: Set<unknown>, depth: number): void {
  const list = new ByteWriter();
  writeValue(list, [...set], depth);
  const members: [string, unknown][] = JSON.parse(list.toString()).L.flatMap(Object.entries);
  const type = members[0]?.[0] ?? 'S';
  if (!['S', 'N', 'B'].includes(type) || members.some(([each]) => each !== type)) {
    throw new RowError('set', 'a set must hold only strings, only numbers or only binary values');
  }
  out.text(`{"${type}S":${JSON.stringify(members.map(([, text]) => text))}}`);
}

function writeEntries(out: ByteWriter, value: object, depth: number): void {
  const entries = (value instanceof Map ? objectFromMap(value) : value) as Record<string, unknown>;
  if (!isPlainObject(entries)) throw unstorable(value);
  out.byte(OPEN_BRACE);
  const start = out.end;
  for (const name of Object.keys(entries)) {
    const entry = entries[name];
    if (entry === undefined) continue;
    if (out.end > start) out.byte(COMMA);
    writeLabel(out, name, rememberedLabel(name));
    writeValue(out, entry, depth + 1);
  }
  out.byte(CLOSE_BRACE);
}

function writeObject(out: ByteWriter, value: object, depth: number): void {
  if (depth > MAX_DEPTH) throw new RowError('depth', 'the value nests too deeply, or holds itself');
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new RowError('type', 'a date is invalid');
  const digits = value instanceof ExactNumber ? String(value.text) : digitsOfNumberValue(value);
  if (digits !== undefined) writeText(out, NUMBER, digits);
  else if (Array.isArray(value)) {
    out.literal(OPEN_L);
    for (let i = 0; i < value.length; i++) {
      if (i > 0) out.byte(COMMA);
      writeValue(out, value[i] ?? null, depth + 1);
    }
    out.text(']}');
  } else if (value instanceof Set) writeSet(out, value, depth);
  else if (value instanceof Uint8Array || value instanceof ArrayBuffer)
    out.text(`{"B":"${Buffer.from(value as Uint8Array).toString('base64')}"}`);
  else if (hasToJson(value)) writeValue(out, value.toJSON(), depth + 1);
  else {
    out.literal(MAP);
    writeEntries(out, value, depth);
    out.byte(CLOSE_BRACE);
  }
}

function writeValue(out: ByteWriter, value: unknown, depth: number): void {
  if (typeof value === 'string') writeText(out, STRING, value);
  else if (typeof value === 'number' || typeof value === 'bigint') writeText(out, NUMBER, `${value}`);
  else if (typeof value === 'boolean') out.literal(value ? TRUE : FALSE);
  else if (value === null) out.literal(NULL);
  else if (typeof value === 'object') writeObject(out, value, depth);
  else throw unstorable(value);
}

/** Appends an object as one item, or throws having written nothing. Undefined properties are left out. */
export function marshalItem(out: ByteWriter, given: unknown): void {
  const row = hasToJson(given) ? given.toJSON() : given;
  if (typeof row !== 'object' || row === null || Array.isArray(row))
    throw new RowError('type', 'a row must be an object');
  const start = out.end;
  try {
    writeEntries(out, row, 0);
  } catch (error) {
    out.end = start;
    throw error;
  }
}
