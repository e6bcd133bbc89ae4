// check, convert, --finish-in and bench, on the embedded table or with none.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Cli, endedWith, toCsv, toNdjson } from './support/cli.js';
import { seeded, times } from './support/random.js';
import { scratch } from './support/scratch.js';

function offline() {
  const { dir, file } = scratch();
  return { dir, file, cli: new Cli(dir, { AWS_ACCESS_KEY_ID: undefined, AWS_REGION: undefined }) };
}

test('check predicts the bill to the unit', async () => {
  const { cli, file } = offline();
  const random = seeded(3);
  const rows = times(1500, (i) => ({
    id: `k${i % 40}`,
    n: i,
    city: i % 3 ? 'Oslo' : undefined,
    text: ['é'.repeat(480 + random() * 40)],
  }));
  const table = [
    file('in.ndjson', toNdjson(rows)),
    '-t',
    'things',
    '--key',
    'id:S,n:N',
    '--gsi',
    'all=city:S',
    '--lsi',
    'local=city:S,keys-only',
    '--wcu',
    9000,
  ];
  const predicted = (await cli.run(['check', ...table])).summary;
  const billed = (await cli.run(['load', ...table, '--local'])).summary;
  expect(predicted.wcu).toEqual(billed.wcu);
  expect(predicted.wcu.indexes.all).toBeGreaterThan(1000);
  expect(predicted.sizes.justOverStep).toBeGreaterThan(100);
  expect(billed.simulated).toBe(true);
});

test('check finds types, bad rows, repeats, hot keys and bad times to live, and keeps users’ text as text', async () => {
  const { cli, file, dir } = offline();
  const hot = '<script>\u001b[2J';
  const rows = times(6000, (n) => ({
    id: n % 2 ? hot : `k${n}`,
    n,
    expires: [1e9, 2e12, 4e9][n % 3],
    mixed: n % 10 ? 'a' : 1,
  }));
  const check = [
    'check',
    file('in.ndjson', toNdjson([...rows, rows[0], ...times(150, () => ({ id: 'x' }))])),
    '--key',
    'id:S,n:N',
    '--ttl',
    'expires',
  ];
  const { summary } = await cli.run(
    [...check, '--finish-in', '10s', '--prices', 'importGb=0', '--report', 'plan.html'],
    { exit: 3 },
  );
  expect(summary).toMatchObject({
    rows: { rejected: 150, written: 0 },
    duplicateKeys: 1,
    attributes: { mixed: { S: 5400, N: 601 } },
    ttl: { expired: 2001, milliseconds: 2000 },
    floorSeconds: 3,
    neededWcu: { table: 774 },
  });
  expect(summary.hotKeys[0]).toEqual({ key: hot, rows: 3000, wcu: 3000 });
  expect(summary.plans.filter(({ cheapest }) => cheapest)).toMatchObject([
    { name: expect.stringContaining('Import from S3') },
  ]);
  expect(readFileSync(`${dir}/plan.html`, 'utf8')).not.toContain('<script>');
  const { stdout, stderr } = await cli.run([...check, '--finish-in', '3s'], { exit: 2, plain: true });
  expect(stderr).toMatch(/cannot be met: the partition key/);
  expect(stdout + stderr).not.toContain('\u001b');
});

test('convert writes each key once, shuffled, and names the next command', async () => {
  const { cli, file, dir } = offline();
  const rows = times(3000, (row) => ({ id: `k${row % 2500}`, row, text: 'x'.repeat(20_000) }));
  const convert = ['convert', file('in.csv', toCsv(rows)), '--key', 'id:S', '--types', 'row=N', '--out', `${dir}/out`];
  const { summary } = await cli.run(convert);
  const parts = summary.parts.map((part) =>
    gunzipSync(readFileSync(part))
      .toString()
      .trimEnd()
      .split('\n')
      .map((line) => Number(JSON.parse(line).Item.row.N)),
  );
  expect(parts.flat().sort((a, b) => a - b)).toEqual(times(2500, (i) => i + 500));
  expect(parts.map(({ length }) => Math.abs(length - 1250) < 100)).toEqual([true, true]);
  expect(parts[0]).not.toEqual(parts[0]!.toSorted((a, b) => a - b));
  expect(summary.next.at(-1)).toMatch(/^aws dynamodb import-table/);
  expect((await cli.run(convert, { exit: 2 })).stderr).toMatch(/not empty/);
});

test('a small table gets a forecast, and --finish-in the capacity that it needs', async () => {
  const { cli, file } = offline();
  const load = [
    'load',
    file('in.csv', toCsv(times(2000, (i) => ({ id: `k${i}` })))),
    '-t',
    'things',
    '--local',
    '--key',
    'id:S',
    '--wcu',
    5,
  ];
  const { child, ended } = cli.start(load);
  child.stderr.on('data', (text) => text.includes('--boost') && child.kill('SIGTERM'));
  expect(endedWith(await ended, 143).stderr).toMatch(/takes about 7 min; --boost 50 /);
  const [raise] = (await cli.run([...load, '--finish-in', '12s'])).summary.capacity!.restored;
  expect(raise).toMatchObject({ to: 5 });
  expect(raise!.from).toBeGreaterThan(2000 / 12);
});

test('bench steps through the settings, leaves no item, and refuses a table with items', async () => {
  const { cli, file, dir } = offline();
  const table = ['-t', 'things', '--local-dir', `${dir}/db`];
  const like = file('in.csv', toCsv(times(50, (i) => ({ id: `k${i}`, city: `c${i}` }))));
  await cli.run([
    'load',
    like,
    ...table,
    '--limit',
    0,
    '--create-table',
    '--key',
    'id:S',
    '--gsi',
    'byCity=city:S,keys-only',
    '--wcu',
    5,
  ]);
  const bench = ['bench', ...table, '--steps', '200,100', '--step-time', '2s'];
  const { summary, stderr } = await cli.run([...bench, '--like', like, '--report', 'bench.html']);
  expect(stderr).toMatch(/would cost up to \$/);
  expect(summary.steps.map(({ wcu, achievedWcu }) => [wcu, achievedWcu > 0])).toEqual([
    [100, true],
    [200, true],
  ]);
  expect(summary.capacity!.restored).toEqual([
    { from: 200, to: 5 },
    { index: 'byCity', from: 400, to: 5 },
  ]);
  expect(readFileSync(`${dir}/bench.html`, 'utf8')).toContain(summary.recommendation!.slice(0, 9));
  expect(
    (await cli.run(['sync', like, ...table, '--dry-run', '--delete-missing', '--read-rate', 'unlimited'])).summary,
  ).toMatchObject({ added: 50, deleted: 0 });
  await cli.run(['load', like, ...table, '--limit', 1]);
  expect((await cli.run(bench, { exit: 2 })).stderr).toMatch(/has items/);
});

test('bench deletes the table that it made', async () => {
  const { cli, dir } = offline();
  const table = ['-t', 'things', '--local-dir', `${dir}/db`];
  expect(
    (await cli.run(['bench', ...table, '--create-table', '--steps', 100, '--step-time', '1s'])).summary.steps,
  ).toHaveLength(1);
  expect((await cli.run(['restore', ...table], { exit: 2 })).stderr).toMatch(/no table things/);
});
