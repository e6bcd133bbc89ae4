import { RowError } from '../encode/item/row-error.js';
import { PLAIN_NUMBERS } from '../encode/shape/number-style.js';
import type { RowWriter } from '../encode/shape/row-writer.js';
import { Span } from '../util/bytes.js';
import { JsonReader } from './formats/json/reader.js';
import type { Layout, PathColumn } from './layout.js';
import type { RecordReader } from './records.js';

type ReaderClass = new (layout: never, rows: RowWriter) => RecordReader;

/** JSON's is always at hand, since a transform's results are JSON whatever the input is. */
const loaded: Partial<Record<Layout['kind'], ReaderClass>> = { json: JsonReader };

/** To be awaited before a chunk of this layout is opened. */
export async function loadReader({ kind }: Layout): Promise<void> {
  if (kind === 'csv') loaded.csv ??= (await import('./formats/csv/reader.js')).CsvReader;
}

/** Gives each row the columns of its file's path, but for those that the row has itself. */
function withPathColumns(reader: RecordReader, pathColumns: PathColumn[], rows: RowWriter): RecordReader {
  const cells = pathColumns
    .filter(({ value }) => value !== '')
    .map(({ name, value }) => ({ column: rows.column(name), text: Span.of(value) }));
  return {
    open: (bytes) => reader.open(bytes),
    read(start, end) {
      if (!reader.read(start, end)) return false;
      for (const { column, text } of cells) {
        const isInRow = column.attribute ? rows.items.has(column.attribute) : column.capture?.type !== undefined;
        if (!isInRow) rows.cell(column, column.type, text, PLAIN_NUMBERS);
      }
      return true;
    },
  };
}

function rejecting(reason: string): RecordReader {
  return {
    open() {},
    read() {
      throw new RowError('ambiguous', reason);
    },
  };
}

/** Keeps a reader, and so its shortcuts, for as long as chunks have the same layout. */
export class Readers {
  #last: { layout: string; reader: RecordReader } | undefined;

  constructor(readonly rows: RowWriter) {}

  open(layout: Layout, bytes: Buffer): RecordReader {
    if (layout.doubt) return rejecting(layout.doubt);
    const { pathColumns, ...ownLayout } = layout;
    const text = JSON.stringify(ownLayout);
    if (this.#last?.layout !== text) {
      const Reader = loaded[layout.kind]!;
      const reader = new Reader(layout as never, this.rows);
      this.#last = { layout: text, reader };
    }
    this.#last.reader.open(bytes);
    return pathColumns ? withPathColumns(this.#last.reader, pathColumns, this.rows) : this.#last.reader;
  }
}
