import type { KeyType } from '../dynamodb/table.js';
import { Literal } from './bytes.js';
import type { ValueType } from './value-writer.js';

/** Longer than any record, and still a small integer. */
const NO_KEY_LIMIT = 1 << 29;

/** A top-level attribute, and where it stands in the item being written. */
export class Attribute {
  readonly label: Literal;
  // The label with the opening of a value, for the usual types.
  readonly textLabel: Literal;
  readonly numberLabel: Literal;
  readonly trueEntry: Literal;
  readonly falseEntry: Literal;
  readonly nameSize: number;
  /** The attribute that came next in the last item. */
  follower: Attribute | undefined;
  /** Set for a key of the table or of an index. */
  keyType: KeyType | undefined;
  maxKeyBytes = NO_KEY_LIMIT;
  isTableKey = false;
  /** The number of the last item that had this attribute; the fields below describe its value there. */
  item = -1;
  type: ValueType = 'NULL';
  start = 0;
  end = 0;
  /** Stored bytes, with the name. */
  size = 0;
  /** Items so far by type, while an inspector counts them. */
  typeCounts: Int32Array | undefined;

  constructor(readonly name: string) {
    const labelled = (text: string) => new Literal(`${JSON.stringify(name)}:${text}`);
    this.label = labelled('');
    this.textLabel = labelled('{"S":"');
    this.numberLabel = labelled('{"N":"');
    this.trueEntry = labelled('{"BOOL":true},');
    this.falseEntry = labelled('{"BOOL":false},');
    this.nameSize = Buffer.byteLength(name);
  }
}
