import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { until } from '../support/cli.js';
import { database } from '../support/database.js';
import { Faulty } from '../support/faulty.js';
import { times } from '../support/random.js';

const text = fc.string({ unit: 'binary', maxLength: 8 });
const name = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 4 });
const number = fc.oneof(fc.integer(), fc.bigInt({ min: 10n ** 20n, max: 10n ** 37n }));
const bytes = fc.uint8Array({ minLength: 1, maxLength: 6 }).map((each) => Buffer.from(each));
const setOf = <T>(member: fc.Arbitrary<T>) =>
  fc
    .uniqueArray(member, {
      minLength: 1,
      maxLength: 3,
      selector: (each) => JSON.stringify(each, (_, v) => (typeof v === 'bigint' ? String(v) : v)),
    })
    .map((each) => new Set(each));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    number,
    bytes,
    fc.constantFrom(true, false, null),
    setOf(name),
    setOf(number),
    setOf(bytes),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(name, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

test.each(['items.json', 'items.json.gz'])('random items come back exactly from %s', async (out) => {
  const db = await database();
  const attributes = fc.dictionary(name, value, { maxKeys: 5, noNullPrototype: true });
  const rows = fc.sample(attributes, { numRuns: 500, seed: out.length }).map((row, i) => ({ ...row, id: `k${i}` }));
  const exportIt = ['export', '-t', db.table, '--out', out];
  expect((await db.cli.run(exportIt)).summary.rows.read).toBe(0);
  await db.seed(rows);
  await db.cli.run(exportIt);
  expect((await db.cli.run(exportIt)).summary).toMatchObject({ out, rows: { written: 500 } });
  await db.recreate();
  await db.cli.run(['load', out, '-t', db.table]);
  await db.expectItems(rows);
});

test('ndjson keeps every digit, and says which types it flattened', async () => {
  const db = await database();
  await db.seed([{ id: 'a', deep: [{ big: 10n ** 37n + 1n }], set: new Set([2]), bytes: Buffer.from([255]) }]);
  const { stdout, stderr } = await db.cli.run(['export', '-t', db.table, '--out', '-', '--format', 'ndjson'], {
    plain: true,
  });
  expect(stdout).toContain(`"deep":[{"big":${10n ** 37n + 1n}}]`);
  expect(JSON.parse(stdout)).toMatchObject({ id: 'a', set: [2], bytes: '/w==' });
  expect(stderr).toMatch(/binary as base64 text \(B\), number sets as arrays \(NS\)\./);
  expect(stderr).toContain('Exported 1 item');
});

test('csv has a column for every attribute, and no text that runs as a formula', async () => {
  const db = await database();
  const texts = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', ' =1'];
  await db.seed([...texts.map((note, i) => ({ id: `k${i}`, note })), { id: 'z', '=name': -5, note: 'a,"b"\nc' }]);
  const { stderr } = await db.cli.run(['export', '-t', db.table, '--out', 'out.csv', '--format', 'csv']);
  const [header, ...rows] = parse(readFileSync(`${db.dir}/out.csv`));
  expect(header).toEqual(['id', "'=name", 'note']);
  expect(rows.sort()).toEqual([...texts.map((note, i) => [`k${i}`, '', `'${note}`]), ['z', '-5', 'a,"b"\nc']]);
  expect(stderr).toContain('before 6 text cells');
});

test('a name that promises another format is refused', async () => {
  const db = await database();
  const { stderr } = await db.cli.run(['export', '-t', db.table, '--out', 'items.parquet'], { exit: 2 });
  expect(stderr).toContain('export writes only JSON and CSV');
});

test("a file of the user's is not replaced", async () => {
  const db = await database();
  const out = db.file('orders.json', '{"id":"mine"}\n');
  expect((await db.cli.run(['export', '-t', db.table, '--out', out], { exit: 2 })).stderr).toMatch(/which exists/);
  expect(readFileSync(out, 'utf8')).toBe('{"id":"mine"}\n');
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'an export that ends by %s leaves no file, and a stream that is broken',
  async (signal) => {
    const db = await database();
    await db.seed(times(300, (i) => ({ id: `k${i}` })));
    const front = await new Faulty(db.url).listen();
    front.before = ({ operation, json }) => operation === 'Scan' && json.Segment === 3 && new Promise(() => {});
    const start = (out: string) =>
      db.cli.start(['export', '-t', db.table, '--endpoint-url', front.url, '--out', out], { plain: true });
    const [toFile, toStream] = [start('items.json'), start('-')];
    let hasOutput = false;
    toStream.child.stdout.once('data', () => {
      hasOutput = true;
    });
    await until(() => hasOutput && front.count('Scan') >= 32);
    for (const { child } of [toFile, toStream]) child.kill(signal);
    expect((await toFile.ended).code).toBe(signal === 'SIGTERM' ? 143 : signal);
    expect(existsSync(`${db.dir}/items.json`)).toBe(false);
    const lastLine = (await toStream.ended).stdout.trimEnd().split('\n').at(-1)!;
    expect(() => JSON.parse(lastLine)).toThrow();
  },
);

test('a closed pipe ends the export quietly, with the exit code of SIGPIPE', async () => {
  const db = await database();
  await db.seed([{ id: 'a' }]);
  const { child, ended } = db.cli.start(['export', '-t', db.table, '--out', '-', '--quiet'], { plain: true });
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 141, stderr: '' });
});
