import { expect, test } from 'vitest';
import { load } from '../../dist/src/index.js';
import { withOptionNames } from '../../src/options/wording.js';
import { database } from '../support/database.js';

test.each([
  ['Pass --mode put or --max-duplicates 100%.', "Pass `mode: 'put'` or `maxDuplicates: '100%'`."],
  ['--key describes a table (add --create-table)', '`key` describes a table (add `createTable`)'],
  [
    "Use --table, as in --table orders, or --set 'SK=A#{id}'.",
    "Use `table`, as in `table: 'orders'`, or `set: 'SK=A#{id}'`.",
  ],
  ['--drop names "--types" in /a/--rate or --rate.csv', '`drop` names "--types" in /a/--rate or --rate.csv'],
  [
    'Run ddbload restore --table t --region r, or pass --boost 5',
    'Run ddbload restore --table t --region r, or pass `boost: 5`',
  ],
])('%s', (message, reworded) => expect(withOptionNames(message)).toBe(reworded));

test("errors and notices name options, and leave the caller's own words alone", async () => {
  const { url, table, file } = await database();
  const job = { table, endpointUrl: url, input: file('in.csv', 'id,qty\na,1\n') };
  const error = await load({ ...job, maxErrors: -1 }).catch((thrown) => thrown);
  expect([error.message, error.summary.error.message, error.stack]).toEqual(
    Array(3).fill(expect.stringContaining('`maxErrors` must be a count')),
  );
  await expect(load({ ...job, tabel: 'x' } as never)).rejects.toThrow('`tabel` is not an option of load.');
  await expect(load({ ...job, input: 'old --resume notes' })).rejects.toThrow('old --resume notes');
  const failing = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(new Error('psql has no --table')) }) };
  await expect(load({ ...job, input: failing })).rejects.toThrow('psql has no --table');

  const notices: string[] = [];
  await load({ ...job, onNotice: (notice) => notices.push(notice) });
  expect(notices.join('\n')).toContain("`types: 'qty=N'` (or `inferTypes`)");
});

test.each([
  [{ key: { id: 'S' } }, "`key` must be text, not { id: 'S' }."],
  [{ types: 'qty=N,' }, '`types` ends with a comma. Write the list with no space after its commas.'],
])('a value of the wrong form is explained: %j', async (options, message) => {
  await expect(load({ table: 'orders', local: true, input: [], ...options } as never)).rejects.toThrow(message);
});
