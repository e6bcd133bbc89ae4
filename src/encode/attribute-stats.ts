// What `check` and the hints want to know of items, noted while the workers have them in hand.

import { count, quoted } from '../util/text.js';
import type { Attribute } from './item/attribute.js';
import type { ItemWriter } from './item/item-writer.js';
import { TYPES, type ValueType } from './item/wire-text.js';

export interface TtlCounts {
  expired: number;
  milliseconds: number;
  notNumbers: number;
}

export type TypeCounts = Partial<Record<ValueType, number>>;

export interface AttributeStats {
  /** Items by attribute and type. */
  types: Map<string, TypeCounts>;
  /** The names of one-off attributes, whose types are not counted. */
  oneOffNames: string[];
  ttl: TtlCounts;
}

export const noAttributeStats = (): AttributeStats => ({
  types: new Map(),
  oneOffNames: [],
  ttl: { expired: 0, milliseconds: 0, notNumbers: 0 },
});

/** In seconds this is the year 5138; in milliseconds, 1973. */
const LOOKS_LIKE_MILLISECONDS = 1e11;
const NUMBER_TAG = '{"N":"'.length;
const MAX_ATTRIBUTES = 1000;

export function mergeAttributeStats(into: AttributeStats, { types, ttl }: AttributeStats): void {
  for (const kind of ['expired', 'milliseconds', 'notNumbers'] as const) into.ttl[kind] += ttl[kind];
  for (const [name, counts] of types) {
    const total = into.types.get(name) ?? {};
    for (const type of TYPES) if (counts[type]) total[type] = (total[type] ?? 0) + counts[type];
    if (into.types.size < MAX_ATTRIBUTES) into.types.set(name, total);
  }
}

export function ttlWarning(attribute: string, { expired, milliseconds, notNumbers }: TtlCounts): string | undefined {
  const faults = [
    milliseconds > 0 && `${count(milliseconds)} look like milliseconds, and will not expire`,
    notNumbers > 0 && `${count(notNumbers)} are not numbers, and will not expire`,
    expired > 0 && `${count(expired)} are in the past`,
  ].filter(Boolean);
  return faults.length > 0
    ? `Of the values seen in the time to live ${quoted(attribute)}, ${faults.join('; ')}.`
    : undefined;
}

/** Counts the attributes' types and the doubtful times to live of one chunk's items. */
export class AttributeCounter {
  readonly #ttl = noAttributeStats().ttl;
  readonly #counted: Attribute[] = [];
  readonly #oneOffNames = new Set<string>();
  readonly #ttlAttribute: Attribute | undefined;
  readonly #nowSeconds = Date.now() / 1000;

  constructor(
    private readonly items: ItemWriter,
    private readonly countsTypes: boolean,
    ttl: string | undefined,
  ) {
    this.#ttlAttribute = ttl === undefined ? undefined : items.attribute(ttl);
  }

  countLastItem(): void {
    const { present, presentCount } = this.items;
    for (let i = 0; i < presentCount; i++) {
      const attribute = present[i]!;
      if (attribute === this.#ttlAttribute) this.#countTtl(attribute);
      if (!this.countsTypes) continue;
      if (attribute.isOneOff) {
        this.#oneOffNames.add(attribute.name);
        continue;
      }
      if (!attribute.typeCounts) this.#counted.push(attribute);
      attribute.typeCounts ??= new Int32Array(TYPES.length);
      let type = 0;
      while (TYPES[type] !== attribute.type) type++;
      attribute.typeCounts[type]!++;
    }
  }

  #countTtl({ type, start, end }: Attribute): void {
    const value = Number(this.items.values.out.bytes.toString('latin1', start + NUMBER_TAG, end - 2));
    if (type !== 'N') this.#ttl.notNumbers += type === 'NULL' ? 0 : 1;
    else if (value >= LOOKS_LIKE_MILLISECONDS) this.#ttl.milliseconds++;
    else if (value < this.#nowSeconds) this.#ttl.expired++;
  }

  finish(): AttributeStats {
    const types = new Map<string, TypeCounts>();
    for (const attribute of this.#counted) {
      types.set(attribute.name, Object.fromEntries(TYPES.map((type, i) => [type, attribute.typeCounts![i]])));
      attribute.typeCounts = undefined;
    }
    return { types, oneOffNames: [...this.#oneOffNames], ttl: this.#ttl };
  }
}
