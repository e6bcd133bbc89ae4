// Converts between plain rows and DynamoDB items. It shares no logic with src, so that a fault there cannot hide
// itself. ExactNumber only holds a text.
import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { ExactNumber } from '../../src/encode/item/exact-number.js';

export type Row = Record<string, unknown>;
// biome-ignore lint/suspicious/noExplicitAny: the JSON of any operation
export type Json = any;
/** Binary values are bytes in the SDK's items, and base64 text in items parsed from JSON. */
type Binary = Uint8Array | string;

const mapValues = <A, B>(object: Record<string, A>, convert: (value: A) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));

/** A number without exponent or needless zeros, since servers differ in how they spell it. */
function plainDecimal(text: string): string {
  const [, sign, whole, fraction = '', exponent = 0] = /^(-?)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(text)!;
  const zeros = '0'.repeat(Math.abs(Number(exponent)));
  const digits = zeros + whole + fraction + zeros;
  const point = zeros.length + whole!.length + Number(exponent);
  const before = digits.slice(0, point).replace(/^0+/, '') || '0';
  const after = digits.slice(point).replace(/0+$/, '');
  return sign + (after ? `${before}.${after}` : before);
}

function fromNumber(text: string): number | bigint | ExactNumber {
  const decimal = plainDecimal(text);
  const double = Number(decimal);
  if (Math.abs(double) <= Number.MAX_SAFE_INTEGER && plainDecimal(String(double)) === decimal) return double;
  return decimal.includes('.') ? new ExactNumber(decimal) : BigInt(decimal);
}

const fromBinary = (value: Binary) => (typeof value === 'string' ? Buffer.from(value, 'base64') : Buffer.from(value));

function fromValue(value: AttributeValue): unknown {
  if (value.N !== undefined) return fromNumber(value.N);
  if (value.B !== undefined) return fromBinary(value.B);
  if (value.L) return value.L.map(fromValue);
  if (value.M) return fromItem(value.M);
  if (value.SS) return new Set(value.SS);
  if (value.NS) return new Set(value.NS.map(fromNumber));
  if (value.BS) return new Set(value.BS.map(fromBinary));
  return value.NULL ? null : (value.S ?? value.BOOL);
}

export const fromItem = (item: object): Row => mapValues(item as Record<string, AttributeValue>, fromValue);

function toValue(value: unknown): AttributeValue {
  if (value === null) return { NULL: true };
  if (typeof value === 'string') return { S: value };
  if (typeof value === 'boolean') return { BOOL: value };
  if (typeof value !== 'object' || value instanceof ExactNumber) return { N: String(value) };
  if (value instanceof Uint8Array) return { B: value };
  if (Array.isArray(value)) return { L: value.map(toValue) };
  if (!(value instanceof Set)) return { M: toItem(value as Row) };
  const members = [...value].map(toValue);
  if (members[0]?.N !== undefined) return { NS: members.map(({ N }) => N!) };
  if (members[0]?.B !== undefined) return { BS: members.map(({ B }) => B!) };
  return { SS: members.map(({ S }) => S!) };
}

/** Undefined properties are left out. */
export const toItem = (row: Row): Record<string, AttributeValue> =>
  mapValues(Object.fromEntries(Object.entries(row).filter(([, value]) => value !== undefined)), toValue);

function bytesAsBase64(this: Row, name: string, value: unknown): unknown {
  return this[name] instanceof Uint8Array ? Buffer.from(this[name]).toString('base64') : value;
}

/** A row as DynamoDB JSON. */
export const toWireText = (row: unknown): string => JSON.stringify(toItem(row as Row), bytesAsBase64);
