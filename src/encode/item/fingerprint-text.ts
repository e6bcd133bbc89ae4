// Fingerprints in hexadecimal. Undo files hold them, so neither the digest nor its spelling may ever change.
import { ByteWriter, type Span } from '../../util/bytes.js';
import { TypedItems } from '../shape/typed-items.js';
import { DIGEST_WORDS } from './digest.js';
import { fingerprint } from './fingerprint.js';
import { NO_SCHEMA } from './item-writer.js';
import { HEX } from './json-cursor.js';
import { FINGERPRINT, type RowIndex } from './row-index.js';

export const FINGERPRINT_CHARACTERS = 8 * DIGEST_WORDS;
/** Stands for the fingerprint where there is no item. */
export const NO_ITEM = '0'.repeat(FINGERPRINT_CHARACTERS);

const DIGITS = Buffer.from('0123456789abcdef');

// These two run for every row, where a string for each would cost more than the rest of its comparison.
export function writeFingerprint(out: ByteWriter, rows: RowIndex, at: number): void {
  out.reserve(FINGERPRINT_CHARACTERS);
  const { bytes } = out;
  let { end } = out;
  for (let word = 0; word < DIGEST_WORDS; word++) {
    const bits = rows.fingerprintWordOf(at, word);
    for (let shift = 28; shift >= 0; shift -= 4) bytes[end++] = DIGITS[(bits >>> shift) & 15]!;
  }
  out.end = end;
}

/** Gives a row the fingerprint that is written at `start`, in place of its own. */
export function replaceFingerprint(rows: RowIndex, at: number, text: Uint8Array, start: number): void {
  for (let word = 0, from = start; word < DIGEST_WORDS; word++) {
    let bits = 0;
    for (let digit = 0; digit < 8; digit++) bits = (bits << 4) | HEX[text[from++]!]!;
    rows.index[at + FINGERPRINT + word] = bits;
  }
}

/** Fingerprints items that are given as DynamoDB JSON. */
export class Fingerprinter {
  readonly #typed = new TypedItems(NO_SCHEMA);
  readonly #text = new ByteWriter();

  of(item: Span | string | undefined): string {
    if (item === undefined) return NO_ITEM;
    const items = this.#typed.readText(item);
    fingerprint(items, 0);
    writeFingerprint(this.#text.clear(), items, 0);
    return this.#text.toString();
  }
}
