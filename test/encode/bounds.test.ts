// Memory must not follow the shape of the input.
import { expect, test } from 'vitest';
import { Encoder } from '../../src/encode/encoder.js';
import { NO_SCHEMA } from '../../src/encode/item/item-writer.js';
import { NO_SHAPING } from '../../src/encode/shape/shaping.js';
import { lineSplitter } from '../../src/input/records.js';
import { readLines, toCsv, toNdjson } from '../support/cli.js';
import { database } from '../support/database.js';
import { times } from '../support/random.js';
import { read } from '../support/reading.js';

const KEY = ['--key', 'id:S'];

test.each([
  ['long values', (i: number) => ({ text: `${i}`.repeat(1000) }), 10],
  ['new names', (i: number) => ({ [`name${i}`]: 1 }), 40],
])('an encoder stops once %s have produced enough', async (_, row, mostRecords) => {
  const bytes = Buffer.from(toNdjson(times(100, row)));
  const records = lineSplitter.split(bytes, true).words.subarray(0, 300);
  const encoder = new Encoder({ schema: NO_SCHEMA, shaping: NO_SHAPING });
  const layout = { kind: 'json' as const, values: 'plain' as const, wrapper: [] };
  const { notes } = await encoder.encode({ layout, bytes, records }, { maxBytes: 10_000 });
  expect(notes.producedBytes).toBeGreaterThanOrEqual(10_000);
  expect(notes.records).toBeLessThanOrEqual(mostRecords);
  expect(notes.rows).toBe(notes.records);
});

test('names that come after thousands of others are written, shaped, sized and fingerprinted as early ones are', async () => {
  const layout = { kind: 'json' as const, values: 'plain' as const, wrapper: [] };
  const shaping = { ...NO_SHAPING, rename: new Map([['old', 'new']]), drop: ['secret'] };
  const key = [{ name: 'id', type: 'S' as const, role: 'partition' as const }];
  const rows = [
    '{"a":1,"id":"k","é\\"😀":{"x":[true]},"old":"v","secret":2,"last":null}',
    '{"id":"k","twice":1,"twice":2}',
    '{"id":"k","new":1,"old":2}',
    '{"id":"k","":1}',
  ];
  async function encodeAfter(names: number) {
    const encoder = new Encoder({ schema: { key, indexes: [] }, shaping, fingerprints: true, attributeTypes: true });
    const encode = (text: string, count: number) => {
      const bytes = Buffer.from(text);
      return encoder.encode({ layout, bytes, records: lineSplitter.split(bytes, true).words.slice(0, 3 * count) });
    };
    await encode(toNdjson(times(names, (i) => ({ id: 'k', [`name${i}`]: 1 }))), names);
    const { notes, index, wire } = await encode(`${rows.join('\n')}\n`, rows.length);
    const { types, oneOffNames } = notes.attributeStats!;
    const supplied = [...types.keys(), ...oneOffNames].sort();
    return { oneOffNames, encoder, result: { index: [...index], wire: `${wire}`, rejects: notes.rejects, supplied } };
  }
  const [early, late] = [await encodeAfter(1), await encodeAfter(30_000)];
  expect(early.oneOffNames).toEqual([]);
  expect(late.oneOffNames).toContain('last');
  expect(late.encoder.isCrowded).toBe(false);
  expect(late.result).toEqual(early.result);
  expect(late.result.supplied).toEqual(['a', 'id', 'last', 'new', 'é"😀']);
  expect(late.result.rejects.map(({ record }) => record)).toEqual([1, 2, 3]);
});

test('chunks that stop short lose no row, and a reject keeps its line', async () => {
  const { cli, file, dir } = await database();
  const name = 'n'.repeat(60_000);
  const rows = times(700, (i) => ({ id: i === 650 ? '' : `k${i}`, [name]: i < 300 ? '' : 'v' }));
  const rejects = `${dir}/rejects.ndjson`;
  const { summary } = await cli.run(['check', file('in.csv', toCsv(rows)), ...KEY, '--rejects', rejects], { exit: 3 });
  expect(summary).toMatchObject({ rows: { read: 700, rejected: 1 }, duplicateKeys: 0 });
  expect(readLines(rejects).map(({ line }) => line)).toEqual([652]);
});

test('a fan-out that rises keeps every item over two passes, and a row past the limit is rejected', async () => {
  const { cli, file, dir } = await database();
  const counts = [...times(300, () => 1), ...times(100, () => 600), 50_001];
  const transform = file(
    'fan.mjs',
    "export default ({ id, n }) => Array.from({ length: +n }, (_, j) => ({ id: id + '#' + j, v: 'x'.repeat(100) }));",
  );
  const input = file('in.csv', toCsv(counts.map((n, i) => ({ id: `k${i}`, n }))));
  const words = ['convert', input, ...KEY, '--transform', transform, '--out', `${dir}/out`];
  const { summary } = await cli.run(words, { exit: 3 });
  expect(summary.rows).toMatchObject({ written: 60_300, rejected: 1 });
  expect(summary.rejects!.examples[0]).toMatchObject({ line: 402, reason: expect.stringMatching(/limit is 50,000/) });
});

test('a row with endless names, or a value that swells, is rejected before it is all encoded', async () => {
  const names = JSON.stringify({ id: 'a', ...Object.fromEntries(times(120_000, (i) => [`n${i}`, 1])) });
  const swelling = `{"id":"b","list":[${'1e125,'.repeat(200_000)}1]}`;
  const { items, rejects } = await read(`{"id":"first"}\n${names}\n${swelling}\n{"id":"last"}\n`);
  expect(rejects.map(({ reason }) => reason)).toEqual([
    expect.stringMatching(/more than 110,000 names/),
    expect.stringMatching(/more than 24 MB/),
  ]);
  expect(items).toEqual([{ id: { S: 'first' } }, { id: { S: 'last' } }]);
});

test('an unusable TMPDIR makes the count of repeated keys a lower bound, unless a limit depends on it', async () => {
  const { cli, file, table, expectItems } = await database();
  const input = file('in.csv', `id\n${'k\n'.repeat(5000)}`);
  const env = { TMPDIR: `${input}/nowhere` };
  const { summary } = await cli.run(['load', input, '-t', table], { env });
  expect(summary.duplicateKeysIsLowerBound).toBe(true);
  await expectItems([{ id: 'k' }]);
  const { stderr } = await cli.run(['check', input, ...KEY, '--max-duplicates', 6000], { env, exit: 2 });
  expect(stderr).toMatch(/Cannot write a temporary file/);
});
