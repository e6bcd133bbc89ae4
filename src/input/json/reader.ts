import { JsonCursor } from '../../item/json-cursor.js';
import { PLAIN, TYPED } from '../../item/json-values.js';
import { RowError } from '../../item/row-error.js';
import type { Column, RowWriter } from '../../shape/row-writer.js';
import type { JsonLayout } from '../layout.js';
import type { RecordReader } from '../record-reader.js';

const json = new JsonCursor();

/** Reads one object a record, whether plain JSON or DynamoDB JSON. */
export class JsonReader implements RecordReader {
  readonly #wrapper: Buffer[];
  /** Stands before the first column of a row. */
  readonly #front: Pick<Column, 'follower'> = { follower: undefined };

  constructor(
    private readonly layout: JsonLayout,
    private readonly rows: RowWriter,
    private readonly bytes: Buffer,
  ) {
    this.#wrapper = layout.wrapper.map((name) => Buffer.from(name));
  }

  read(start: number, end: number): boolean {
    const { rows } = this;
    const { values } = this.layout;
    json.reset(this.bytes, start, end);
    if (json.peek() !== 'object') throw this.#notAnObject(start, end);
    for (const name of this.#wrapper) if (!json.enterObject() || !json.name().equals(name)) throw this.#notWrapped();
    let previous = this.#front;
    for (let more = json.enterObject(); more; more = json.moreEntries()) {
      const name = json.name();
      let column = previous.follower;
      if (column === undefined || !name.equals(column.nameBytes))
        column = previous.follower = rows.column(name.toString());
      rows.json(
        column,
        values === 'dynamodb' ? column.declared : column.type,
        json,
        values === 'plain' ? PLAIN : TYPED,
      );
      previous = column;
    }
    for (const _name of this.#wrapper) if (json.moreEntries()) throw this.#notWrapped();
    json.finish();
    return true;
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
