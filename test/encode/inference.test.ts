import { expect, test } from 'vitest';
import { database } from '../support/database.js';

/** Loads columns of cells with --infer-types, and returns them as they were stored. */
async function infer(columns: Record<string, string[]>, ...options: string[]) {
  const { cli, file, table, items } = await database();
  const names = Object.keys(columns);
  const lines = columns[names[0]!]!.map((_, row) => [row, ...names.map((name) => columns[name]![row])].join(';'));
  const input = file('in.csv', `id;${names.join(';')}\n${lines.join('\n')}\n`);
  const { stderr } = await cli.run(['load', input, '-t', table, '--infer-types', ...options]);
  const stored = await items();
  return { stderr, stored: Object.fromEntries(names.map((name) => [name, stored.map((item) => item[name])])) };
}

test('every spelling of a quantity is read, and codes stay text with the cell named', async () => {
  const codes = { zip: ['10001', '02134', '3'], phone: ['+4712', '+4713', '4714'], lot: ['1e3', '12', '13'] };
  const { stored, stderr } = await infer({
    rate: ['.097', '-.17', '1e-05'],
    weight: ['1.234', '17.0', '+2.25'],
    ...codes,
  });
  expect(stored).toEqual({ rate: [0.097, -0.17, 0.00001], weight: [1.234, 17, 2.25], ...codes });
  expect(stderr).toMatch(/"zip" stays text because of "02134" \(.*in\.csv, line 3\)/);
});

test('decimal commas are read where the input shows them, and an address is no number', async () => {
  const address = ['192.168.100.200', '10.100.200.100', '10.100.200.101'];
  const { stored, stderr } = await infer({ price: ['19,5', '1.234,25', '1.000'], address });
  expect(stored).toEqual({ price: [19.5, 1234.25, 1000], address });
  expect(stderr).toContain('Inferred --types price=N --decimal ,');
});

test.each([
  [',', ['2', '0', '2,2', '2', '2,4'], ['2', '0', '2,2', '2', '2,4']],
  [',', ['2', '0,5', '2,2', '2', '2,4'], [2, 0.5, 2.2, 2, 2.4]],
  [';', ['2', '0', '2,2', '2', '2,4'], [2, 0, 2.2, 2, 2.4]],
])('a few lists among whole numbers are not taken for fractions: %s %j', async (separator, cells, stored) => {
  const { cli, file, table, items } = await database();
  const lines = cells.map((cell, row) => `${row}${separator}${cell.includes(separator) ? `"${cell}"` : cell}\n`);
  await cli.run(['load', file('in.csv', `id${separator}v\n${lines.join('')}`), '-t', table, '--infer-types']);
  expect((await items()).map(({ v }) => v)).toEqual(stored);
});

test('a number that can be read in two ways stays text, until --decimal settles it', async () => {
  const columns = { count: ['1,234', '12'] };
  expect((await infer(columns)).stored).toEqual(columns);
  expect((await infer(columns, '--decimal', '.')).stored).toEqual({ count: [1234, 12] });
});

test('groups of three digits stay text, whatever mark the other columns show', async () => {
  const groups = { phone: ['555 123 456', '555 123 457'], sizes: ['100,200', '300'] };
  expect((await infer({ price: ['1.5', '1.234'], ...groups })).stored).toEqual({ price: [1.5, 1.234], ...groups });
});

test('columns with different decimal marks cause no reject', async () => {
  const { stored } = await infer({ a: ['1,5', '2,5'], b: ['1.5', '2.5'] });
  expect(stored).toEqual({ a: ['1,5', '2,5'], b: [1.5, 2.5] });
});

test.each([
  [1000, /--types qty=N \(/],
  [20_000, /--infer-types checks every row/],
])('the hint for %i rows offers only what has been checked', async (rows, hint) => {
  const { cli, file } = await database();
  const lines = Array.from({ length: rows }, (_, i) => `${i},${i === 900 ? '02134' : 10_000 + i},1\n`);
  const { stderr } = await cli.run(['check', file('in.csv', `id,zip,qty\n${lines.join('')}`), '--key', 'id:S']);
  expect(stderr).toMatch(hint);
  expect(stderr).not.toContain('zip=N');
});

test('the cells of a row with too few or too many count neither for a type nor against it', async () => {
  const { cli, file } = await database();
  const input = file('in.csv', 'id,name,qty,note\na,Ann,1,\nb,Smith, John,5,x\nc,Cy,many\n');
  const { stderr } = await cli.run(['check', input, '--key', 'id:S'], { exit: 3 });
  expect(stderr).toContain('--types qty=N (or');
});

test('a name that differs from a column only by case is suggested', async () => {
  const { cli, file } = await database();
  const input = file('in.csv', 'id,QTY\na,1\n');
  const { stderr } = await cli.run(['check', input, '--key', 'id:S', '--types', 'qty=N'], { exit: 2 });
  expect(stderr).toContain('"qty", which is not a column of the input. Did you mean "QTY"?');
});
