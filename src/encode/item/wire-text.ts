// The types and the fixed parts of DynamoDB JSON.
import { BACKSLASH, type ByteWriter, COLON, QUOTE, SPACE } from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';

export const TYPES = ['S', 'N', 'B', 'BOOL', 'NULL', 'L', 'M', 'SS', 'NS', 'BS'] as const;
export type ValueType = (typeof TYPES)[number];
export type SetType = 'SS' | 'NS' | 'BS';

export const OPEN_S = new Literal('{"S":"');
export const OPEN_N = new Literal('{"N":"');
export const OPEN_L = new Literal('{"L":[');
export const CLOSE_L = new Literal(']}');
export const OPEN_M = new Literal('{"M":{');
export const CLOSE_M = new Literal('}}');
export const TRUE = new Literal('{"BOOL":true}');
export const FALSE = new Literal('{"BOOL":false}');
export const NULL = new Literal('{"NULL":true}');

/** A name as it stands before its value. */
export const labelFor = (name: string): Literal => new Literal(`${JSON.stringify(name)}:`);

/** A name and the opening of its value as one literal, which saves a write. A boolean or a null is there in full. */
export function labelledOpening(name: string, type: 'S' | 'N' | 'BOOL' | 'NULL', isTrue = true): Literal {
  const openings = { S: OPEN_S, N: OPEN_N, BOOL: isTrue ? TRUE : FALSE, NULL };
  return new Literal(labelFor(name).text + openings[type].text);
}

/** Up to this many characters, a loop is quicker than the calls into the serialiser and the encoder. */
const SHORT_TEXT = 200;

/** Users' strings come in so many inner forms that looking this up on each would cost more than the call. */
const { charCodeAt } = String.prototype;

/** False, having written nothing, for text that is long, or needs escapes or surrogates. */
function writesShortText(out: ByteWriter, text: string): boolean {
  const { length } = text;
  if (length > SHORT_TEXT) return false;
  out.reserve(3 * length + 2);
  const { bytes } = out;
  let end = out.end;
  bytes[end++] = QUOTE;
  for (let i = 0; i < length; i++) {
    const unit = charCodeAt.call(text, i);
    if (unit < SPACE || unit === QUOTE || unit === BACKSLASH || unit >= 0xd800) return false;
    if (unit < 0x80) bytes[end++] = unit;
    else {
      if (unit >= 0x800) bytes[end++] = 0xe0 | (unit >> 12);
      bytes[end++] = unit >= 0x800 ? 0x80 | ((unit >> 6) & 0x3f) : 0xc0 | (unit >> 6);
      bytes[end++] = 0x80 | (unit & 0x3f);
    }
  }
  bytes[end++] = QUOTE;
  out.end = end;
  return true;
}

/** Writes a JSON string. */
export function writeQuoted(out: ByteWriter, text: string): void {
  if (!writesShortText(out, text)) out.text(JSON.stringify(text));
}

/** Writes a name before its value. `label` is from `labelFor`, where the name is worth remembering. */
export function writeLabel(out: ByteWriter, name: string, label: Literal | undefined): void {
  if (label) out.literal(label);
  else {
    writeQuoted(out, name);
    out.byte(COLON);
  }
}
