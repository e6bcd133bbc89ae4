import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { parquetSchema, type SchemaElement } from 'hyparquet';
import { expect, test } from 'vitest';
import { ChunkReader } from '../../../src/input/formats/parquet/chunk-reader.js';
import { decodeGroup } from '../../../src/input/formats/parquet/decode.js';
import { schemaOf } from '../../../src/input/formats/parquet/schema.js';
import { type ParquetOptions, parquetFile } from '../../support/parquet.js';
import { read } from '../../support/reading.js';
import { openParquetBytes, parquetItems, refusal } from '../sources/support.js';

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

const ROWS = 12_000;
const NOTE = 'n'.repeat(1000);
const tags = (row: number) => times(row % 4, (index) => `tag${row + index}`);
const COLUMNS = {
  id: times(ROWS, (row) => `k${row}`),
  note: times(ROWS, (row) => (row % 7 ? NOTE : null)),
  tags: times(ROWS, tags),
};
const SCHEMA: ParquetOptions['schema'] = [
  { name: 'root', num_children: 3 },
  { name: 'id', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'REQUIRED' },
  { name: 'note', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' },
  { name: 'tags', converted_type: 'LIST', repetition_type: 'OPTIONAL', num_children: 1 },
  { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
  { name: 'element', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' },
];
const ITEMS = times(ROWS, (row) => ({
  id: { S: `k${row}` },
  ...(row % 7 > 0 && { note: { S: NOTE } }),
  tags: { L: tags(row).map((S) => ({ S })) },
}));

test.each<ParquetOptions>([
  { codec: 'SNAPPY', rowGroupSize: ROWS, pageSize: 5000 },
  { codec: 'UNCOMPRESSED', rowGroupSize: 700 },
  { codec: 'GZIP', rowGroupSize: ROWS, compressors: { GZIP: (bytes) => gzipSync(bytes) } },
])('every row is read once, from any row on: $codec', async (options) => {
  const file = await openParquetBytes(parquetFile(COLUMNS, { schema: SCHEMA, ...options }));
  expect(file).toMatchObject({ columns: ['id', 'note', 'tags'], rows: ROWS });
  for (const from of [0, 7001, ROWS - 1, ROWS]) expect(await parquetItems(file, from)).toEqual(ITEMS.slice(from));
});

test('a small row group that a dictionary makes large is split', async () => {
  const file = await openParquetBytes(parquetFile(COLUMNS, { schema: SCHEMA, rowGroupSize: ROWS }));
  let next = 5;
  for await (const group of file.groups(next)) {
    expect(group.firstRow).toBe(next);
    expect(Buffer.concat(await decodeGroup(group)).length).toBeLessThan(5_000_000);
    next += group.rows;
  }
  expect(next).toBe(ROWS);
});

test('a row group too large to fetch at once is read in windows', async () => {
  const blobs = times(400, () => randomBytes(100_000));
  const file = await openParquetBytes(parquetFile({ blob: blobs }, { codec: 'UNCOMPRESSED' }));
  expect(await parquetItems(file, 3)).toEqual(blobs.slice(3).map((blob) => ({ blob: { B: blob.toString('base64') } })));
});

test('a file of 2,000 columns is read in this thread, across row groups and pages', async () => {
  const names = times(2000, (column) => `c${column}`);
  const values = (column: number) => times(30, (row) => (column % 2 ? row + column / 4 : row % 3));
  const columns = {
    id: times(30, (row) => `k${row}`),
    ...Object.fromEntries(names.map((name, i) => [name, values(i)])),
  };
  const bytes = parquetFile(columns, { rowGroupSize: 20, pageSize: 50 });
  for await (const group of (await openParquetBytes(bytes)).groups(0)) expect(group.isLarge).toBe(true);
  const { items } = await read(bytes);
  expect(items.map(({ id }) => id!.S)).toEqual(columns.id);
  for (const i of [0, 1, 1998, 1999]) expect(items.map((item) => Number(item[`c${i}`]!.N))).toEqual(values(i));
});

/** Each column is one page of 100 values that compress well. */
function fileWithPages(columns: number, valueBytes: number) {
  const values = times(100, (row) => `${row}`.padEnd(valueBytes, '.'));
  const options = { pageSize: 1 << 30, statistics: false };
  return { values, bytes: parquetFile(Object.fromEntries(times(columns, (i) => [`c${i}`, values])), options) };
}

test('large pages are read whole', async () => {
  const { values, bytes } = fileWithPages(3, 100_000);
  const items = await parquetItems(await openParquetBytes(bytes), 98);
  expect(items).toEqual(values.slice(98).map((S) => ({ c0: { S }, c1: { S }, c2: { S } })));
});

test('pages that would not fit in memory together are refused', async () => {
  const file = await openParquetBytes(fileWithPages(14, 100_000).bytes);
  await expect(parquetItems(file)).rejects.toMatchObject(refusal('takes over 128 MB together'));
});

/** The fixture writer makes only version 2 pages, so this spells out one of version 1 for a repeated INT32. */
function version1Page(entries: [repetition: number, value: number][]): Buffer {
  const int32 = (values: number[]) => Buffer.from(Int32Array.from(values).buffer);
  const runsOfOne = (levels: number[]) => [
    int32([2 * levels.length]),
    Buffer.from(levels.flatMap((level) => [2, level])),
  ];
  const body = Buffer.concat([
    ...runsOfOne(entries.map(([repetition]) => repetition)),
    ...runsOfOne(entries.map(() => 1)),
    int32(entries.map(([, value]) => value)),
  ]);
  const thriftInts = (...values: number[]) => values.flatMap((value) => [0x15, 2 * value]);
  const header = [...thriftInts(0, body.length, body.length), 0x2c, ...thriftInts(entries.length, 0, 3, 3), 0, 0];
  return Buffer.concat([Buffer.from(header), body]);
}

test.each<[string, SchemaElement[]]>([
  ['a bare repeated field', []],
  ['a two-level list', [{ name: 'v', converted_type: 'LIST', repetition_type: 'REQUIRED', num_children: 1 }]],
])('%s may run on across version 1 pages', async (_, wrapper) => {
  const rows = [[1], [2, 3, 4, 5], [6], [7, 8]];
  const entries = rows.flatMap((row) => row.map((value, index): [number, number] => [Math.sign(index), value]));
  const bytes = Buffer.concat(times(4, (page) => version1Page(entries.slice(2 * page, 2 * page + 2))));
  const leaf: SchemaElement = { name: 'v', type: 'INT32', repetition_type: 'REPEATED' };
  const schema = schemaOf('f', parquetSchema({ schema: [{ name: 'root', num_children: 1 }, ...wrapper, leaf] }));
  const size = BigInt(bytes.length);
  const chunk = { codec: 'UNCOMPRESSED', num_values: 8n, data_page_offset: 4n, total_compressed_size: size };
  const access = { read: async (start: number, end: number) => bytes.subarray(start - 4, end - 4), windowBytes: 1 };
  const reader = new ChunkReader(chunk as ChunkReader['chunk'], schema.leaves[0]!, rows.length, access);
  for (const [firstRow, row] of rows.entries()) {
    const columns = [await reader.pagesOf(firstRow, firstRow + 1)];
    const text = String(Buffer.concat(await decodeGroup({ file: 'f', firstRow, rows: 1, schema, columns })));
    expect(JSON.parse(text)).toEqual({ v: { L: row.map((value) => ({ N: String(value) })) } });
  }
});

test('a file that is cut short or damaged is refused by name', async () => {
  const bytes = parquetFile({ id: times(100, (row) => `k${row}`) });
  await expect(openParquetBytes(bytes.subarray(0, -9))).rejects.toMatchObject(refusal('in.parquet is cut short'));
  const damaged = await openParquetBytes(bytes.fill(0xff, 40, 200));
  await expect(parquetItems(damaged)).rejects.toMatchObject(refusal('in.parquet is cut short, damaged'));
});

/** A file as pandas writes it when the index is a range, which is given as pandas spells it. */
function frameWith(range: string, columns: Record<string, unknown[]>): Uint8Array {
  const value = `{"index_columns": [{"kind": "range", ${range}}], "attributes": {"mean": NaN}}`;
  return parquetFile(columns, { kvMetadata: [{ key: 'pandas', value }], rowGroupSize: 2 });
}

test('a named index that pandas keeps as a range is a column, also after a resume', async () => {
  const range = '"name": "id", "start": 9007199254740993, "stop": 9007199254740998, "step": 2';
  const file = await openParquetBytes(frameWith(range, { v: ['a', null, 'c'] }));
  const items = [
    { id: { N: '9007199254740993' }, v: { S: 'a' } },
    { id: { N: '9007199254740995' } },
    { id: { N: '9007199254740997' }, v: { S: 'c' } },
  ];
  expect(file.columns).toEqual(['v', 'id']);
  expect(await parquetItems(file)).toEqual(items);
  expect(await parquetItems(file, 1)).toEqual(items.slice(1));
});

test.each([
  ['has no name', '"name": null, "start": 0, "stop": 1, "step": 1'],
  ['is stored as a column too', '"name": "v", "start": 0, "stop": 1, "step": 1'],
  ['describes more rows than the file has', '"name": "id", "start": 0, "stop": 5, "step": 1'],
])('a range that %s adds no column', async (_, range) => {
  const file = await openParquetBytes(frameWith(range, { v: ['a'] }));
  expect(await parquetItems(file)).toEqual([{ v: { S: 'a' } }]);
});
