import { ByteWriter, CLOSE_BRACE, copyShared, Span } from '../util/bytes.js';
import { Literal } from '../util/literal.js';
import { RowIndex } from './item/row-index.js';

const LONG_COPY_BYTES = 1024;

/** Encoded rows in shared memory, as either thread sees them. */
export interface SharedRows {
  memory: SharedArrayBuffer;
  rows: number;
  stride: number;
}

/** What stands before each value of a table's key in DynamoDB JSON. */
export const keyLabelsOf = (key: { name: string }[]): Literal[] =>
  key.map(({ name }, part) => new Literal(`${part === 0 ? '{' : ','}${JSON.stringify(name)}:`));

const keyText = new ByteWriter();

export class EncodedRows extends RowIndex implements SharedRows {
  readonly memory: SharedArrayBuffer;
  readonly rows: number;
  readonly wire: Buffer;
  #wireSpan: Span | undefined;

  constructor({ memory, rows, stride }: SharedRows) {
    super(new Int32Array(memory, 0, rows * stride), stride);
    this.memory = memory;
    this.rows = rows;
    this.wire = Buffer.from(memory, this.index.byteLength);
  }

  /** Copies the items from `at` through `lastAt` with what stands between them. Returns the number of bytes. */
  copyItems(at: number, lastAt: number, target: Buffer, offset: number): number {
    const start = this.startOf(at);
    const end = this.endOf(lastAt);
    if (end - start < LONG_COPY_BYTES) return this.wire.copy(target, offset, start, end);
    return copyShared(new Uint8Array(this.memory, this.index.byteLength + start, end - start), target, offset);
  }

  writeItems(out: ByteWriter, at: number, lastAt: number): void {
    out.reserve(this.endOf(lastAt) - this.startOf(at));
    out.end += this.copyItems(at, lastAt, out.bytes, out.end);
  }

  /** One row in memory of its own, which outlives this chunk. It is at 0 there. */
  copyOfRow(at: number): EncodedRows {
    const memory = new SharedArrayBuffer(this.stride * Int32Array.BYTES_PER_ELEMENT + this.wireBytes(at));
    const copy = new EncodedRows({ memory, rows: 1, stride: this.stride });
    this.copyWords(at, copy.index);
    this.wire.copy(copy.wire, 0, this.startOf(at), this.endOf(at));
    return copy;
  }

  /** Writes the whole key as DynamoDB JSON. `labels` are from `keyLabelsOf`. */
  writeKey(out: ByteWriter, at: number, labels: Literal[]): void {
    for (let part = 0; part < labels.length; part++) {
      out.literal(labels[part]!);
      out.copy(this.wire, this.keyValueStartOf(at, part), this.keyValueEndOf(at, part));
    }
    out.byte(CLOSE_BRACE);
  }

  /** The value of the partition key (0) or of the sort key (1), in wire format. */
  keyText(at: number, part: number): string {
    return this.wire.toString('utf8', this.keyValueStartOf(at, part), this.keyValueEndOf(at, part));
  }

  /** See `writeKey`. */
  wholeKeyText(at: number, labels: Literal[]): string {
    this.writeKey(keyText.clear(), at, labels);
    return keyText.toString();
  }

  /** It holds until the chunk is released. */
  item(at: number): Span {
    this.#wireSpan ??= new Span(this.wire);
    return this.#wireSpan.part(this.startOf(at), this.endOf(at));
  }

  itemText(at: number): string {
    return this.wire.toString('utf8', this.startOf(at), this.endOf(at));
  }
}
