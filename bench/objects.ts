import { order, type Row } from './rows.js';

/** `objects:N`: N rows from a cursor that costs next to nothing, so that the loader is what is timed. */
export async function* objects(input: string): AsyncIterable<Row> {
  const models = Array.from({ length: 1000 }, (_, i) => order(i));
  const rows = Number(input.slice('objects:'.length));
  for (let i = 0; i < rows; i++) yield { ...models[i % models.length], id: `order-${i}` };
}
