// Items that the service sends back go through the item writer too, which gives them the digests of the rows they match.

import { fingerprint } from '../../encode/item/fingerprint.js';
import type { ItemWriter } from '../../encode/item/item-writer.js';
import { JsonCursor } from '../../encode/item/json-cursor.js';
import { TypedItems } from '../../encode/shape/typed-items.js';
import type { KeyAttribute } from '../table.js';
import type { RowRange } from './batches.js';

/** A word of each row's key, which is quicker to search than the rows. */
export const keyWordsOf = (batch: RowRange[]): number[] => batch.map(({ chunk, at }) => chunk.keyHashOf(at));

export class StoredItems {
  readonly #typed: TypedItems;
  readonly #json = new JsonCursor();

  constructor(readonly key: KeyAttribute[]) {
    this.#typed = new TypedItems({ key, indexes: [] }, Number.POSITIVE_INFINITY);
  }

  get items(): ItemWriter {
    return this.#typed.items;
  }

  /**
   * Parses an answer. `visit` is called for each item in the array under `name` (directly, or below a table's name),
   * and during that call the item is the current one of `items`. The answer's other fields are returned.
   */
  read<Rest>(body: Buffer, name: string, visit: () => void): Rest {
    const json = this.#json.reset(body, 0, body.length);
    const rest: Record<string, unknown> = {};
    let found = false;
    for (let more = json.enterObject(); more; more = json.moreEntries()) {
      const entry = json.name().toString();
      if (entry === name) this.#visitAll(visit);
      else rest[entry] = JSON.parse(json.raw());
      found ||= entry === name;
    }
    if (!found) throw new Error(`an answer has no ${name}`);
    return rest as Rest;
  }

  #visitAll(visit: () => void): void {
    const json = this.#json;
    if (json.peek() === 'object') {
      for (let more = json.enterObject(); more; more = json.moreEntries()) {
        json.name();
        this.#visitAll(visit);
      }
      return;
    }
    for (let more = json.enterArray(); more; more = json.moreElements()) {
      this.#typed.read(json);
      fingerprint(this.items, 0);
      visit();
    }
  }

  text(): string {
    const { items } = this;
    return items.values.out.bytes.toString('utf8', items.startOf(0), items.endOf(0));
  }

  /** The place in the batch of the row with the key of the current item. */
  placeOf(batch: RowRange[], keyWords = keyWordsOf(batch)): number {
    const { items } = this;
    const word = items.keyHashOf(0);
    for (let place = keyWords.indexOf(word); place >= 0; place = keyWords.indexOf(word, place + 1)) {
      const row = batch[place]!;
      if (row.chunk.hasSameKey(row.at, items, 0)) return place;
    }
    throw new Error('an answer names an item that was not asked for');
  }

  /** As `read`, for items that have been parsed already. The last of them stays in hand. */
  readParsed(items: unknown[], visit: () => void): void {
    this.read(Buffer.from(JSON.stringify({ items })), 'items', visit);
  }

  /** Unprocessed items come back in any order and spelling, so they are matched by what their keys mean. */
  placesOf(itemsOrKeys: unknown[], batch: RowRange[]): number[] {
    const places: number[] = [];
    this.readParsed(itemsOrKeys, () => places.push(this.placeOf(batch)));
    return places;
  }

  isSame({ chunk, at }: RowRange): boolean {
    return chunk.hasSameContent(at, this.items, 0);
  }
}
