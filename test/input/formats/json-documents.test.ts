import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../support/cli.js';
import { database } from '../../support/database.js';
import { times } from '../../support/random.js';
import { read } from '../../support/reading.js';
import { fromItem, toItem } from '../../support/wire.js';

const ROWS = [{ id: 'a' }, { id: 'b' }];
const ITEMS = ROWS.map(toItem);
const PUTS = ITEMS.map((Item) => ({ PutRequest: { Item } }));
const MANY = times(3000, (i) => ({ id: `k${i}`, note: 'a "]}" \\'.repeat(10) }));
const fixture = (name: string) => readFileSync(`${ROOT}test/fixtures/json/${name}`);

async function rowsOf(document: unknown, options = {}) {
  const { items, rejects } = await read(typeof document === 'string' ? document : JSON.stringify(document), options);
  expect(rejects).toEqual([]);
  return items.map(fromItem);
}

describe('rows inside a document', () => {
  const otherTable = { TableName: 'x', TableData: [{ sku: { S: '1' } }] };
  const facets = { TableName: 'y', TableData: [ITEMS[0]], TableFacets: [{ TableData: [] }, { TableData: [ITEMS[1]] }] };
  test.each([
    ['an API response', { next: null, errors: [{ code: 1 }], data: ROWS }],
    ['two levels down', { body: { total: 2, 'a.b': ROWS } }],
    ['Items beside other fields', { TableName: 't', Items: ITEMS }],
    ['RequestItems', { RequestItems: { t: PUTS }, ReturnConsumedCapacity: 'NONE' }],
    ['GeoJSON with an id of its own', { type: 'FeatureCollection', id: 'all', features: ROWS }],
    ['a Workbench model', { ModelName: 'm', DataModel: [otherTable, facets] }],
  ])('%s', async (_, document) => {
    expect(await rowsOf(document)).toEqual(ROWS);
    expect(await rowsOf(JSON.stringify(document, null, 2))).toEqual(ROWS);
  });

  test('behind 17 MB of something else', async () => {
    const document = { log: times(170, () => 'x'.repeat(100_000)), data: ROWS };
    expect(await rowsOf(document, { blockBytes: 1 << 20 })).toEqual(ROWS);
  });

  test('a second array with the key is found however late it comes', async () => {
    const document = { nodes: MANY, links: ROWS };
    await expect(rowsOf(document)).rejects.toThrow(/--rows-at nodes or --rows-at links/);
    expect(await rowsOf(document, { rowsAt: 'links' })).toEqual(ROWS);
    expect(await rowsOf(document, { rowsAt: 'nodes' })).toEqual(MANY);
    await expect(rowsOf({ Items: MANY, More: ROWS })).rejects.toThrow(/both "Items" and "More"/);
  });

  test('--rows-at goes through arrays and pages, and names the paths that there are', async () => {
    const pages = ROWS.map((row) => JSON.stringify({ orders: [{ lines: [row] }, { lines: [] }] })).join('\n');
    expect(await rowsOf(pages, { rowsAt: 'orders.lines' })).toEqual(ROWS);
    await expect(rowsOf({ data: ROWS }, { rowsAt: 'dat' })).rejects.toThrow(/no array at "dat"; try --rows-at data/);
  });

  test.each([
    [{ next: 'page-2' }, true],
    [{ has_more: true }, true],
    [{ links: { next: 'page-2' } }, true],
    [{ LastEvaluatedKey: ITEMS[0] }, true],
    [{ next: null, has_more: false, links: { next: '' } }, false],
  ])('with %j, partial is %s', async (fields, isPartial) => {
    const { notices } = await read(JSON.stringify({ data: ROWS, ...fields }));
    expect(notices.some((notice) => notice.includes('partial dump'))).toBe(isPartial);
  });

  test('an empty last page has no rows', async () => {
    expect(await rowsOf({ data: [], next: null })).toEqual([]);
  });

  test('a large document on standard input', async () => {
    const { cli, table, expectItems } = await database();
    await cli.run(['load', '-', '-t', table], { stdin: JSON.stringify({ data: MANY }) });
    await expectItems(MANY);
  });
});

describe('a document that has the key is one row', () => {
  const order = { id: 'o1', lines: ROWS };
  test.each([
    ['{"id":"o1","lines":[\n{"id":"a"},\n{"id":"b"}\n]}\n', [order]],
    ['{"lines":[\n{"id":"a"}\n,{"id":"b"}],"id":"o1"}', [order]],
    ['{"id":"z"}\n{"id":"o1","lines":[{"id":"a"},\n{"id":"b"}\n]}\n', [{ id: 'z' }, order]],
  ])('%j', async (text, rows) => {
    expect(await rowsOf(text)).toEqual(rows);
    expect(await rowsOf(text, { format: 'json' })).toEqual(rows);
  });

  test('even if its key comes last, beyond the top of the file', async () => {
    const row = { lines: MANY.slice(0, 1500), id: 'o1' };
    expect(await rowsOf(row)).toEqual([row]);
  });

  test('and no child is stored when it is cut short', async () => {
    await expect(read('{"id":"o1","lines":[\n{"id":"a"}\n')).rejects.toThrow(/ends inside/);
  });

  test('while in NDJSON a line that is cut short, or lacks the key, costs only itself', async () => {
    for (const first of ['{"id":"o1","lines":[', '{"lines":[{"id":"x"}]}']) {
      const { items, rejects } = await read(`${first}\n{"id":"a"}\n{"id":"b"}\n`);
      expect([items, rejects.map(({ line }) => line)]).toEqual([ITEMS, [1]]);
    }
  });
});

describe('far down in NDJSON', () => {
  const top = MANY.map((row) => `${JSON.stringify(row)}\n`).join('');
  const order = { id: 'o1', lines: ROWS };
  test.each([
    '{"id":"o1","lines":[\n{"id":"a"},\n{"id":"b"}\n]}',
    '{"id":"o1","lines":[\r\n\r\n{"id":"a"}\r\n,\r\n{"id":"b"}\r\n]\r\n}\r',
    JSON.stringify(order, null, 2),
  ])('the value %j is one row, and later lines keep their numbers', async (text) => {
    for (const blockBytes of [1 << 16, 11]) {
      const { items, rejects } = await read(`${top}${text}\n{"id":"z"}\n{}`, { blockBytes });
      expect(items.slice(MANY.length).map(fromItem)).toEqual([order, { id: 'z' }]);
      expect(rejects.map(({ line }) => line)).toEqual([MANY.length + text.split('\n').length + 2]);
    }
  });

  test.each([
    '{"id":"o1","n":NaN,"lines":[\n{"id":"a"}\n]}',
    '{"id":"o1","size":{"w":1}\n,"lines":[\n{"id":"a"}\n]}',
    '{"id":"o1","lines":[{"id":"a"}\n,\n{"id":"b"}\n]}',
    '{"id":"o1","lines":[',
  ])('%j gives neither a child as an item nor costs the next row', async (text) => {
    const { items, rejects } = await read(`${top}${text}\n{"id":"y"}\n{"id":"z"}\n`);
    expect(items.slice(MANY.length).map(fromItem)).toEqual([{ id: 'y' }, { id: 'z' }]);
    expect(rejects[0]!.line).toBe(MANY.length + 1);
  });

  test('broken lines that follow each other are rejected one by one', async () => {
    const { items, rejects } = await read(`${top}{"id":"a",\n{"id":"b",\n{"id":"c"\nnull\n{"id":"z"}\n`);
    expect([items.length, rejects.map(({ line }) => line - MANY.length)]).toEqual([MANY.length + 1, [1, 2, 3, 4]]);
  });

  test("a wrapper of MongoDB's gets its notice", async () => {
    const { items, notices } = await read(`${top}{"id":"z","n":{"$numberLong":"7"}}\n`);
    expect([items.at(-1)!.n, notices]).toEqual([{ N: '7' }, [expect.stringMatching(/MongoDB/)]]);
    expect((await read(`${top}{"id":"z","n":{"$ref":"7"}}\n`)).notices).toEqual([]);
  });
});

describe('what is named', () => {
  test.each(['columns', 'index', 'split', 'values'])("pandas' orient=%s", async (orient) => {
    await expect(read(fixture(`pandas-${orient}.json`), { name: 'in.json' })).rejects.toThrow(`orient="${orient}"`);
  });

  test.each(['records', 'table'])("but pandas' orient=%s loads", async (orient) => {
    const { items } = await read(fixture(`pandas-${orient}.json`));
    expect(items.map(fromItem)).toMatchObject([{ id: 'a', cust: 17, city: 'Tromsø' }, { id: 'b' }]);
  });

  test('rows that lack the key and have children with it', async () => {
    const lines = ROWS.map((row) => `${JSON.stringify({ order: 1, lines: [row] })}\n`).join('');
    await expect(read(lines)).rejects.toThrow(/--rows-at lines; otherwise .* --rename/);
  });

  test('arrays whose objects lack the key', async () => {
    await expect(rowsOf({ data: [{ sku: 1 }] })).rejects.toThrow(/--rows-at data \(objects with "sku"\)/);
  });

  test('requests for another table', async () => {
    const { cli, file, table, expectItems } = await database();
    const forum = file('forum.json', JSON.stringify({ Forum: [{ PutRequest: { Item: { name: { S: 'a' } } } }] }));
    expect((await cli.run(['load', forum, '-t', table], { exit: 2 })).stderr).toMatch(/for the table "Forum"/);
    const staging = file('staging.json', JSON.stringify({ Staging: PUTS }));
    expect((await cli.run(['load', staging, '-t', table])).stderr).toMatch(/for the table "Staging"/);
    await expectItems(ROWS);
  });

  test("a dump's schema.json, which is no row", async () => {
    const Table = { TableName: 't', KeySchema: [{ AttributeName: 'id' }], AttributeDefinitions: [] };
    const schema = JSON.stringify({ Table }, null, 2);
    await expect(read(schema)).rejects.toThrow(/describes a table.*--schema/);
    const { cli, file, table, expectItems } = await database();
    const dump = [file('schema.json', schema), file('data.json', JSON.stringify({ Items: ITEMS }))];
    expect((await cli.run(['load', ...dump, '-t', table])).stderr).toMatch(/describes a table/);
    await expectItems(ROWS);
  });

  test('a comment above NDJSON costs only itself, whatever the file is called', async () => {
    const { items, rejects } = await read('// saved by hand\n{"id":"a"}\n{"id":"b"}\n');
    expect([items, rejects.map(({ line }) => line)]).toEqual([ITEMS, [1]]);
  });

  test.each(['// saved by hand', '```json'])('%s above a document', async (line) => {
    for (const indent of [0, 2]) {
      const text = `${line}\n${JSON.stringify({ data: ROWS }, null, indent)}\n`;
      await expect(read(text, { name: 'in.json' })).rejects.toThrow(/comment or a Markdown fence/);
    }
  });

  test("Data Pipeline's older format", async () => {
    await expect(read('id\x03{"s":"a"}\x02n\x03{"n":"1"}\n')).rejects.toThrow(/Data Pipeline/);
  });
});

test('--skip-lines is applied once to a document that must be looked through', async () => {
  const rows = Array.from({ length: 10_000 }, (_, i) => `{"id":"key${i}"}`);
  const { items, rejects } = await read(`HTTP/1.1 200 OK\n{"data":[\n${rows.join(',\n')}\n]}\n`, {
    skipLines: 1,
    format: 'json',
  });
  expect(rejects).toEqual([]);
  expect(items).toHaveLength(10_000);
});
