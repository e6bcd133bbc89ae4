// Most values need no change of spelling, and most rows repeat the text between their values. A reader describes what it
// expects as shortcuts, and one loop then copies value after value. Whatever fits none is left to the reader.
import { type Attribute, NO_KEY_LIMIT } from '../item/attribute.js';
import { BACKSLASH, copyWords, fourOf, type Span } from '../item/bytes.js';
import type { ItemWriter } from '../item/item-writer.js';
import { Literal } from '../item/literal.js';
import { decimal, MAX_DIGITS, scanDecimal } from '../item/number.js';
import { isShortEscape } from '../item/value-writer.js';
import type { Column } from './column.js';
import type { Capture } from './template-writer.js';

/** A way of writing a value in the input. */
export interface Spelling {
  /** Absent where the text stands for no value. */
  type?: 'S' | 'N' | 'BOOL' | 'NULL';
  /** For a boolean. Like a null, it is all in `lead`. */
  value?: boolean;
  /** Everything from the end of the value before up to this one's text. */
  lead: string;
  /** What closes the text: at most two bytes. */
  tail?: string;
  /** A byte that ends text with no tail. */
  stop?: number;
}

/** A place between two values of a row, with the shortcuts that lead on from it. */
export class Junction {
  first: Shortcut | undefined = undefined;
  count = 0;

  /** `place` is the reader's own name for it. */
  constructor(readonly place: number) {}

  /** They are tried in the order added. */
  add(shortcut: Shortcut): void {
    let last = this.first;
    while (last?.alternative) last = last.alternative;
    if (last) last.alternative = shortcut;
    else this.first = shortcut;
    this.count++;
  }
}

const TEXT = 0;
const NUMBER = 1;
const FIXED = 2;
const TEXT_CLOSING = Buffer.from('"}, ').readInt32LE();

export class Shortcut {
  alternative: Shortcut | undefined = undefined;
  readonly kind: number;
  readonly type: NonNullable<Spelling['type']>;
  readonly lead: Literal;
  /** The attribute's name and the opening of its value; all of it for a fixed one. */
  readonly opening: Literal;
  readonly tail: number;
  readonly tailLength: number;
  readonly stops: number;
  readonly leastBytes: number;
  readonly mostBytes: number;
  readonly attribute: Attribute | undefined;
  readonly capture: Capture | undefined;

  constructor(
    { attribute, capture }: Column,
    { type, value, lead, tail = '', stop = 0 }: Spelling,
    readonly next: Junction,
    keepsEmptyText: boolean,
  ) {
    this.kind = type === 'S' ? TEXT : type === 'N' ? NUMBER : FIXED;
    this.type = type ?? 'NULL';
    this.lead = new Literal(lead);
    const content = this.kind === FIXED ? `${value ?? true}},` : '"';
    this.opening = new Literal(`${JSON.stringify(attribute?.name ?? '')}:{"${this.type}":${content}`);
    this.tail = Buffer.from(tail.padEnd(2, '\0')).readInt16LE();
    this.tailLength = tail.length;
    this.stops = fourOf(stop);
    this.leastBytes = keepsEmptyText && !attribute?.keyType && !capture ? 0 : 1;
    this.mostBytes = attribute?.maxKeyBytes ?? NO_KEY_LIMIT;
    this.attribute = type && attribute;
    this.capture = type && capture;
  }
}

/** Whether a value so spelled is stored as it is, with nothing to convert, check or keep besides. */
export function allowsShortcut(
  { attribute, capture }: Column,
  { type }: Spelling,
  wanted: string | undefined,
): boolean {
  if (type === 'NULL') return !attribute?.keyType;
  return (wanted ?? type) === type && !(capture && type === 'BOOL');
}

/** Follows shortcuts through the records of one format. */
export class ShortcutWalker {
  /** Where the last walk stopped. */
  at = 0;

  constructor(
    private readonly items: ItemWriter,
    /** One of these, or the end of the record, must follow each value. */
    private readonly separator: number,
    private readonly closing: number,
    /** Whether a backslash in text starts a JSON escape. */
    private readonly isJson: boolean,
  ) {}

  /** Adds values to the item being written, from `start` on, and returns the junction at which no shortcut fitted. */
  walk(from: Junction, { bytes, view: source, reach }: Span, start: number, end: number): Junction {
    const { items, separator, closing } = this;
    const { out } = items.values;
    let junction = from;
    let at = start;
    const limit = Math.min(end, reach - Literal.OVERREAD);
    let shortcut = from.first;
    while (shortcut !== undefined) {
      const { lead, kind, opening, attribute, capture, tailLength } = shortcut;
      const first = at + lead.length;
      if (first > limit || !lead.isAt(source, at)) {
        shortcut = shortcut.alternative;
        continue;
      }
      out.reserve(opening.length + limit - first);
      const { view: target, end: before } = out;
      let to = opening.writeAt(target, before);
      let last = first;
      let size = 1;
      let fits = true;
      if (kind === TEXT) {
        const shift = to - first;
        let escapes = 0;
        last = copyWords(source, first, limit, target, shift, shortcut.stops);
        while (
          this.isJson &&
          last + 2 < limit &&
          bytes[last] === BACKSLASH &&
          !capture &&
          isShortEscape(bytes[last + 1]!)
        ) {
          target.setInt16(last + shift, source.getInt16(last));
          last = copyWords(source, last + 2, limit, target, shift, 0);
          escapes++;
        }
        if (last > limit) last = limit;
        to = last + shift;
        size = last - first - escapes;
        fits = size >= shortcut.leastBytes && size <= shortcut.mostBytes;
      } else if (kind === NUMBER) {
        last = scanDecimal(bytes, first, limit);
        fits = last >= 0 && last - first <= MAX_DIGITS;
        for (let i = first; fits && i < decimal.canonicalEnd; i++) target.setUint8(to++, bytes[i]!);
        size = decimal.size;
      }
      const after = last + tailLength;
      fits &&=
        after <= limit &&
        (after === end || bytes[after] === separator || bytes[after] === closing) &&
        (tailLength === 0 || (source.getInt16(last, true) ^ shortcut.tail) << (-8 * tailLength) === 0) &&
        (attribute === undefined || !items.has(attribute));
      if (!fits) {
        shortcut = shortcut.alternative;
        continue;
      }
      if (attribute !== undefined) {
        if (kind !== FIXED) {
          target.setInt32(to, TEXT_CLOSING, true);
          to += 3;
        }
        out.end = to;
        items.record(attribute, shortcut.type, before + attribute.label.length, to - 1, size);
      }
      if (capture !== undefined && kind !== FIXED) capture.keepScalar(shortcut.type, bytes, first, last);
      at = after;
      junction = shortcut.next;
      shortcut = junction.first;
    }
    this.at = at;
    return junction;
  }
}
