// Counts what a run does to the table's items and to each of their attributes, and keeps a few examples.
import type { Attribute } from '../../../encode/item/attribute.js';
import { hasSameValue } from '../../../encode/item/fingerprint.js';
import { NO_SCHEMA } from '../../../encode/item/item-writer.js';
import type { WireItem } from '../../../encode/item/unmarshal.js';
import { TypedItems } from '../../../encode/shape/typed-items.js';
import type { AttributeChanges, ChangedItem } from '../../../summary.js';
import type { Span } from '../../../util/bytes.js';

/** Where names are data there is no end to them, and the first ones tell the story. */
const MOST_ATTRIBUTES = 1000;
const EXAMPLES = { added: 2, changed: 3, deleted: 2 };

export type AttributeChange = keyof AttributeChanges;

/** An item or a key in DynamoDB JSON. */
export type ItemText = Span | string;

export const parseItem = (text: ItemText): WireItem => JSON.parse(text.toString());

/** A NULL is the absence of a value of any type, so to gain or lose one is no change of type. */
const keepsType = (was: Attribute, is: Attribute) => was.type === is.type || was.type === 'NULL' || is.type === 'NULL';

/** Compares items as bytes, since parsing both would take several times as long as loading one. */
export class ItemComparer {
  readonly #before = new TypedItems(NO_SCHEMA);
  readonly #after = new TypedItems(NO_SCHEMA);

  /** The attributes in which two items differ. */
  changes(beforeText: ItemText, afterText: ItemText): [name: string, change: AttributeChange][] {
    const before = this.#before.readText(beforeText);
    const after = this.#after.readText(afterText);
    const changes: [string, AttributeChange][] = [];
    let kept = 0;
    for (let i = 0; i < before.presentCount; i++) {
      const was = before.present[i]!;
      const is = after.presentAttribute(was.name);
      if (is) kept++;
      if (!is) changes.push([was.name, 'removed']);
      else if (!hasSameValue(before.values.out, was, after.values.out, is))
        changes.push([was.name, keepsType(was, is) ? 'changed' : 'retyped']);
    }
    for (let i = 0; kept < after.presentCount && i < after.presentCount; i++) {
      const { name } = after.present[i]!;
      if (!before.presentAttribute(name)) changes.push([name, 'added']);
    }
    return changes;
  }
}

export class Changes {
  added = 0;
  changed = 0;
  unchanged = 0;
  deleted = 0;
  readonly examples: ChangedItem[] = [];
  readonly #byAttribute = new Map<string, AttributeChanges>();

  addItem(key: ItemText, item: ItemText): void {
    if (this.added++ < EXAMPLES.added) this.examples.push({ key: parseItem(key), after: parseItem(item) });
  }

  deleteItem(key: ItemText, item: ItemText): void {
    if (this.deleted++ < EXAMPLES.deleted) this.examples.push({ key: parseItem(key), before: parseItem(item) });
  }

  changeItem(key: ItemText, before: ItemText, after: ItemText, changes: [string, AttributeChange][]): void {
    if (this.changed++ < EXAMPLES.changed)
      this.examples.push({ key: parseItem(key), before: parseItem(before), after: parseItem(after) });
    for (const [name, change] of changes) {
      if (!this.#byAttribute.has(name) && this.#byAttribute.size < MOST_ATTRIBUTES)
        this.#byAttribute.set(name, { added: 0, changed: 0, removed: 0, retyped: 0 });
      const counts = this.#byAttribute.get(name);
      if (counts) counts[change]++;
    }
  }

  /** Examples hold users' data, so only a preview has them. */
  summary(isPreview = false) {
    const { added, changed, unchanged, deleted, examples } = this;
    const changes = Object.fromEntries(this.#byAttribute);
    return { added, changed, unchanged, deleted, changes, ...(isPreview && { examples }) };
  }
}
