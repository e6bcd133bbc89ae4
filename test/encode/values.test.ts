import { describe, expect, test } from 'vitest';
import { KEY, SIZE, UNITS } from '../../src/encode/item/row-index.js';
import { type ReadOptions, read } from '../support/reading.js';

const csvCell = (text: string) => `id,v\nk,"${text.replaceAll('"', '""')}"\n`;
const nest = (levels: number) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;

describe('--types', () => {
  test.each([
    ['N', ' -0012.3400 ', { N: '-12.34' }],
    ['N', '1.5E+3', { N: '1500' }],
    ['N', '1,234,567.5', { N: '1234567.5' }],
    ['N', '9'.repeat(38), { N: '9'.repeat(38) }],
    ['B', 'AAH/', { B: 'AAH/' }],
    ['B', '\\x0001ff', { B: 'AAH/' }],
    ['BOOL', 'TRUE', { BOOL: true }],
    ['BOOL', 'f', { BOOL: false }],
    ['NULL', 'true', { NULL: true }],
    ['SS', '{ "b, c", "a" } ', { SS: ['a', 'b, c'] }],
    ['SS', '["b","a"]', { SS: ['a', 'b'] }],
    ['NS', '{1.50,2}', { NS: ['1.5', '2'] }],
    ['BS', '{ AA==, /w== } ', { BS: ['/w==', 'AA=='] }],
    ['L', '[{"S":"x"},{"B":"AAH/"}]', { L: [{ S: 'x' }, { B: 'AAH/' }] }],
    ['M', '{"in":{"SS":["x"]}}', { M: { in: { SS: ['x'] } } }],
    ['JSON', '{"S":0.10000000000000000001}', { M: { S: { N: '0.10000000000000000001' } } }],
    ['JSON', '[1.50,-0,2e2,1.5E-1,-7]', { L: ['1.5', '0', '200', '0.15', '-7'].map((N) => ({ N })) }],
  ])('%s reads %s', async (type, cell, v) => {
    expect((await read(csvCell(cell), { types: `v=${type}` })).items).toEqual([{ id: { S: 'k' }, v }]);
  });

  test.each([
    ['N', 'NaN', /not a number/],
    ['N', '1'.repeat(39), /38 significant/],
    ['N', '1e126', /range/],
    ['N', '1e-131', /range/],
    ['N', '1,234', /--decimal/],
    ['N', '12abc', /not a number/],
    ['B', 'not base64!', /base64/],
    ['BOOL', 'maybe', /true or false/],
    ['SS', '[]', /empty/],
    ['NS', '[1,1.0]', /twice/],
    ['M', '{"a":1}', /type tag/],
    ['JSON', '{"a":1,"a":2}', /twice/],
    ['JSON', '{"":1}', /empty name/],
    ['JSON', '[01]', /invalid JSON/],
    ['JSON', '[1.2.3]', /invalid JSON/],
    ['JSON', `[${'1'.repeat(39)}]`, /38 significant/],
    ['JSON', nest(32), /deeper/],
    ['JSON', '"\\ud800"', /surrogate/],
  ])('%s rejects %s', async (type, cell, reason) => {
    const { items, rejects } = await read(csvCell(cell), { types: `v=${type}` });
    expect(items).toEqual([]);
    expect(rejects).toMatchObject([{ line: 2, reason: expect.stringMatching(reason) }]);
    expect(rejects[0]!.reason).toMatch(/^"v": /);
  });

  test('JSON is converted only where a key or the user says so', async () => {
    const { items } = await read('{"id":7,"n":"8","tags":["b","a"],"other":"9"}', { types: 'n=N,tags=SS' });
    expect(items).toEqual([{ id: { S: '7' }, n: { N: '8' }, tags: { SS: ['a', 'b'] }, other: { S: '9' } }]);
  });
});

describe('sizes and keys', () => {
  test.each([
    ['0', 1],
    ['12', 2],
    ['100', 2],
    ['0.15', 2],
    ['1E125', 2],
    ['123', 3],
    ['1010', 3],
    ['1.5', 3],
    ['-42', 3],
    ['100.5', 4],
    ['3.14159', 5],
    ['9'.repeat(38), 20],
  ])('the number %s takes %i bytes', async (number, bytes) => {
    expect((await read(`{"id":"k","n":${number}}`)).indexes[0]![SIZE]).toBe(4 + bytes);
  });

  test('the limits are exact', async () => {
    const lines = [409_596, 409_597].map((bytes) => JSON.stringify({ id: 'k', t: 'x'.repeat(bytes) }));
    const keys = [2048, 2049].map((bytes) => JSON.stringify({ id: 'x'.repeat(bytes) }));
    const { items, rejects } = await read([...keys, ...lines, `{"id":"k","m":${nest(31)}}`].join('\n'));
    expect(items).toHaveLength(3);
    expect(rejects).toMatchObject([
      { line: 2, code: 'key' },
      { line: 4, code: 'size' },
    ]);
  });

  test('indexes are charged by projection and sparseness, and local ones to the table', async () => {
    const options = {
      key: 'id:S,n:N',
      gsi: ['all=a:S', 'keys=a:S,keys-only', 'some=a:S,include=big', 'none=z:S'],
      lsi: 'local=a:S,keys-only',
    };
    const { indexes, items } = await read(
      JSON.stringify({ id: 'k', n: 1, a: 'x', z: null, big: 'x'.repeat(1500), more: 'x'.repeat(1000) }),
      options,
    );
    expect([...indexes[0]!.subarray(UNITS, UNITS + 5)]).toEqual([4, 3, 1, 2, 0]);
    expect(items[0]).not.toHaveProperty('z');
  });

  test('keys are equal by meaning, and their parts do not run together', async () => {
    const { indexes } = await read('id,n\na,1000\na,1e3\na1,0\na,10\n', { key: 'id:S,n:N' });
    expect(new Set(indexes.map((index) => index.subarray(KEY, KEY + 4).join())).size).toBe(3);
  });
});

describe('templates', () => {
  const set = async (template: string, cell: string, options: ReadOptions = {}) => {
    const { items, rejects } = await read(csvCell(cell), { set: `out=${template}`, ...options });
    return rejects[0]?.reason ?? items[0]!.out;
  };

  test.each([
    ['A#{v:pad6}{{x}}', '42', { S: 'A#000042{x}' }],
    ['{v:upper}', 'zoë', { S: 'ZOË' }],
    ['{v:iso}', '2024-03-01 09:30:00+05:30', { S: '2024-03-01T04:00:00.000Z' }],
    ['{v:iso}', '2024-03-01T09:30:00.123456Z', { S: '2024-03-01T09:30:00.123Z' }],
    ['{v:iso6}', '2024-03-01T09:30:00.1234Z', { S: '2024-03-01T09:30:00.123400Z' }],
    ['{v:iso}', '1709285400000', { S: '2024-03-01T09:30:00.000Z' }],
    ['{v:dmy:date}', '01/03/2024', { S: '2024-03-01' }],
    ['{v:mdy:iso}', '3/1/2024 12:05 AM', { S: '2024-03-01T00:05:00.000Z' }],
    ['{v:date}', 'Mar 1, 2024', { S: '2024-03-01' }],
    ['{v:+30d:epoch}', '2024-03-01', { N: '1711843200' }],
    ['X#{v}', '', undefined],
  ])('%s of %s', async (template, cell, expected) => {
    expect(await set(template, cell)).toEqual(expected);
  });

  test.each([
    ['{v:iso}', '01/03/2024', /day first or month first/],
    ['{v:iso}', '2023-02-29', /not a date/],
    ['{v:dmy:iso}', '03/25/2024', /not a date/],
    ['{v:iso}', '86400', /:seconds or :millis/],
    ['{v:pad4}', '-1', /negative/],
  ])('%s rejects %s', async (template, cell, reason) => {
    expect(await set(template, cell)).toMatch(reason);
  });

  test('the shard suffix is even, and never changes', async () => {
    const { items } = await read(`id\n${Array.from({ length: 4000 }, (_, i) => i).join('\n')}`, {
      set: 'shard={id:shard4}',
    });
    const shards = items.map((item) => item.shard!.S);
    expect(shards.slice(0, 16).join('')).toBe('1113111131013120');
    for (const shard of '0123') expect(shards.filter((each) => each === shard).length).toBeGreaterThan(900);
  });

  test('a missing part rejects the row only for a table key', async () => {
    const options = { key: 'PK:S', set: ['PK=C#{c}', 'more=M#{m}'], drop: 'c,m', rename: 'total=amount' };
    const { items, rejects } = await read('{"c":7,"m":null,"total":1}\n{"m":"x"}', options);
    expect(items).toEqual([{ PK: { S: 'C#7' }, amount: { N: '1' } }]);
    expect(rejects).toMatchObject([{ line: 2, code: 'key' }]);
  });
});
