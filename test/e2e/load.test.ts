import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ExactNumber } from '../../src/encode/item/exact-number.js';
import { endedWith, readLines, toCsv, toNdjson } from '../support/cli.js';
import { database } from '../support/database.js';
import { parquetFile } from '../support/parquet.js';
import { seeded, times } from '../support/random.js';

test.each([0, 1, 25, 26])('%i rows', async (count) => {
  const { cli, file, table, expectItems } = await database();
  const rows = times(count, (i) => ({ id: `k${i}` }));
  const { stdout } = await cli.run(
    ['load', file('in.csv', `id\n${rows.map(({ id }) => id).join('\n')}`), '-t', table],
    { plain: true },
  );
  expect(stdout).toMatch(count === 0 ? /no rows/ : `${count} written`);
  await expectItems(rows);
});

test.each([
  ['id\na\n', '(row) => { row.seen = true; }', 1],
  ['id\na\nb\n', "(row) => (row.id === 'b' ? row : undefined)", 0],
  ['id\n', '(row) => row', 0],
])('only a transform that gives nothing for any row is pointed out: %j %s', async (csv, transform, warnings) => {
  const { cli, file, table } = await database();
  const module = file('t.mjs', `export default ${transform};`);
  const { stderr } = await cli.run(['load', file('in.csv', csv), '-t', table, '--transform', module]);
  expect(stderr.match(/The transform returned no item/g) ?? []).toHaveLength(warnings);
});

test('CSV keeps its text, takes key types from the table, and hints at the rest', async () => {
  const { cli, file, table, expectItems } = await database({ key: 'id:S,n:N', gsi: ['byCity=city:S'] });
  const rows = times(3000, (n) => ({
    id: `k${n % 7}`,
    n,
    zip: '00501',
    text: ' a,"b"\r\n東京 ',
    city: n % 2 ? `c${n}` : '',
    qty: String(n),
  }));
  const { stderr } = await cli.run(['load', file('in.csv', toCsv(rows)), '-t', table]);
  expect(stderr).toContain('Numbers or booleans were seen in "qty"; --infer-types');
  expect(stderr).toContain(`Loading into ${table} in http://127.0.0.1`);
  await expectItems(rows.map(({ city, ...row }) => (city ? { ...row, city } : row)));
});

test('NDJSON from standard input keeps every digit', async () => {
  const { cli, table, expectItems } = await database();
  const stdin =
    '{"id":"a","big":12345678901234567890123456789012345678,"deep":[{"fine":0.10000000000000000001},null]}\n';
  await cli.run(['load', '-', '-t', table], { stdin });
  await expectItems([
    {
      id: 'a',
      big: 12345678901234567890123456789012345678n,
      deep: [{ fine: new ExactNumber('0.10000000000000000001') }, null],
    },
  ]);
});

test('rows on a stream that stays open do not wait for more', async () => {
  const { cli, table, items } = await database();
  const { child, ended } = cli.start(['load', '-', '-t', table], { stdin: null });
  child.stdin.write('id,v\na,1\n');
  await expect.poll(items, { timeout: 30_000 }).toHaveLength(1);
  child.kill('SIGINT');
  expect(endedWith(await ended, 130).summary).toMatchObject({ status: 'interrupted', rows: { read: 1 } });
});

test('the last row of a key wins across files and workers, and repeats are announced', async () => {
  const { cli, file, dir, table, expectItems } = await database({ key: 'id:N' });
  const random = seeded(5);
  const rows = times(20_000, (row) => ({ id: Math.floor(random() ** 2 * 4000), row, text: 'x'.repeat(50) }));
  file('in/part2.ndjson.gz', gzipSync(toNdjson(rows.slice(0, 9000))));
  file('in/part10.csv', toCsv(rows.slice(9000).map((row) => ({ ...row, id: `${row.id}.0` }))));
  const load = ['load', `${dir}/in`, '-t', table, '--types', 'row=N', '--workers', 3, '--mode', 'put'];
  const { summary, stderr } = await cli.run(load);
  expect(summary.duplicateKeys).toBe(rows.length - new Set(rows.map(({ id }) => id)).size);
  expect(stderr).toMatch(/^REPEATED KEYS/m);
  await expectItems(rows);
  expect((await cli.run([...load, '--max-duplicates', '10%'], { exit: 1 })).stderr).toMatch(/--max-duplicates/);
});

test('bad rows are listed, and saved in a form that loads once it is fixed', async () => {
  const { cli, file, dir, table, expectItems } = await database();
  const input = file('in.csv', 'id;qty\na;1\n"b\nb";many\n;3\nd;4\n');
  const load = ['-t', table, '--types', 'qty=N', '--rejects', `${dir}/bad.ndjson`];
  const { summary, stderr } = await cli.run(['load', input, ...load], { exit: 3 });
  expect(stderr).toContain(`${input}, line 3: "qty": "many" is not a number`);
  expect(readLines(`${dir}/bad.ndjson`)).toMatchObject([
    { source: input, line: 3, code: 'number', text: '"b\nb";many' },
    { line: 5, code: 'key', text: ';3' },
  ]);
  const [saved] = summary.rejects!.rows;
  expect((await cli.run(['load', saved!, ...load], { exit: 2 })).stderr).toMatch(/would overwrite the input/);
  await cli.run([
    'load',
    file('fixed.csv', readFileSync(saved!, 'utf8').replace('many', '2').replace(';3', 'c;3')),
    ...load,
  ]);
  await expectItems([
    { id: 'a', qty: 1 },
    { id: 'b\nb', qty: 2 },
    { id: 'c', qty: 3 },
    { id: 'd', qty: 4 },
  ]);
  expect(readLines(`${dir}/bad.ndjson`)).toEqual([]);
});

test('--max-errors and --limit', async () => {
  const { cli, file, table } = await database();
  const load = ['load', file('in.ndjson', toNdjson(times(1000, (i) => ({ id: i % 5 ? `k${i}` : '' })))), '-t', table];
  expect((await cli.run(load, { exit: 1 })).summary.rows.rejected).toBe(200);
  await cli.run([...load, '--max-errors', '19%'], { exit: 1 });
  await cli.run([...load, '--max-errors', '20%'], { exit: 3 });
  expect((await cli.run([...load, '--limit', 12], { exit: 3 })).summary.rows).toMatchObject({ read: 12, rejected: 3 });
});

test('what is missing is named before anything is written', async () => {
  const { cli, file, table, expectItems } = await database();
  const good = file('good.csv', 'id,a\n1,2\n');
  const cases: [string[], RegExp, Record<string, undefined | string>?][] = [
    [[good, '-t', 'absent'], /no table absent/],
    [['gone.csv', '-t', table], /gone\.csv/],
    [[good, file('other.csv', 'sku\n1\n'), '-t', table], /other\.csv has no column "id"/],
    [[file('other.ndjson', '{"sku":1}\n'), '-t', table], /no column "id"/],
    [[good, '-t', table, '--drop', 'b'], /--drop names "b"/],
    [[good, '-t', table, '--types', 'id=N'], /has that key as S/],
    [[good, '-t', table], /--region/, { AWS_REGION: undefined }],
    [[good, '-t', table], /credentials/, { AWS_ACCESS_KEY_ID: undefined }],
    [[good, '-t', table], /Cannot reach/, { AWS_ENDPOINT_URL: 'http://127.0.0.1:9' }],
  ];
  for (const [words, cause, env] of cases) {
    expect((await cli.run(['load', ...words], { exit: 2, env })).summary).toMatchObject({
      status: 'refused',
      error: { message: expect.stringMatching(cause) },
    });
  }
  await expectItems([]);
});

test('--create-table makes a table once, and refuses other keys', async () => {
  const { cli, file, client, table } = await database();
  const load = ['load', file('in.csv', 'id,city\n1,Oslo\n'), '-t', `${table}-new`, '--create-table'];
  await cli.run([...load, '--key', 'id:N', '--gsi', 'byCity=city:S,keys-only']);
  await cli.run([...load, '--key', 'id:N']);
  await cli.run([...load, '--key', 'id:S'], { exit: 2 });
  expect((await client.scan({ TableName: `${table}-new`, IndexName: 'byCity' })).Items).toEqual([
    { id: { N: '1' }, city: { S: 'Oslo' } },
  ]);
});

test('--infer-types decides by the whole column, also on a stream', async () => {
  const { cli, table, expectItems } = await database();
  const rows = times(9000, (i) => ({
    id: `k${i}`,
    zip: i === 8990 ? '00501' : `${10_000 + i}`,
    version: `1.${i % 11}`,
    price: '9.90',
    ok: i % 2 === 0,
  }));
  await cli.run(['load', '-', '-t', table, '--infer-types'], { stdin: toCsv(rows) });
  await expectItems(rows.map((row) => ({ ...row, price: 9.9 })));
});

test('Parquet, also from a stream', async () => {
  const { cli, table, expectItems } = await database();
  const rows = times(3000, (i) => ({ id: `k${i}`, big: 2n ** 62n + BigInt(i) }));
  const stdin = parquetFile({ id: rows.map(({ id }) => id), big: rows.map(({ big }) => big) }, { rowGroupSize: 700 });
  await cli.run(['load', '-', '-t', table], { stdin });
  await expectItems(rows);
});

test('a table export is read by its manifest, and its counts are checked', async () => {
  const { cli, file, dir, table, expectItems } = await database();
  const parts = times(20, (part) => times(part * 10, (i) => ({ id: `${part}/${i}` })));
  const writeExport = (miscount: number) => {
    const files = parts.map((rows, part) => {
      const bytes = gzipSync(toNdjson(rows.map(({ id }) => ({ Item: { id: { S: id } } }))));
      file(`export/data/p${part}.json.gz`, bytes);
      return {
        itemCount: rows.length + miscount,
        md5Checksum: createHash('md5').update(bytes).digest('base64'),
        dataFileS3Key: `x/export/data/p${part}.json.gz`,
      };
    });
    file('export/manifest-files.json', toNdjson(files));
    file(
      'export/manifest-summary.json',
      JSON.stringify({
        itemCount: 1900 + 20 * miscount,
        outputFormat: 'DYNAMODB_JSON',
        manifestFilesS3Key: 'x/export/manifest-files.json',
      }),
    );
  };
  writeExport(0);
  const shards = await Promise.all(
    [0, 1].map((i) => cli.run(['load', `${dir}/export`, '-t', table, '--shard', `${i}/2`])),
  );
  expect(shards.map(({ summary }) => summary.rows.read)).toEqual([900, 1000]);
  await expectItems(parts.flat());
  rmSync(`${dir}/export`, { recursive: true });
  writeExport(1);
  expect((await cli.start(['load', `${dir}/export`, '-t', table]).ended).summary.error!.message).toMatch(
    /manifest says/,
  );
});

test('shards write each row once, and reject each bad row once', async () => {
  const { cli, file, table, expectItems } = await database({ key: 'id:S,n:N' });
  const rows = times(3000, (i) => ({ id: i % 100 ? `k${i % 301}` : '', n: i }));
  const load = ['load', file('in.ndjson', toNdjson(rows)), '-t', table, '--shard', 'auto/3'];
  const shards = await Promise.all(
    times(3, (i) =>
      cli.run(load, { exit: 3, env: { [i ? 'JOB_COMPLETION_INDEX' : 'AWS_BATCH_JOB_ARRAY_INDEX']: `${i}` } }),
    ),
  );
  const total = (kind: 'written' | 'rejected') => shards.reduce((sum, { summary }) => sum + summary.rows[kind], 0);
  expect([total('written'), total('rejected')]).toEqual([2970, 30]);
  await expectItems(rows.filter(({ id }) => id));
});

test('--shard-by file gives each shard whole files, and --shard-by key gives it whole partition keys', async () => {
  const { cli, file, table, items, expectItems, recreate } = await database({ key: 'id:S,part:N' });
  const parts = times(4, (part) => times(50, (i) => ({ id: `k${i}`, part })));
  const files = parts.map((rows, part) => file(`part-${part}.ndjson`, toNdjson(rows)));
  const shard = (index: number, by: string) => ['-t', table, '--shard', `${index}/2`, '--shard-by', by];
  const distinct = async (name: string) => new Set((await items()).map((item) => item[name])).size;

  const { summary } = await cli.run(['load', ...files, ...shard(0, 'file')]);
  expect(summary.rows).toMatchObject({ read: 100, written: 100 });
  expect([await distinct('part'), await distinct('id')]).toEqual([2, 50]);
  await cli.run(['load', ...files, ...shard(1, 'file')]);
  await expectItems(parts.flat());

  await recreate();
  const { written } = (await cli.run(['load', ...files, ...shard(0, 'key')])).summary.rows;
  expect(written).toBeLessThan(200);
  expect([await distinct('part'), await distinct('id')]).toEqual([4, written / 4]);
  await cli.run(['load', ...files, ...shard(1, 'key')]);
  await expectItems(parts.flat());

  const refused = await cli.run(['load', '-', ...shard(0, 'file')], { exit: 2, stdin: toNdjson(parts[0]!) });
  expect(refused.stderr).toMatch(/needs files/);
});

test("an output that would overwrite the user's file is refused before a table is created", async () => {
  const { cli, file, client } = await database();
  const create = [file('in.csv', 'id\na\n'), '-t', 'unborn', '--create-table', '--key', 'id:S'];
  const mine = file('mine.html', 'my own text');
  for (const [command, flag] of ['load --rejects', 'load --report', 'sync --undo-file'].map((each) => each.split(' ')))
    expect((await cli.run([command!, ...create, flag!, mine], { exit: 2 })).stderr).toContain(`${flag} names`);
  expect((await client.listTables()).TableNames).not.toContain('unborn');
});
