// DynamoDB's numbers as text: up to 38 significant digits, never through a double.
import { quoted } from '../text.js';
import { DOT, isDigit, MINUS, type Span, ZERO } from './bytes.js';
import { RowError } from './row-error.js';

const MAX_DIGITS = 38;
/** The limits of `point` in 0.digits x 10^point. */
const MAX_POINT = 126;
const MIN_POINT = -129;
const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/**
 * For a short plain decimal, the end of its canonical spelling, which leaves out zeros that end a fraction.
 * -1 for anything else, which `canonicalNumber` decides.
 */
export function plainNumberEnd({ bytes, start, end }: Span): number {
  if (end - start > MAX_DIGITS) return -1;
  const first = bytes[start] === MINUS ? start + 1 : start;
  let at = first;
  while (at < end && isDigit(bytes[at]!)) at++;
  if (at === first || (bytes[first] === ZERO && at > first + 1)) return -1;
  let canonicalEnd = at;
  if (at < end && bytes[at] === DOT) {
    for (at++; at < end && isDigit(bytes[at]!); at++) if (bytes[at] !== ZERO) canonicalEnd = at + 1;
  }
  const isNegativeZero = first > start && canonicalEnd === first + 1 && bytes[first] === ZERO;
  return at < end || isNegativeZero ? -1 : canonicalEnd;
}

/** The one spelling of a number: no exponent, no plus sign, no needless zeros. Equal numbers get equal text. */
export function canonicalNumber(text: string): string {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
  const written = whole + fraction;
  if (!written) throw new RowError('number', `${quoted(text)} is not a number`);
  const first = written.search(/[1-9]/);
  if (first < 0) return '0';
  let last = written.length;
  while (written[last - 1] === '0') last--;
  const digits = written.slice(first, last);
  const point = whole.length - first + Number(exponent);
  if (digits.length > MAX_DIGITS) throw new RowError('number', `${quoted(text)} has more than 38 significant digits`);
  if (point > MAX_POINT || point < MIN_POINT) {
    throw new RowError('number', `${quoted(text)} is outside DynamoDB's range of 1e-130 to 9.9e125`);
  }
  const minus = sign === '-' ? '-' : '';
  if (point <= 0) return `${minus}0.${'0'.repeat(-point)}${digits}`;
  if (point >= digits.length) return minus + digits.padEnd(point, '0');
  return `${minus}${digits.slice(0, point)}.${digits.slice(point)}`;
}

/** Stored size of a canonical number: one byte, one per pair of digits counted from the point, one for a minus. */
export function numberSize(bytes: Buffer, start: number, end: number): number {
  let point = end;
  let first = -1;
  let last = -1;
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (byte === DOT) point = at;
    else if (byte > ZERO) {
      if (first < 0) first = at;
      last = at;
    }
  }
  if (first < 0) return 1;
  const highestPair = (first < point ? point - first - 1 : point - first) >> 1;
  const lowestPair = (last < point ? point - last - 1 : point - last) >> 1;
  return 2 + highestPair - lowestPair + (bytes[start] === MINUS ? 1 : 0);
}
