// A 128-bit digest of what an item means. The value writer has already made every spelling canonical,
// so all that is left is to ignore the order of names: a map's digest is the sum of its entries' digests.
import { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, COMMA, QUOTE, type Span } from '../../util/bytes.js';
import type { Attribute } from './attribute.js';
import { clearDigest, digestInto, sameDigest } from './digest.js';
import type { ItemWriter } from './item-writer.js';
import { FINGERPRINT, IS_DELETE } from './row-index.js';

const [LIST, MAP] = Buffer.from('LM');
/** The length of `{"M":` and of `{"L":`. */
const TAG = 5;

/** Four words for each level of the walk, which takes two levels for each of nesting. */
const digests = new Int32Array(4 * 72);

function stringEnd(bytes: Buffer, opening: number): number {
  let at = opening + 1;
  while (bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}

/** Folds the bytes from `from` to the end of the value at `start` into the digest at `level`. Returns that end. */
function value(wire: Span, from: number, start: number, level: number): number {
  const { bytes, view } = wire;
  const tag = bytes[start + 2];
  let at = start + TAG;
  if (tag === MAP) {
    at = map(wire, at, level + 4);
    for (let word = 0; word < 4; word++) digests[level + word]! ^= digests[level + 4 + word]!;
    digestInto(digests, level, view, from, start + TAG);
  } else if (tag === LIST) {
    digestInto(digests, level, view, from, ++at);
    while (bytes[at] !== CLOSE_BRACKET) at = value(wire, at, bytes[at] === COMMA ? at + 1 : at, level);
    digestInto(digests, level, view, at, ++at);
  } else {
    for (at = start + 1; bytes[at] !== CLOSE_BRACE; ) at = bytes[at] === QUOTE ? stringEnd(bytes, at) : at + 1;
    digestInto(digests, level, view, from, at);
  }
  return at + 1;
}

function map(wire: Span, opening: number, level: number): number {
  const { bytes } = wire;
  clearDigest(digests, level);
  let at = opening + 1;
  while (bytes[at] !== CLOSE_BRACE) {
    if (bytes[at] === COMMA) at++;
    clearDigest(digests, level + 4);
    at = value(wire, at, stringEnd(bytes, at) + 1, level + 4);
    for (let word = 0; word < 4; word++) digests[level + word]! += digests[level + 4 + word]!;
  }
  return at + 1;
}

/** Leaves the digest of an attribute's name and value in the first four words of `digests`. */
function digestAttribute(wire: Span, { nameDigest, type, start, end }: Attribute): void {
  for (let word = 0; word < 4; word++) digests[word] = nameDigest[word]!;
  if (type === 'M' || type === 'L') value(wire, start, start, 0);
  // Two bytes at each end tell nothing that the rest does not, and would often take a further round.
  else digestInto(digests, 0, wire.view, start + 2, end - 2);
}

/** Whether an attribute has the same value in the last items of two writers. */
export function hasSameValue(wire: Span, attribute: Attribute, otherWire: Span, other: Attribute): boolean {
  const { type, start, end } = attribute;
  if (end - start !== other.end - other.start) return false;
  if (sameBytes(wire.view, start, otherWire.view, other.start, end - start)) return true;
  // Only the entries of a map may stand in another order.
  if (type !== 'M' && type !== 'L') return false;
  digestAttribute(wire, attribute);
  const digest = digests.slice(0, 4);
  digestAttribute(otherWire, other);
  return sameDigest(digest, 0, digests, 0);
}

/** A value is at least four bytes long, so its last word may overlap the one before. */
function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  for (let at = 0; at < length - 4; at += 4)
    if (a.getInt32(aStart + at, true) !== b.getInt32(bStart + at, true)) return false;
  return a.getInt32(aStart + length - 4, true) === b.getInt32(bStart + length - 4, true);
}

/** Sets the fingerprint of the item that was ended last, whose description starts at `at`. */
export function fingerprint({ index, present, presentCount, values: { out } }: ItemWriter, at: number): void {
  clearDigest(index, at + FINGERPRINT);
  // A delete leaves no item, which must not be taken for an item that is only its key.
  if (index[at + IS_DELETE]) return;
  for (let i = 0; i < presentCount; i++) {
    digestAttribute(out, present[i]!);
    for (let word = 0; word < 4; word++) index[at + FINGERPRINT + word]! += digests[word]!;
  }
}
