import type { Schema } from '../../table/table.js';
import { ByteWriter, type Span } from '../../util/bytes.js';
import { ItemWriter, writeUnits } from '../item/item-writer.js';
import { JsonCursor } from '../item/json-cursor.js';
import { RowError } from '../item/row-error.js';
import { JsonRow } from './json-row.js';
import { RowWriter } from './row-writer.js';
import { NO_SHAPING } from './shaping.js';

/** Puts items that are already DynamoDB JSON through the item writer as they are, one at a time. */
export class TypedItems {
  readonly items: ItemWriter;
  readonly #rows: RowWriter;
  readonly #row: JsonRow;
  readonly #json = new JsonCursor();
  readonly #text = new ByteWriter();

  constructor(schema: Schema, maxItemBytes?: number) {
    this.items = new ItemWriter(schema, maxItemBytes);
    this.#rows = new RowWriter(this.items, NO_SHAPING);
    this.#row = new JsonRow(this.#rows, 'dynamodb');
  }

  /** The item at the cursor becomes the only one in `items`, and so starts at 0 in its index. */
  read(json: JsonCursor): void {
    this.items.clear();
    this.#rows.begin();
    this.#row.read(json);
    this.#rows.end();
  }

  /** As `read`, for an item that is given whole. Returns `items`. */
  readText(item: Span | string): ItemWriter {
    const { bytes, start, end } = typeof item === 'string' ? this.#text.clear().text(item) : item;
    this.read(this.#json.reset(bytes, start, end));
    return this.items;
  }
}

export interface ItemSizes {
  size: number;
  /** Write units of the item itself. */
  tableUnits: number;
  /** Write units of its entry in each index of the schema; 0 where it has none. */
  indexUnits: number[];
  partitionHash: number;
}

/** Sizes items that are already in wire format, by the item writer's rules. */
export class ItemMeter {
  readonly #typed: TypedItems;

  constructor(schema: Schema) {
    this.#typed = new TypedItems(schema);
  }

  /** Undefined for an item that the table would refuse. */
  measure(item: Record<string, unknown>): ItemSizes | undefined {
    const { items } = this.#typed;
    try {
      this.#typed.readText(JSON.stringify(item));
    } catch (error) {
      if (error instanceof RowError) return undefined;
      throw error;
    }
    const size = items.sizeOf(0);
    return {
      size,
      tableUnits: writeUnits(size),
      indexUnits: [...items.entryUnits],
      partitionHash: items.partitionHashOf(0) >>> 0,
    };
  }
}
