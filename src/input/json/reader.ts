import { COMMA, Literal, QUOTE } from '../../item/bytes.js';
import { JsonCursor } from '../../item/json-cursor.js';
import { type JsonDialect, PLAIN, TYPED } from '../../item/json-values.js';
import { RowError } from '../../item/row-error.js';
import type { Column, RowWriter } from '../../shape/row-writer.js';
import type { JsonLayout } from '../layout.js';
import type { RecordReader } from '../record-reader.js';

const json = new JsonCursor();
const LAST_DIGIT = 0x39;
const TAGGED_NUMBER = new Literal('{"N":"');
const TAGGED_TEXT = new Literal('{"S":"');

/** Reads one object a record, whether plain JSON or DynamoDB JSON. */
export class JsonReader implements RecordReader {
  readonly #dialect: JsonDialect;
  readonly #keepsTypes: boolean;
  readonly #wrapper: Buffer[];
  /** Stands before the first column of a row. */
  readonly #front: Pick<Column, 'follower'> = { follower: undefined };

  constructor(
    private readonly layout: JsonLayout,
    private readonly rows: RowWriter,
    private readonly bytes: Buffer,
  ) {
    this.#dialect = layout.values === 'plain' ? PLAIN : TYPED;
    this.#keepsTypes = layout.values === 'dynamodb';
    this.#wrapper = layout.wrapper.map((name) => Buffer.from(name));
  }

  read(start: number, end: number): boolean {
    const { rows } = this;
    const dialect = this.#dialect;
    json.reset(this.bytes, start, end);
    if (json.peek() !== 'object') throw this.#notAnObject(start, end);
    for (const name of this.#wrapper) if (!json.enterObject() || !json.name().equals(name)) throw this.#notWrapped();
    let previous = this.#front;
    for (let more = json.enterObject(); more; more = json.moreEntries()) {
      let column = previous.follower;
      if (column === undefined || !json.takes(column.label))
        column = previous.follower = rows.column(json.name().toString());
      if (!(dialect === TYPED ? this.#readsTagged(column) : this.#readsPlain(column))) {
        rows.json(column, this.#keepsTypes ? column.declared : column.type, json, dialect);
      }
      previous = column;
    }
    for (const _name of this.#wrapper) if (json.moreEntries()) throw this.#notWrapped();
    json.finish();
    return true;
  }

  #readsPlain(column: Column): boolean {
    const rest = json.rest();
    const { start } = rest;
    const first = start < rest.end ? rest.bytes[start]! : 0;
    const type = first === QUOTE ? 'S' : first <= LAST_DIGIT ? 'N' : 'BOOL';
    if (column.type !== undefined && column.type !== type) return false;
    const isText = first === QUOTE;
    const end = this.rows.plain(column, type, rest, isText ? start + 1 : start, isText ? QUOTE : COMMA, true);
    if (end >= 0) json.moveTo(isText ? end + 1 : end);
    return end >= 0;
  }

  #readsTagged(column: Column): boolean {
    const rest = json.rest();
    const { start } = rest;
    const type = json.takes(TAGGED_TEXT) ? 'S' : json.takes(TAGGED_NUMBER) ? 'N' : undefined;
    const fits = type !== undefined && (column.type === undefined || column.type === type);
    const end = fits ? this.rows.plain(column, type, rest, start + TAGGED_TEXT.length, QUOTE, true) : -1;
    json.moveTo(end < 0 ? start : end + 1);
    if (end >= 0) TYPED.close(json);
    return end >= 0;
  }

  #notAnObject(start: number, end: number): RowError {
    if (this.layout.values !== 'marshalled') return new RowError('type', 'a row must be a JSON object');
    // An object that could not be marshalled arrives as the reason why; see objects.ts.
    const [code, reason] = JSON.parse(this.bytes.toString('utf8', start, end));
    return new RowError(code, reason);
  }

  #notWrapped(): RowError {
    const shape = this.layout.wrapper.reduceRight((inner, name) => `{"${name}":${inner}}`, '{...}');
    return new RowError('syntax', `expected ${shape} and nothing else, as in the first record`);
  }
}
