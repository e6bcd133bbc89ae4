// The writes that need a condition or an update expression. Users' names and values appear only behind placeholders.
import type { WireItem, WireValue } from '../../encode/item/unmarshal.js';
import type { Action, RequestTable } from './action.js';

const EXISTENCE: Partial<Record<Action['verb'], string>> = {
  insert: 'attribute_not_exists(#k)',
  update: 'attribute_exists(#k)',
};
const NEWER = 'attribute_not_exists(#v) OR #v < :v';

const MAX_EXPRESSION_BYTES = 4096;

// An expression may take 4 KB, so the placeholders are as short as they can be.
const assignment = (i: number) => `#${i}=:${i}`;
const removalOf = (names: string[]) => (names.length > 0 ? [`REMOVE ${names.map((_, i) => `#r${i}`).join()}`] : []);

/** How many attributes fit in the expression of an update that also takes `remove` away. */
export function mostUpdatedAttributes(remove: string[]): number {
  let bytes = [`SET ${assignment(0)}`, ...removalOf(remove)].join(' ').length;
  let fitting = 0;
  while (bytes <= MAX_EXPRESSION_BYTES) bytes += `,${assignment(++fitting)}`.length;
  return fitting;
}

const unlessEmpty = (placeholders: object) => (Object.keys(placeholders).length > 0 ? placeholders : undefined);

function conditionOf({ verb, ifNewer }: Action, key: RequestTable['key']) {
  const existence = EXISTENCE[verb];
  const newer = ifNewer && NEWER;
  return {
    expression: existence && newer ? `${existence} AND (${newer})` : (existence ?? newer),
    names: { ...(existence && { '#k': key[0]!.name }), ...(ifNewer && { '#v': ifNewer }) },
    valuesFor: (item: WireItem): Record<string, WireValue | undefined> => (ifNewer ? { ':v': item[ifNewer] } : {}),
  };
}

/** Makes the JSON fields that carry a put's condition on a line for Bulk Put Items. Undefined if it has none. */
export function conditionFields(action: Action, key: RequestTable['key']): ((itemText: string) => string) | undefined {
  const { expression, names, valuesFor } = conditionOf(action, key);
  if (!expression) return undefined;
  return (itemText) =>
    JSON.stringify({
      ConditionExpression: expression,
      ExpressionAttributeNames: names,
      ExpressionAttributeValues: unlessEmpty(valuesFor(action.ifNewer ? JSON.parse(itemText) : {})),
    });
}

export interface ConditionalWrite {
  name: 'PutItem' | 'UpdateItem' | 'DeleteItem';
  request(itemText: string): string;
}

const OPERATIONS: Partial<Record<Action['verb'], ConditionalWrite['name']>> = {
  update: 'UpdateItem',
  upsert: 'UpdateItem',
  delete: 'DeleteItem',
};

export function conditionalWrite(action: Action, { table, key }: RequestTable): ConditionalWrite {
  const { verb, ifNewer, remove = [], returnsOld } = action;
  const name = OPERATIONS[verb] ?? 'PutItem';
  const condition = conditionOf(action, key);
  const keyNames = key.map((part) => part.name);
  const removedNames = Object.fromEntries(remove.map((attribute, i) => [`#r${i}`, attribute]));
  const removal = removalOf(remove);
  const notSet = [...keyNames, ...remove];

  function request(itemText: string): string {
    const item: WireItem = name === 'PutItem' && !ifNewer ? {} : JSON.parse(itemText);
    const names: Record<string, string> = { ...condition.names, ...removedNames };
    const values = condition.valuesFor(item);
    const updated = name === 'UpdateItem' ? Object.keys(item).filter((attribute) => !notSet.includes(attribute)) : [];
    const assignments = updated.map((attribute, i) => {
      names[`#${i}`] = attribute;
      values[`:${i}`] = item[attribute];
      return assignment(i);
    });
    const clauses = assignments.length > 0 ? [`SET ${assignments.join()}`, ...removal] : removal;
    const rest = JSON.stringify({
      TableName: table,
      Key:
        name === 'PutItem' ? undefined : Object.fromEntries(keyNames.map((attribute) => [attribute, item[attribute]])),
      UpdateExpression: clauses.length > 0 ? clauses.join(' ') : undefined,
      ConditionExpression: condition.expression,
      ExpressionAttributeNames: unlessEmpty(names),
      ExpressionAttributeValues: unlessEmpty(values),
      ReturnValues: returnsOld ? 'ALL_OLD' : undefined,
      ReturnConsumedCapacity: 'INDEXES',
    });
    return name === 'PutItem' ? `{"Item":${itemText},${rest.slice(1)}` : rest;
  }
  return { name, request };
}
