import { ByteWriter } from '../../src/item/bytes.js';
import { marshalItem } from '../../src/item/marshal.js';

/** A row as DynamoDB JSON. */
export function toWireText(row: unknown): string {
  const out = new ByteWriter();
  marshalItem(out, row);
  return out.toString();
}
