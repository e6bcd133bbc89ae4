// JavaScript values to DynamoDB JSON and back, for the library's objects and for transforms.
import { canonicalNumber } from './number.js';
import { RowError } from './row-error.js';

/** A number that a double cannot hold. It is stored with every digit; arithmetic on it rounds. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  [Symbol.toPrimitive](hint: string): string | number {
    return hint === 'number' ? Number(this.text) : this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

/** Past DynamoDB's own limit, which the item writer enforces; this one ends cycles. */
const MAX_DEPTH = 64;
const MAX_REMEMBERED_NAMES = 2000;
/** Text that JSON holds as it stands, which saves a call into the serialiser. */
const PLAIN_TEXT = /^[ !#-[\]-\ud7ff]*$/;

const jsonString = (text: string) => (PLAIN_TEXT.test(text) ? `"${text}"` : JSON.stringify(text));

const labels = new Map<string, string>();

function labelOf(name: string): string {
  let label = labels.get(name);
  if (label === undefined) {
    label = `${JSON.stringify(name)}:`;
    if (labels.size < MAX_REMEMBERED_NAMES) labels.set(name, label);
  }
  return label;
}

const unstorable = (value: unknown) =>
  new RowError(
    'type',
    `a value of type ${typeof value === 'object' ? value?.constructor?.name : typeof value} cannot be stored`,
  );

function marshalSet(set: Set<unknown>): string {
  const members = [...set].map((member) => Object.entries<string>(JSON.parse(marshalValue(member)))[0]!);
  const type = members[0]?.[0] ?? 'S';
  if (!['S', 'N', 'B'].includes(type) || members.some(([each]) => each !== type)) {
    throw new RowError('set', 'a set must hold only strings, only numbers or only binary values');
  }
  return `{"${type}S":${JSON.stringify(members.map(([, text]) => text))}}`;
}

function marshalEntries(value: object, depth: number): string {
  let text = '';
  const entries = (value instanceof Map ? Object.fromEntries(value) : value) as Record<string, unknown>;
  // Arrays, promises, errors and the like keep their content where Object.keys does not find it.
  if (entries.constructor !== Object && Object.prototype.toString.call(entries) !== '[object Object]')
    throw unstorable(value);
  for (const name of Object.keys(entries)) {
    const entry = entries[name];
    if (entry !== undefined) text += (text ? ',' : '') + labelOf(name) + marshalValue(entry, depth + 1);
  }
  return `{${text}}`;
}

function marshalObject(value: object, depth: number): string {
  if (depth > MAX_DEPTH) throw new RowError('depth', 'the value nests too deeply, or holds itself');
  if (Array.isArray(value))
    return `{"L":[${Array.from(value, (each) => marshalValue(each ?? null, depth + 1)).join()}]}`;
  if (value instanceof ExactNumber) return `{"N":${jsonString(value.text)}}`;
  if (value instanceof Set) return marshalSet(value);
  if (ArrayBuffer.isView(value)) {
    return `{"B":"${Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')}"}`;
  }
  if (value instanceof ArrayBuffer) return marshalObject(new Uint8Array(value), depth);
  if (value instanceof Date && Number.isNaN(value.getTime())) throw new RowError('type', 'a date is invalid');
  if ('toJSON' in value && typeof value.toJSON === 'function') return marshalValue(value.toJSON(), depth + 1);
  return `{"M":${marshalEntries(value, depth)}}`;
}

/** A value as DynamoDB JSON. The item writer validates it afterwards, so NaN passes here. */
export function marshalValue(value: unknown, depth = 0): string {
  switch (typeof value) {
    case 'string':
      return `{"S":${jsonString(value)}}`;
    case 'number':
    case 'bigint':
      return `{"N":"${value}"}`;
    case 'boolean':
      return value ? '{"BOOL":true}' : '{"BOOL":false}';
    case 'object':
      return value === null ? '{"NULL":true}' : marshalObject(value, depth);
    default:
      throw unstorable(value);
  }
}

/** An object as one item of DynamoDB JSON. Undefined properties are left out. */
export function marshalItem(row: unknown): string {
  if (typeof row !== 'object' || row === null || Array.isArray(row))
    throw new RowError('type', 'a row must be an object');
  return marshalEntries(row, 0);
}

/** An item as JSON.parse gives it from the wire. */
export type WireItem = Record<string, WireValue>;
export interface WireValue {
  S?: string;
  N?: string;
  B?: string;
  BOOL?: boolean;
  NULL?: true;
  L?: WireValue[];
  M?: WireItem;
  SS?: string[];
  NS?: string[];
  BS?: string[];
}

/** Any decimal of up to this many digits survives a double. */
const SAFE_DIGITS = 15;

function toNumber(text: string): number | bigint | ExactNumber {
  const double = Number(text);
  if (text.length <= SAFE_DIGITS || roundTrips(double, text)) return double;
  return text.includes('.') ? new ExactNumber(text) : BigInt(text);
}

function roundTrips(double: number, text: string): boolean {
  return Math.abs(double) <= Number.MAX_SAFE_INTEGER && canonicalNumber(String(double)) === text;
}

const toBinary = (base64: string) => Buffer.from(base64, 'base64');

function unmarshalValue(value: WireValue): unknown {
  if (value.S !== undefined) return value.S;
  if (value.N !== undefined) return toNumber(value.N);
  if (value.BOOL !== undefined) return value.BOOL;
  if (value.M) return unmarshalItem(value.M);
  if (value.L) return value.L.map(unmarshalValue);
  if (value.B !== undefined) return toBinary(value.B);
  const members = value.SS ?? value.NS?.map(toNumber) ?? value.BS?.map(toBinary);
  return members ? new Set<unknown>(members) : null;
}

/** Turns a parsed item with canonical numbers into a plain object, in place. */
export function unmarshalItem(item: WireItem): Record<string, unknown> {
  const plain: Record<string, unknown> = item;
  for (const name in item) plain[name] = unmarshalValue(item[name]!);
  return plain;
}
