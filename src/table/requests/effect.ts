// What a write does to an item. It must agree with the requests in expressions.ts, since previews and undo rely on it.
import type { WireItem, WireValue } from '../../encode/item/unmarshal.js';
import type { Action } from './action.js';

/** Both are canonical, and so have no exponent. */
function isLowerNumber(a: string, b: string): boolean {
  const fractionOf = (number: string) => number.split('.')[1] ?? '';
  const decimals = Math.max(fractionOf(a).length, fractionOf(b).length);
  const scaled = (number: string) => BigInt(number.split('.')[0] + fractionOf(number).padEnd(decimals, '0'));
  return scaled(a) < scaled(b);
}

/** As DynamoDB orders them. Values of different types never compare as lower. */
function isLower(a: WireValue, b: WireValue): boolean {
  if (a.N !== undefined && b.N !== undefined) return isLowerNumber(a.N, b.N);
  if (a.S !== undefined && b.S !== undefined) return Buffer.from(a.S).compare(Buffer.from(b.S)) < 0;
  if (a.B === undefined || b.B === undefined) return false;
  return Buffer.from(a.B, 'base64').compare(Buffer.from(b.B, 'base64')) < 0;
}

/** The item after `row` is written over `item`. Undefined stands for no item. Neither argument is changed. */
export function afterWrite(action: Action, item: WireItem | undefined, row: WireItem): WireItem | undefined {
  const { verb, ifNewer, remove = [] } = action;
  if (item && ifNewer && Object.hasOwn(item, ifNewer) && !isLower(item[ifNewer]!, row[ifNewer]!)) return item;
  if (verb === 'delete') return undefined;
  if (verb === 'put') return row;
  if (verb === 'insert') return item ?? row;
  if (verb === 'update' && !item) return undefined;
  const merged = { ...item, ...row };
  for (const name of remove) delete merged[name];
  return merged;
}

/** Whether a row that finds no item becomes one, just as it is. */
export const createsRowAsItIs = ({ verb, remove }: Action): boolean =>
  verb === 'put' || verb === 'insert' || (verb === 'upsert' && !remove);

/** Whether a row takes the place of the item that it finds, whatever that holds. */
export const replacesItem = ({ verb, ifNewer }: Action): boolean => verb === 'put' && !ifNewer;

/** Whether a row changes nothing in an item that equals it. */
export const leavesEqualItem = ({ verb, remove }: Action): boolean => verb !== 'delete' && !remove;
