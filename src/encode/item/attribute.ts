import type { KeyType } from '../../table/table.js';
import { ByteWriter } from '../../util/bytes.js';
import type { Literal } from '../../util/literal.js';
import { count } from '../../util/text.js';
import { clearDigest, DIGEST_WORDS, digestInto } from './digest.js';
import { RowError } from './row-error.js';
import type { ValueType } from './wire-text.js';
import { labelFor } from './wire-text.js';

/** Longer than any record, and still a small integer. */
const NO_KEY_LIMIT = 1 << 29;

const nameText = new ByteWriter();
const oneOffDigest = new Int32Array(DIGEST_WORDS);

function digestName(name: string, digest: Int32Array): Int32Array {
  const text = nameText.clear().text(name);
  clearDigest(digest, 0);
  digestInto(digest, 0, text.view, 0, text.end);
  return digest;
}

/**
 * A top-level attribute, and where it stands in the item being written. A one-off attribute lasts for one item, so
 * nothing is prepared for it: that would cost ten times as much as writing it.
 */
export class Attribute {
  /** Absent for a one-off. */
  readonly label: Literal | undefined;
  readonly nameSize: number;
  readonly #nameDigest: Int32Array | undefined;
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
  /** Items so far by type, while an AttributeCounter counts them. */
  typeCounts: Int32Array | undefined;

  constructor(
    readonly name: string,
    readonly isOneOff = false,
  ) {
    this.nameSize = Buffer.byteLength(name);
    this.label = isOneOff ? undefined : labelFor(name);
    this.#nameDigest = isOneOff ? undefined : digestName(name, new Int32Array(DIGEST_WORDS));
  }

  /** Where a fingerprint of its value starts from. It holds until the next call. */
  get nameDigest(): Int32Array {
    return this.#nameDigest ?? digestName(this.name, oneOffDigest);
  }

  /** For a key attribute: whether a value of this type and stored size can be its value. */
  isValidKey(type: ValueType, size: number): boolean {
    return type === this.keyType && size > 0 && size <= this.maxKeyBytes;
  }

  /** Why a value that is not empty is no valid key. */
  keyError(type: ValueType, size: number): RowError {
    if (type !== this.keyType) return new RowError('key', `this key must be of type ${this.keyType}, not ${type}`);
    return new RowError('key', `this key is ${count(size)} bytes; DynamoDB allows at most ${count(this.maxKeyBytes)}`);
  }
}
