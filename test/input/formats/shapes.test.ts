// Files as people and programs really save them.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parquetFile } from '../../support/parquet.js';
import { type ReadOptions, read } from '../../support/reading.js';

const ITEMS = [
  { id: { S: 'a' }, name: { S: 'Renée “R”' }, price: { N: '9.9' } },
  { id: { S: 'b' }, price: { N: '1200' } },
];
const ROWS = [
  { id: 'a', name: 'Renée “R”', price: 9.9 },
  { id: 'b', price: 1200 },
];
const CLEAN = 'id,name,price\na,Renée “R”,9.90\nb,,1200\n';
const lines = (values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
const windows1252 = Buffer.from(CLEAN.replace('“', '\x93').replace('”', '\x94'), 'latin1');

describe('gives the same items as the clean file', () => {
  test.each<[string, string | Uint8Array, ReadOptions?]>([
    ['Excel UTF-8', `\ufeff${CLEAN.replaceAll('\n', ',,\r\n')},,,,\r\n`],
    ['Excel Unicode text', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
    ['Windows-1252', windows1252, { encoding: 'windows-1252' }],
    ['semicolons and decimal commas', 'sep=;\nid;name;price\na;Renée “R”;9,90\nb;;1.200,00\n'],
    ['PowerShell', '#TYPE Row\r\n"id","name","price"\r\n"a","Renée “R”","9.9"\r\n"b",,"1200"\r\n'],
    ['a title', `Prices, March,\n,,\n${CLEAN}`],
    ['carriage returns', CLEAN.replaceAll('\n', '\r')],
    ['mixed line ends', CLEAN.replace('\n', '\r\n')],
    ['a loose header', CLEAN.replace('id,name,', ' Id , name,')],
    ['a space after each separator', 'id, name, price\na, "Renée “R”", 9.90\nb, , 1200\n'],
    ['a space after each separator but not before quotes', 'id, name, price\na,"Renée “R”", 9.90\nb, , 1200\n'],
    ['separators after each row', CLEAN.replace(/(\d)\n/g, '$1,\n')],
    ['files joined with cat', CLEAN.replace('\nb', '\nid,name,price\nb')],
    ['MySQL', 'a\tRenée “R”\t9.90\nb\t\\N\t1200\n', { columns: 'id,name,price' }],
    ['Redshift', 'a|Renée “R”|9.90\nb|NULL|1200', { columns: 'id,name,price', null: 'NULL' }],
    ['the old console', '"id (S)","name (S)","price (N)"\n"a","Renée “R”","9.9"\n"b",,"1200"\n', { types: undefined }],
    ['gzip', gzipSync(CLEAN)],
    ['a JSON array', JSON.stringify(ROWS, null, 2)],
    ['a JSON array on one line', JSON.stringify(ROWS)],
    ['a JSON array with a row a line', `[\n${ROWS.map((row) => JSON.stringify(row)).join(',\n')}\n]`],
    ['concatenated JSON', ROWS.map((row) => JSON.stringify(row)).join('')],
    ['JSON from jq', ROWS.map((row) => JSON.stringify(row, null, 2)).join('\n')],
    ['export lines', lines(ITEMS.map((Item) => ({ Item })))],
    ['bare items', lines(ITEMS)],
    ['pages of a scan', lines(ITEMS.map((item) => ({ Count: 1, Items: [item] })))],
    ['request items', JSON.stringify({ t: ITEMS.map((Item) => ({ PutRequest: { Item } })) })],
    ['Parquet', parquetFile({ id: ['a', 'b'], name: ['Renée “R”', null], price: [9.9, 1200] })],
  ])('%s', async (_, content, options) => {
    for (const blockBytes of [3, 1 << 16]) {
      expect(await read(content, { types: 'price=N', blockBytes, ...options })).toMatchObject({
        items: ITEMS,
        rejects: [],
      });
    }
  });
});

describe('rejects only the row at fault', () => {
  test.each<[string, string | Uint8Array, RegExp]>([
    ['too few fields', 'id,a,b\nx,1\nz,1,2\n', /2 fields/],
    ['too many fields', 'id,a,b\nx,Smith, John,\nz,1,2\n', /4 fields/],
    ['text after a closing quote', 'id,a,b\nx,"5" disk,1\nz,1,2\n', /closing quote/],
    ['a quote left open before another', 'id,a,b\nx,"open,1\nz,"one, two",2\n', /never closed/],
    ['a value with no column name', 'id,,b\nx,7,1\nz,,2\n', /--rename column2/],
    ['an undeclared null', 'id,a,b\nx,\\N,1\nz,1,2\n', /--null/],
    ['an undeclared escape', 'id\ta\nx\tC:\\temp\nz\t1\n', /--escape/],
    ['bytes that are not UTF-8', Buffer.from('id,a\nx,é\nz,1\n', 'latin1'), /--encoding/],
    ['a broken line of JSON', '\n{"id":"x\n{"id":"z"}\n', /invalid JSON/],
    ['a key of another type in DynamoDB JSON', '\n{"id":{"N":"1"}}\n{"id":{"S":"z"}}\n', /must be of type S/],
  ])('%s', async (_, content, reason) => {
    const { items, rejects } = await read(content);
    expect(items.map((item) => item.id!.S)).toEqual(['z']);
    expect(rejects).toMatchObject([{ line: 2, reason: expect.stringMatching(reason) }]);
  });

  test('a number whose separator could be either kind', async () => {
    const file = 'id;n\nx;1.234\ny;2,5\n';
    expect((await read(file, { types: 'n=N' })).rejects).toMatchObject([{ line: 2, code: 'ambiguous' }]);
    expect((await read(file, { types: 'n=N', decimal: ',' })).items.map((item) => item.n)).toEqual([
      { N: '1234' },
      { N: '2.5' },
    ]);
  });
});

describe('refuses by name', () => {
  test.each<[string | Uint8Array, RegExp]>([
    [Buffer.from('504b03041400', 'hex'), /damaged or cut short \(zip/],
    [Buffer.from('28b52ffd0400', 'hex'), /zstd/],
    ['$ion_1_0 {Item:{id:"a"}}', /Ion/],
    [lines([{ Metadata: { WriteTimestampMicros: { N: '1' } }, Keys: { id: { S: 'a' } } }]), /incremental/],
    [JSON.stringify({ one: [{ PutRequest: { Item: ITEMS[0] } }], two: [] }), /several tables/],
    [Buffer.from(CLEAN, 'utf16le'), /--encoding/],
    [gzipSync(CLEAN).subarray(0, 30), /cut short/],
    [JSON.stringify(ROWS).slice(0, -1), /cut short/],
    ['id,a,a\n1,2,3', /"a" twice/],
    ['sku,a\n1,2', /no column "id"/],
    ['id,a\nx,1\ny,"open\nz,2\n', /line 3: a quote is never closed/],
  ])('%#', async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause);
  });

  test('a record past the limit', async () => {
    await expect(read(`id,a\nx,1\ny,"${'line\n'.repeat(4 << 20)}`)).rejects.toThrow(
      /line 3: a quote is never closed.*16 MB/,
    );
    await expect(read(`{"id":"x"}\n{"id":"${'y'.repeat(17 << 20)}`)).rejects.toThrow(/line 2: this line does not end/);
  });
});

test('plain JSON is not mistaken for DynamoDB JSON, nor a unit for a type', async () => {
  expect((await read('{"id":"a","Item":{"S":"x"},"Items":[]}')).items).toEqual([
    { id: { S: 'a' }, Item: { M: { S: { S: 'x' } } }, Items: { L: [] } },
  ]);
  expect((await read('id,Force (N)\na,1')).items).toEqual([{ id: { S: 'a' }, 'Force (N)': { S: '1' } }]);
});

test('a partial scan is called that', async () => {
  expect((await read(JSON.stringify({ Items: ITEMS, NextToken: 'x' }))).notices).toEqual([
    expect.stringMatching(/partial/),
  ]);
  expect((await read(JSON.stringify({ Items: ITEMS, NextToken: null }))).notices).toEqual([]);
});

test.each<[string, string, ReadOptions, object[]]>([
  [
    'tabs win over commas in the values',
    '1\tSmith, John\n',
    { columns: 'id,v' },
    [{ id: { S: '1' }, v: { S: 'Smith, John' } }],
  ],
  ['one column is never split', 'id\nauth0|1\nauth0|2\n', {}, [{ id: { S: 'auth0|1' } }, { id: { S: 'auth0|2' } }]],
  [
    'a dump keeps its quotes',
    '1\t"x"\n2\t\\N\n',
    { columns: 'id,v' },
    [{ id: { S: '1' }, v: { S: '"x"' } }, { id: { S: '2' } }],
  ],
  [
    'a template sees the number, not its spelling',
    'id;n\na;1.234\n',
    { types: 'n=N', decimal: ',', set: 'v={n}', drop: 'n' },
    [{ id: { S: 'a' }, v: { N: '1234' } }],
  ],
  [
    'a first item larger than the head',
    lines([{ Item: { id: { S: 'a' }, v: { S: 'x'.repeat(300_000) } } }]),
    { drop: 'v' },
    [{ id: { S: 'a' } }],
  ],
])('%s', async (_, content, options, items) => {
  expect(await read(content, options)).toMatchObject({ items, rejects: [] });
});

test('neither a slip nor a stray record is taken for the rule', async () => {
  expect((await read('id\tq\na\t1,234\nb\t12,500\nc\t1,23\n', { types: 'q=N' })).items).toEqual([]);
  await expect(read(lines([{ Items: ITEMS }, ITEMS[0]]))).rejects.toThrow(/line 2: "id" stands outside/);
  expect((await read('id,a\n1,x,\n2,y,\n', { name: 'bad.rows.csv' })).rejects).toHaveLength(2);
});

test('a record of millions of commas is rejected alone', async () => {
  const { items, rejects } = await read(`id,v\na,1\nk${','.repeat(16_000_000)}\nb,2\n`);
  expect(items.map(({ id }) => id!.S)).toEqual(['a', 'b']);
  expect(rejects).toEqual([{ line: 3, code: 'columns', reason: 'the row has more fields for 2 columns' }]);
});

test('long cells that are full of escapes are read exactly', async () => {
  const rows = Array.from({ length: 20 }, (_, i) => `k${i}\t${'a\\n\\\t'.repeat(60_000)}\tz\n`);
  const { items } = await read(`id\tv\tlast\n${rows.join('')}`, { escape: 'backslash' });
  expect(items).toHaveLength(20);
  expect(items[19]).toEqual({ id: { S: 'k19' }, v: { S: 'a\n\t'.repeat(60_000) }, last: { S: 'z' } });
});

test('a long comment above rows without a header does not hide their separator', async () => {
  const { items, rejects } = await read(`${'# a note\n'.repeat(30)}AD\tAndorra\nAE\tEmirates\n`, { columns: 'id,v' });
  expect(items.map(({ v }) => v!.S)).toEqual(['Andorra', 'Emirates']);
  expect(rejects).toHaveLength(30);
});

const TAR = `${'in.csv'.padEnd(257, '\0')}${'ustar  '.padEnd(255, '\0')}name,id\nAnn,a\n`;

test.each([
  ['a tar archive', TAR],
  ['a tar archive', gzipSync(TAR)],
  ['a 7z or RAR archive', Buffer.from('377abcaf271c0004', 'hex')],
  ['an Arrow or Feather file', 'ARROW1\0\0'],
  ['an SQL dump', '--\n-- PostgreSQL database dump\n--\n'],
  ['an SQL dump', '-- MySQL dump 10.13\n'],
])('%s is refused by name (%#)', async (what, content) => {
  await expect(read(content)).rejects.toThrow(`in is ${what}, which ddbload does not read.`);
});
