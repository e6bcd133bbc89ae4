import type { KeyAttribute, Schema } from '../../table/table.js';
import { CLOSE_BRACE, COMMA, OPEN_BRACE } from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';
import { count, quoted } from '../../util/text.js';
import { Attribute } from './attribute.js';
import { clearDigest, digestInto } from './digest.js';
import { RowError } from './row-error.js';
import {
  BETWEEN_ITEMS,
  END,
  IS_DELETE,
  KEY,
  KEY_VALUES,
  PARTITION,
  RowIndex,
  SIZE,
  START,
  strideOf,
  UNITS,
} from './row-index.js';
import { ValueWriter } from './value-writer.js';
import { type ValueType, writeLabel } from './wire-text.js';

const MAX_ITEM_BYTES = 409_600;
const MAX_KEY_BYTES = { partition: 2048, sort: 1024 };

const GAP = new Literal(BETWEEN_ITEMS);

export const writeUnits = (size: number): number => (size + 1023) >> 10;

/** The schema of rows on their way to a transform, which need no key and may be of any size. */
export const NO_SCHEMA: Schema = { key: [], indexes: [] };

interface IndexShape {
  key: Attribute[];
  /** A global index may have up to four attributes in its partition key. */
  partitionKey: Attribute[];
  /** Absent when the index holds the whole item. */
  held?: Attribute[];
  /** 0 for a local index, which draws on the table. */
  budget: number;
}

/** Every format feeds this writer, which alone validates items against the table and works out their cost. */
export class ItemWriter extends RowIndex {
  readonly values = new ValueWriter();
  rowCount = 0;
  /** Write units of the last item's entry in each index of the schema. */
  readonly entryUnits: number[];
  /** The attributes of the item being written. */
  readonly present: Attribute[] = [];
  presentCount = 0;
  /** Whether a reader may call `markAsDelete`. */
  acceptsDeletes = false;

  readonly #attributes = new Map<string, Attribute>();
  /** Those of the item being written. */
  #oneOffs = new Map<string, Attribute>();
  readonly #key: Attribute[];
  readonly #indexes: IndexShape[];
  #item = 0;
  #start = 0;
  #size = 0;
  #isDelete = false;
  /** Room for the digest of an index's partition key. */
  readonly #digest = new Int32Array(4);

  constructor(
    schema: Schema,
    private readonly maxItemBytes = MAX_ITEM_BYTES,
  ) {
    super(new Int32Array(1 << 12), strideOf(schema));
    this.#key = schema.key.map((key) => Object.assign(this.#keyAttribute(key), { isTableKey: true }));
    let budget = 0;
    this.#indexes = schema.indexes.map(({ key: keyParts, projection, global }) => {
      const key = keyParts.map((part) => this.#keyAttribute(part));
      const projected = projection === 'all' ? undefined : projection.map((name) => this.attribute(name));
      return {
        key,
        partitionKey: key.filter((_, part) => keyParts[part]!.role === 'partition'),
        held: projected && [...new Set([...this.#key, ...key, ...projected])],
        budget: global ? ++budget : 0,
      };
    });
    this.entryUnits = schema.indexes.map(() => 0);
  }

  #keyAttribute({ name, type, role }: KeyAttribute): Attribute {
    const attribute = this.attribute(name);
    attribute.keyType = type;
    attribute.maxKeyBytes = Math.min(attribute.maxKeyBytes, MAX_KEY_BYTES[role]);
    return attribute;
  }

  attribute(name: string): Attribute {
    if (!this.#attributes.has(name)) this.#attributes.set(name, new Attribute(name));
    return this.#attributes.get(name)!;
  }

  /** As `attribute`, but a new name is remembered only until the next item begins. */
  attributeForOneItem(name: string): Attribute {
    let attribute = this.#known(name);
    if (!attribute) {
      attribute = new Attribute(name, true);
      this.#oneOffs.set(name, attribute);
    }
    return attribute;
  }

  #known(name: string): Attribute | undefined {
    return this.#attributes.get(name) ?? this.#oneOffs.get(name);
  }

  /** The attribute of this name, if the last item has it. */
  presentAttribute(name: string): Attribute | undefined {
    const attribute = this.#known(name);
    return attribute && this.has(attribute) ? attribute : undefined;
  }

  /** Forgets the finished rows. */
  clear(): void {
    this.rowCount = 0;
    this.#start = 0;
    this.values.out.clear();
  }

  /** Starts an item, discarding one that was not ended. */
  begin(): void {
    this.#item++;
    // A Map that is cleared keeps its old entries alive until the next full collection.
    if (this.#oneOffs.size > 0) this.#oneOffs = new Map();
    this.presentCount = 0;
    this.#size = 0;
    this.#isDelete = false;
    this.values.out.end = this.#start;
    this.values.out.byte(OPEN_BRACE);
  }

  /** Says that the row being written is the key of an item to delete. */
  markAsDelete(): void {
    this.#isDelete = true;
  }

  /** One value must be written to `values` between `open` and `close`. */
  open(attribute: Attribute): void {
    if (attribute.item === this.#item) throw new RowError('name', 'the row has this name twice');
    const { values } = this;
    writeLabel(values.out, attribute.name, attribute.label);
    attribute.start = values.out.end;
    values.reset();
  }

  /** Notes the value that was written last, from `start` in `values.out`, as an attribute of the item. */
  #add(attribute: Attribute, type: ValueType, start: number): void {
    const { out, size } = this.values;
    attribute.item = this.#item;
    attribute.type = type;
    attribute.start = start;
    attribute.end = out.end;
    attribute.size = size + attribute.nameSize;
    this.#size += attribute.size;
    this.present[this.presentCount++] = attribute;
    out.byte(COMMA);
  }

  /**
   * For a shortcut, which has written a name and its value from `start`. False for a repeated name or a bad key: the
   * caller then takes the bytes back, and `open` and `close` say what is wrong.
   */
  tryToAdd(attribute: Attribute, type: ValueType, start: number): boolean {
    if (this.has(attribute)) return false;
    if (attribute.keyType !== undefined && !attribute.isValidKey(type, this.values.size)) return false;
    this.#add(attribute, type, start + attribute.label!.length);
    return true;
  }

  close(attribute: Attribute): void {
    const { values } = this;
    const { type, size } = values;
    if (attribute.keyType === undefined || attribute.isValidKey(type, size)) {
      this.#add(attribute, type, attribute.start);
      return;
    }
    const isEmpty = type === 'NULL' || (size === 0 && (type === 'S' || type === 'B'));
    if (!isEmpty) throw attribute.keyError(type, size);
    // An item stays out of an index only by not having its key at all.
    values.out.end = attribute.start - attribute.label!.length;
  }

  has(attribute: Attribute): boolean {
    return attribute.item === this.#item;
  }

  /** Finishes the item, and returns where its description starts in `index`. */
  end(): number {
    const { out } = this.values;
    const size = this.#size;
    if (this.presentCount > 0) out.end--;
    out.byte(CLOSE_BRACE);
    const at = this.rowCount * this.stride;
    if (at + this.stride > this.index.length) this.#growIndex();
    const { index } = this;
    index[at + START] = this.#start;
    index[at + END] = out.end;
    index[at + SIZE] = size;
    index[at + IS_DELETE] = this.#isDelete ? 1 : 0;
    if (this.#key.length > 0) {
      this.#digestKey(at);
      this.#cost(at, size);
      if (this.#isDelete) this.#finishDelete(at);
    }
    this.rowCount++;
    out.literal(GAP);
    this.#start = out.end;
    return at;
  }

  /** Takes back the item just ended. */
  undo(): void {
    this.#start = this.index[--this.rowCount * this.stride + START]!;
  }

  /** The wire bytes of the finished rows. */
  get wire(): Buffer {
    return this.values.out.bytes.subarray(0, this.#start);
  }

  #growIndex(): void {
    const larger = new Int32Array(this.index.length * 2);
    larger.set(this.index);
    this.index = larger;
  }

  #digestKey(at: number): void {
    const { index } = this;
    clearDigest(index, at + KEY);
    for (let part = 0; part < this.#key.length; part++) {
      const { item, name, start, end } = this.#key[part]!;
      if (item !== this.#item) throw new RowError('key', `the key ${quoted(name)} is missing or empty`);
      digestInto(index, at + KEY, this.values.out.view, start, end);
      if (part === 0) index[at + PARTITION] = index[at + KEY + 3]!;
      index[at + KEY_VALUES + 2 * part] = start;
      index[at + KEY_VALUES + 2 * part + 1] = end;
    }
  }

  #cost(at: number, size: number): void {
    const { index } = this;
    let sharedSize = size;
    index[at + UNITS] = writeUnits(size);
    for (let i = 0; i < this.#indexes.length; i++) {
      const shape = this.#indexes[i]!;
      const entrySize = this.#entrySize(shape, size);
      const units = writeUnits(entrySize);
      this.entryUnits[i] = units;
      if (shape.budget > 0) {
        index[at + UNITS + shape.budget] = units;
        index[at + UNITS + this.budgets + shape.budget - 1] = units > 0 ? this.#hashOf(shape.partitionKey) : 0;
      } else {
        index[at + UNITS]! += units;
        sharedSize += entrySize;
      }
    }
    if (sharedSize > this.maxItemBytes) {
      const what = sharedSize > size ? 'the item with its local index entries' : 'the item';
      throw new RowError(
        'size',
        `${what} is ${count(sharedSize)} bytes; DynamoDB allows at most ${count(MAX_ITEM_BYTES)}`,
      );
    }
  }

  #hashOf(parts: Attribute[]): number {
    clearDigest(this.#digest, 0);
    for (let i = 0; i < parts.length; i++)
      digestInto(this.#digest, 0, this.values.out.view, parts[i]!.start, parts[i]!.end);
    return this.#digest[0]!;
  }

  /** A delete costs what the stored item does, which is not known, so one unit of each budget stands for it. */
  #finishDelete(at: number): void {
    if (this.presentCount > this.#key.length) throw new RowError('key', 'a delete takes the key and nothing else');
    this.index.fill(1, at + UNITS, at + UNITS + this.budgets);
  }

  #entrySize({ key, held }: IndexShape, itemSize: number): number {
    for (const part of key) if (part.item !== this.#item) return 0;
    if (!held) return itemSize;
    let size = 0;
    for (const attribute of held) if (attribute.item === this.#item) size += attribute.size;
    return size;
  }
}
