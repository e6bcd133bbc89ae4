// What is recognised in the CSV of other tools, and the look-alikes that must load as they stand.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { type Cursor, cursorAfter, recordCount } from '../../../src/input/chunker.js';
import { decode } from '../../../src/input/formats/registry.js';
import { Input } from '../../../src/input/input.js';
import { Scratch } from '../../../src/util/files/scratch.js';
import { database } from '../../support/database.js';
import { inBlocks, type ReadOptions, read } from '../../support/reading.js';

const fixture = (name: string) => readFileSync(new URL(`../../fixtures/csv/${name}`, import.meta.url));
const many = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');

/** The items, with text values unwrapped. No row may be rejected. */
async function rowsOf(content: string | Uint8Array, options?: ReadOptions) {
  const { items, rejects } = await read(content, options);
  expect(rejects).toEqual([]);
  return items.map((item) => Object.fromEntries(Object.entries(item).map(([name, value]) => [name, value.S ?? value])));
}

const keysOf = async (content: string | Uint8Array, options?: ReadOptions) =>
  (await rowsOf(content, options)).map(({ id }) => id);

describe('files written by the real tools', () => {
  const [bolt, nut, pipe] = [
    { id: 'A1', name: 'Bolt', qty: '3' },
    { id: 'B22', name: 'Nut, small' },
    { id: 'C333', name: 'Pipe 12"', qty: '7' },
  ];
  test.each<[string, object[], RegExp]>([
    ['psql.csv', [{ ...bolt, note: '' }, nut, { ...pipe, note: 'two\nlines' }], /empty string/],
    ['psql-force-quote.csv', [bolt, nut, { ...pipe, note: 'two\nlines' }], /fixed width/],
    ['psql-aligned.txt', [bolt, nut, pipe], /notes below the table, from line 6/],
    [
      'mysql.tsv',
      [
        { id: '1', name: 'Plain' },
        { id: '2', name: '"40"', composer: 'Some\tOne' },
        { id: '3', name: '"Open', composer: 'C:\\new' },
        { id: '4', name: 'Vinyl 12"', composer: 'two\nlines' },
      ],
      /mysql -B/,
    ],
    ['pandas.csv', [{ id: 'a', name: 'Bolt' }, { id: 'b' }, { id: 'c', name: 'Nut, small' }], /row numbers/],
    ['pandas-sorted.csv', [{ id: 'c', name: 'Nut, small' }, { id: 'b' }], /row numbers/],
    [
      'calc.csv',
      [
        { id: 'North', units: '10', value: '1200.5' },
        { id: 'South', units: '8', value: '310.25' },
        { id: 'West', units: '21', value: '99' },
      ],
      /line 7 holds the totals/,
    ],
  ])('%s', async (name, rows, notice) => {
    for (const blockBytes of [3, 1 << 16]) expect(await rowsOf(fixture(name), { blockBytes })).toEqual(rows);
    expect((await read(fixture(name))).notices.join()).toMatch(notice);
    expect((await read(fixture(name), { dialect: 'plain' }).catch(() => undefined))?.notices.join() ?? '').not.toMatch(
      notice,
    );
  });
});

test.each<[string, string, object[], ReadOptions?]>([
  [
    "the console's download",
    '"id","a","n"\n"x","{""k"":{""N"":""3""}}","null"\n"null","[]","1"\n"z","null",""\n',
    [
      { id: 'x', a: { M: { k: { N: '3' } } }, n: { NULL: true } },
      { id: 'null', a: { L: [] }, n: { N: '1' } },
      { id: 'z', a: { NULL: true } },
    ],
    { types: 'n=N' },
  ],
  [
    'plain JSON in quotes',
    '"id","a"\n"x","{""k"":{""S"":1}}"\n"y","null"\n',
    [
      { id: 'x', a: '{"k":{"S":1}}' },
      { id: 'y', a: 'null' },
    ],
  ],
  [
    "SQL Server's NULL",
    'id,a,n\r\nx,NULL,1\r\ny,"NULL",NULL\r\n',
    [
      { id: 'x', n: '1' },
      { id: 'y', a: 'NULL' },
    ],
  ],
  ['sqlcmd', 'id,a\r\n--,-\r\n1,NULL\r\n\r\n(1 rows affected)\r\n', [{ id: '1' }]],
  ['a key that is NULL', 'id,a\nNULL,Null\n', [{ id: 'NULL', a: 'Null' }]],
  [
    'stray quotes',
    'id\ta\tn\n1\t"Open\t5\n2\t12"\t6\n',
    [
      { id: '1', a: '"Open', n: '5' },
      { id: '2', a: '12"', n: '6' },
    ],
  ],
  ['a cell of two lines', 'id\ta\tn\n1\t"x\ny"\t5\n', [{ id: '1', a: 'x\ny', n: '5' }]],
  [
    'a last cell of blanks',
    'id;a\n1;x; \n2;y;  \n',
    [
      { id: '1', a: 'x' },
      { id: '2', a: 'y' },
    ],
  ],
  [
    'spaces that are no padding',
    'id,a\nx , 1\nyyy, 2\n',
    [
      { id: 'x ', a: ' 1' },
      { id: 'yyy', a: ' 2' },
    ],
    { delimiter: ',' },
  ],
  [
    'the same spaces around each value',
    'id,a\nx, b \ny, c \n',
    [
      { id: 'x', a: ' b ' },
      { id: 'y', a: ' c ' },
    ],
  ],
  [
    'one space in one cell',
    'id,a\nx,Mr. \ny,Miss\n',
    [
      { id: 'x', a: 'Mr. ' },
      { id: 'y', a: 'Miss' },
    ],
  ],
  [
    'spaces kept by quotes',
    'id,a\nx,"a  "\ny,bcd\n',
    [
      { id: 'x', a: 'a  ' },
      { id: 'y', a: 'bcd' },
    ],
  ],
  [
    'a download with no map',
    '"id","n"\n"x","null"\n"y","1"\n',
    [
      { id: 'x', n: { NULL: true } },
      { id: 'y', n: '1' },
    ],
  ],
  ['a named index', ',id\n0,a\n', [{ n: '0', id: 'a' }], { rename: 'column1=n' }],
  ['megabytes of comments', `${many(50_000, (i) => `# note ${i}, "id", a`)}id,a\n#1,x\n`, [{ id: '#1', a: 'x' }]],
  ['a header that starts with #', '# note\n#,id\n#1,a\n', [{ '#': '#1', id: 'a' }]],
  ['--skip-lines', `${many(30_000, () => 'a,"b,c')}id,a\n1,x\n`, [{ id: '1', a: 'x' }], { skipLines: 30_000 }],
])('%s', async (_, content, rows, options) => {
  expect(await rowsOf(content, options)).toEqual(rows);
});

test.each<[string, string, string[]]>([
  ['totals in any language', 'a,10,12\nb,8,9\nc,1,1\nd,2,2\ne,3,3\nKokku,24,27\n', ['a', 'b', 'c', 'd', 'e']],
  ['totals with a unit', 'a,10,1.5 kg\nb,8,2 kg\nTotal (all),18 pcs.,3.5 kg\n', ['a', 'b']],
  ['totals with a currency', 'a,USD 10.50,\nb,USD 8,\nTotal:,USD 18.50,\n', ['a', 'b']],
  ['a film in third place', 'Alien,1,\nHeat,2,\nTotal Recall,3,\n', ['Alien', 'Heat', 'Total Recall']],
  ['a band in third place', 'Abba,1,\nBlur,2,\nSum 41,3,\n', ['Abba', 'Blur', 'Sum 41']],
  ['a firm called Total with a key of its own', '1,Shell,1\n2,BP,2\n3,Total,3\n', ['1', '2', '3']],
  ['a row with a key but no words', '1,,10\n2,,8\n3,,18\n', ['1', '2', '3']],
  ['totals of formatted numbers', 'a,"$1,200.50",1\nb,$3.25,2\nTotal,"$1,203.75",\n', ['a', 'b']],
  ['a note with no gap', 'a,1,2\nSource: the office\n', ['a']],
  ['a firm called Total', 'Shell,10,12\nBP,8,9\nTotal,11,7\n', ['Shell', 'BP', 'Total']],
  ['a bundle that costs as much as its parts', 'basic,100,\nplus,125,\nbundle,225,\n', ['basic', 'plus', 'bundle']],
  ['a small sum by chance', 'a,5,\nb,7,\nc,3,\nd,15,\n', ['a', 'b', 'c', 'd']],
  ['a number twice among zeros', 'a,0,\nb,0,\nc,4217,\nd,4217,\n', ['a', 'b', 'c', 'd']],
  ['keys that add up', '101,Ann,\n102,Bob,\n203,Total,\n', ['101', '102', '203']],
  ['a firm called Total with one sum by chance', 'Shell,10,12\nBP,8,9\nTotal,18,7\n', ['Shell', 'BP', 'Total']],
  ['totals with a second label', 'a,x,120\nb,y,345\nc,z,17\nTotal,All regions,482\n', ['a', 'b', 'c']],
  ['a firm called Total in third place', 'Shell,1,\nBP,2,\nTotal,3,\nEni,4,\n', ['Shell', 'BP', 'Total', 'Eni']],
  ['small totals with a known label', 'a,10,\nb,8,\nΣύνολο,18,\n', ['a', 'b']],
  ['a key with a prefix', 'user:1,1,2\nnote:3,,\n', ['user:1', 'note:3']],
  ['a note of two words', 'a,1,2\n\nProvisional figures,,\n', ['a']],
  ['two words that are too few cells for a row', 'a,1,2\n\nStatistics Norway\n', ['a']],
  ['sums by chance', 'a,1,10\nb,2,20\nc,3,30\n', ['a', 'b', 'c']],
  ['a last row with only a key', 'a,1,2\n\nNew York,,\n', ['a', 'New York']],
  ['a row that reads like a note', 'a,1,2\n\nNote: this one,,\nb,3,4\n', ['a', 'Note: this one', 'b']],
])('below the table: %s', async (_, rows, keys) => {
  expect(await keysOf(`id,x,y\n${rows}`)).toEqual(keys);
});

test.each<[string, string, RegExp]>([
  ['a firm called Total in third place', 'a,1,\nb,2,\nTotal,3,\n', /their totals/],
  ['a film with a sum by chance', 'a,15,\nb,27,\nTotal Recall,42,\n', /their totals/],
  ['a bundle that costs as much as its parts', 'a,10.99,\nb,12.50,\nbundle,23.49,\n', /their totals/],
  ['few sums under an unknown word', 'a,10,12\nb,8,9\nKokku,18,21\n', /their totals/],
  ['two words of a phrase', 'a,1,2\nb,5,5\n\nUnaudited figures,,\n', /a note/],
  ['a long name', 'a,1,2\nb,5,5\n\nSan Luis Obispo,,\n', /a note/],
  ['a name above a note', 'a,1,2\nb,5,5\n\nOslo,,\nSource: the office,,\n', /a note/],
])('a last line that may be a row is rejected: %s', async (_, rows, cause) => {
  for (const blockBytes of [3, 1 << 16]) {
    const { items, rejects } = await read(`id,x,y\n${rows}`, { blockBytes });
    expect(items.map(({ id }) => id!.S)).toEqual(['a', 'b']);
    expect(rejects).toMatchObject([{ code: 'ambiguous', reason: expect.stringMatching(cause) }]);
  }
  expect((await read(`id,x,y\n${rows}`, { dialect: 'plain' })).rejects).toEqual([]);
});

test.each([
  ['an empty first column', ',id,n\n,a,10\n,b,8\n,Total,18\n,,\n,Source: the office,\n'],
  ['the key in the last column', 'n,id\n10,a\n8,b\n18,Total\n,\n,Source: the office\n'],
])('totals and notes are found in a table with %s', async (_, content) => {
  expect(await keysOf(content)).toEqual(['a', 'b']);
});

test('a subtotal far down in a stream is saved among the rejected rows', async () => {
  const { cli, table, items } = await database();
  const stdin = `id,n\n${many(300, (i) => `key${i},${i % 10}`)}Subtotal,1350\nlast,4\nTotal,1354\n`;
  const { summary } = await cli.run(['load', '-', '-t', table], { stdin, exit: 3 });
  expect(readFileSync(resolve(cli.dir, summary.rejects!.rows[0]!), 'utf8')).toBe('id,n\nSubtotal,1350\n');
  expect(await items()).toHaveLength(301);
});

test('subtotals far down are rejected, and the grand total is left out', async () => {
  const north = many(30_000, (i) => `north${i},${i % 10}`);
  const rest = 'North Total,135000\nTotal Recall,7\nFilms Total,7\nx,4\ny,5\nZwischensumme,9\nGrand Total,135016\n';
  for (const content of [`id,n\n${north}${rest}`, gzipSync(`id,n\n${north}${rest}`)]) {
    const { items, rejects, notices } = await read(content);
    expect(items.slice(29_999).map(({ id }) => id!.S)).toEqual(['north29999', 'Total Recall', 'x', 'y']);
    expect(rejects.map(({ line }) => line)).toEqual([30_002, 30_004, 30_007]);
    expect(notices.join()).toMatch(/line 30008 holds the totals/);
  }
});

test.each([0, 20_000])('the console\'s "null" among numbers is NULL after %i rows', async (rows) => {
  const above = many(rows + 1, (i) => `"key${i}","${i}","text"`);
  for (const types of [undefined, 'n=N']) {
    const { items, rejects, notices } = await read(`"id","n","a"\n${above}"null","null","x"\n`, { types });
    expect(items.at(-1)).toEqual({ id: { S: 'null' }, n: { NULL: true }, a: { S: 'x' } });
    expect(rejects).toEqual([]);
    expect(notices.join()).toMatch(/DynamoDB console/);
  }
});

test('the totals and notes of a large file are found, compressed or not', async () => {
  const table = `id,n\n${many(40_000, (i) => `key${i},${i % 100}`)}`;
  const file = `${table}Kokku,1980000\n\nCounted by hand in the spring.\n`;
  for (const content of [file, gzipSync(file)]) expect(await keysOf(content)).toHaveLength(40_000);
  expect((await keysOf(`${table}Total,1900000\n`)).at(-1)).toBe('Total');
});

test.each<[string, RegExp]>([
  ['id,name\n1,Ann\n2,NULL\n', /line 3: NULL in "name".*--null NULL/],
  ['id\tname\n1\tPlain\n2\t"40"\n', /line 3: .*--dialect mysql/],
  ['"id","name"\n"1","Ann"\n"2","null"\n', /line 3: null in "name".*--dialect console/],
  ['id,n\na,10\nb,15\nNorth Total,25\nc,7\nTotal,32\n', /line 4: this row adds up.*--dialect plain/],
  ['id,n\na,10\nb,16\nTotal,26\nAverage,13\n', /line 4: this row adds up/],
  ['id\\tname\n1\\tAnn\n', /escaped tab/],
  ['id^name\n1^Ann\n', /--delimiter '\^'/],
  ['id::name\n1::Ann\n', /one ASCII character/],
  ['"id,name"\n"1,Ann"\n', /one quoted cell/],
])('stops before any row of %j', async (content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});

test.each<[string, (i: number) => string, string, RegExp]>([
  ['id,a', (i) => `key${i},text`, 'z,NULL', /--null NULL/],
  ['id\ta', (i) => `key${i}\ttext`, 'y\t"Open\nz\t12"', /--quotes none/],
  ['"id","a"', (i) => `"key${i}","text"`, '"z","[{""S"":""x""}]"', /--dialect console/],
  ['"id","a"', (i) => `"key${i}","text"`, '"z","null"', /null in "a".*--dialect console/],
  ['id,a', (i) => `key${i},text`, 'z,x\\,y', /--escape backslash/],
])('rejects a late row that the top of %j does not settle', async (header, row, last, reason) => {
  const { items, rejects } = await read(`${header}\n${many(20_000, row)}${last}\n`);
  expect(items).toHaveLength(20_000);
  expect(rejects).toMatchObject([{ line: 20_002, reason: expect.stringMatching(reason) }]);
});

test.each([
  ['cp932', '938c8b9e', '東京'],
  ['cp936', 'b1b1bea9', '北京'],
  ['cp949', '8c63b0a1', '똠가'],
  ['latin-1', 'e9', 'é'],
  ['utf-8-sig', 'c3a9', 'é'],
])('the encoding %s is known by that name', async (encoding, hex, id) => {
  const content = Buffer.concat([Buffer.from('id\n'), Buffer.from(hex, 'hex')]);
  expect(await keysOf(content, { encoding, blockBytes: 3 })).toEqual([id]);
});

test('every shard leaves out the totals row', async () => {
  const { cli, file, table, items } = await database();
  const input = file('in.csv', `id,n\n${many(30, (i) => `key${i},${i}`)}Total,435\n`);
  for (const shard of ['0/2', '1/2']) await cli.run(['load', input, '-t', table, '--shard', shard]);
  expect((await items()).map(({ id }) => id).sort()).toEqual(Array.from({ length: 30 }, (_, i) => `key${i}`).sort());
});

test('a stream is summed as it passes, and a resumed file ends where the first reading did', async () => {
  const bytes = Buffer.from(
    `id,n\n${many(3000, (i) => `key${i},${i % 100}`)}Kokku,148500\n\nCounted by hand in May.\n`,
  );
  const reading = { nulls: [], required: ['id'], keys: ['id'], numeric: [] };
  async function chunksOf(version?: string, cursor?: Cursor) {
    const source = { name: 'in', version, read: (start = 0) => inBlocks(bytes.subarray(start), 500) };
    const input = new Input([source], { reading, scratch: new Scratch(), decode }, () => {});
    const chunks: { records: number; cursor: Cursor }[] = [];
    for await (const chunk of input.chunks(cursor))
      chunks.push({ records: recordCount(chunk), cursor: cursorAfter(chunk, recordCount(chunk)) });
    return chunks;
  }
  const recordsIn = (chunks: { records: number }[]) => chunks.reduce((sum, { records }) => sum + records, 0);
  expect(recordsIn(await chunksOf())).toBe(3000);
  const first = await chunksOf('1');
  for (const [i, { cursor }] of first.entries())
    expect(recordsIn(await chunksOf('1', cursor))).toBe(3000 - recordsIn(first.slice(0, i + 1)));
});

test.each<[string, string, string[], object]>([
  ['psql', 'id,a,n\nx,"",bad\ny,b,1\n', ['--dialect postgres'], { id: 'x', a: '' }],
  ['quoted text', 'id,a,n\nx,"",bad\ny,"b",1\n', [], { id: 'x' }],
  ['SQL Server', 'id,a,n\nx,NULL,bad\ny,5,1\n', ['--null NULL'], { id: 'x' }],
  [
    'the console',
    '"id","a","n"\n"x","[]","bad"\n"y","[{""S"":""b""}]","1"\n',
    ['--dialect console'],
    { id: 'x', a: { L: [] } },
  ],
  ['padding', 'id,n\nx  ,bad\nyyy,1\n', [], { id: 'x' }],
  ['spaces that are text', 'id,n\nx ,bad\nyyy,1\n', ['--dialect plain'], { id: 'x ' }],
])('rejected rows of %s load back with the printed options', async (_, content, options, row) => {
  const { cli, file } = await database();
  const words = [
    'check',
    file('in.csv', content),
    '--key',
    'id:S',
    '--types',
    'n=N',
    '--rejects',
    'bad.ndjson',
    '--json',
  ];
  const { rejects } = JSON.parse((await cli.run(words, { plain: true, exit: 3 })).stdout);
  expect(rejects.options).toEqual(options);
  const printed = Object.fromEntries(options.map((option) => option.slice(2).split(' ')));
  const name = resolve(cli.dir, rejects.rows[0]);
  expect(await rowsOf(readFileSync(name), { name, drop: 'n', ...printed })).toEqual([row]);
});

describe('an empty field in a dump', () => {
  const dump = 'id\ta\tn\tz\nx\t\t\t\ny\t\\N\t1\tend\n';
  const y = { id: 'y', n: { N: '1' }, z: 'end' };
  test.each<[string, string, ReadOptions]>([
    ['a text COPY or an outfile', dump, {}],
    ['mysql -B', dump.replace('\\N', 'NULL'), {}],
    ['a COPY without NULLs', dump.replace('\\N', '-'), { dialect: 'postgres', escape: 'backslash', null: '-' }],
  ])('is an empty string in the text columns of %s', async (_, content, options) => {
    for (const profiles of [false, true])
      expect(await rowsOf(content, { ...options, types: 'n=N', profiles })).toEqual([{ id: 'x', a: '', z: '' }, y]);
    expect((await read(content, options)).notices.join()).toContain('an empty field is read as an empty string');
  });

  test('is no value with --dialect plain, or where nothing else marks NULL', async () => {
    expect(await rowsOf(dump, { types: 'n=N', dialect: 'plain' })).toEqual([{ id: 'x' }, y]);
    expect(await rowsOf(dump.replace('\\N', ''), { types: 'n=N', escape: 'backslash' })).toEqual([{ id: 'x' }, y]);
  });

  test('is still an empty string when its rejected row is loaded again', async () => {
    const { cli, file, table, expectItems } = await database();
    const input = file('in.tsv', 'id\ta\tn\nx\t\tmany\ny\t\\N\t1\n');
    const { rejects } = (await cli.run(['load', input, '-t', table, '--types', 'n=N'], { exit: 3 })).summary;
    await cli.run(['load', ...rejects!.rows, '-t', table, ...rejects!.options.join(' ').split(' ')]);
    await expectItems([
      { id: 'x', a: '', n: 'many' },
      { id: 'y', n: 1 },
    ]);
  });
});

test('a row without its last cells is rejected with the remedy', async () => {
  const { rejects } = await read('id,a,b\nx,1,2\ny\nz,3,4\n');
  expect(rejects).toMatchObject([
    { line: 3, reason: expect.stringMatching(/cut short; .* add 2 separators to its end/) },
  ]);
});
