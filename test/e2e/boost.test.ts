// boost and restore, and the raise that a load makes with --boost or --finish-in.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { load as loadWithLibrary } from '../../dist/src/index.js';
import { Cli, endedWith, toCsv, toNdjson, until } from '../support/cli.js';
import { ControlPlane, type ControlPlaneOptions } from '../support/control-plane.js';
import { database } from '../support/database.js';
import { Faulty } from '../support/faulty.js';
import { offline } from '../support/offline.js';
import { times } from '../support/random.js';
import { scratch } from '../support/scratch.js';

async function setUp(rows = times(20_000, (i) => ({ id: `k${i}`, ...(i % 2 && { city: 'Oslo' }) }))) {
  const plane = await new ControlPlane({ wcu: 5, indexes: { city: 7, unused: 3 } }).listen();
  const { dir, file } = scratch();
  const input = file('in.ndjson', toNdjson(rows));
  const cli = new Cli(dir, { AWS_ENDPOINT_URL: plane.url });
  function expectRestored() {
    expect([plane.table.wcu, plane.indexes.city!.wcu, plane.indexes.unused!.history, plane.tags.size]).toEqual([
      5,
      7,
      [3],
      0,
    ]);
    expect(plane.all.filter(({ scaling }) => scaling)).toEqual([]);
    expect(plane.table.history.length).toBeGreaterThan(1);
  }
  const underWay = () => until(() => plane.written > 100);
  return {
    plane,
    cli,
    input,
    dir,
    expectRestored,
    underWay,
    load: (boost: number) => ['load', input, '-t', 'items', '--mode', 'put', '--boost', boost],
  };
}

test('a load raises each index by what it needs, and restores', async () => {
  const { plane, cli, load, expectRestored } = await setUp();
  expect((await cli.run(load(20_000))).stderr).toMatch(/Raising .* an hour/);
  expect(plane.indexes.city!.history[1]! / 10_000).toBeCloseTo(1, 1);
  expect(plane.written).toBe(20_000);
  expectRestored();
});

test('under auto scaling, the restore leaves room for an application that has outgrown the original', async () => {
  const plane = await new ControlPlane({ wcu: 100, scaleInMs: 600_000 }).listen();
  plane.table.autoScale(100, 2000);
  const front = await new Faulty(plane.url).listen();
  const points = { Timestamps: [Date.now() / 1000 - 120], Values: [700 * 60] };
  front.answer = ({ operation, json }) =>
    operation === 'GetMetricData' && {
      status: 200,
      body: { MetricDataResults: [{ Id: json.MetricDataQueries[0].Id, StatusCode: 'Complete', ...points }] },
    };
  const { dir, file } = scratch();
  const cli = new Cli(dir, { AWS_ENDPOINT_URL: front.url });
  const input = file('in.csv', toCsv(times(500, (i) => ({ id: `k${i}` }))));
  const { stderr } = await cli.run(['load', input, '-t', 'items', '--mode', 'put', '--boost', 5000]);
  expect(stderr).toMatch(/Other traffic now needs more .* stays at 1,000 WCU/);
  expect(plane.table).toMatchObject({ history: [100, 5000, 1000], scaling: { min: 100, max: 2000 } });
  expect(plane.tags.size).toBe(0);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
  ['SIGQUIT', 131],
] as const)('%s restores', async (signal, exit) => {
  const { cli, load, underWay, expectRestored } = await setUp();
  const { child, ended } = cli.start(load(500));
  await underWay();
  child.kill(signal);
  endedWith(await ended, exit);
  expectRestored();
});

test('a worker that keeps crashing fails the load, and restores', async () => {
  const { cli, load, dir, expectRestored } = await setUp();
  const transform = join(dir, 'crash.mjs');
  writeFileSync(transform, `export default (row) => (row.id === 'k19999' ? process.exit(1) : row);`);
  const { stderr } = await cli.run([...load(20_000), '--transform', transform], { exit: 1 });
  expect(stderr).toMatch(/A worker failed/);
  expectRestored();
});

test('closed output pipes restore', async () => {
  const { cli, load, expectRestored } = await setUp();
  const { child, ended } = cli.start(load(20_000));
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await ended).code).toBe(0);
  expectRestored();
});

test('an aborted library call restores, and so does one whose callback throws', async () => {
  const { plane, input, dir, expectRestored } = await setUp();
  const options = { input, table: 'items', endpointUrl: plane.url, mode: 'put', boost: 500, stateDir: dir } as const;
  const stop = new AbortController();
  expect((await loadWithLibrary({ ...options, signal: stop.signal, onProgress: () => stop.abort() })).status).toBe(
    'interrupted',
  );
  expectRestored();
  const onProgress = () => {
    throw new Error('my mistake');
  };
  await expect(loadWithLibrary({ ...options, onProgress })).rejects.toThrow('my mistake');
  expectRestored();
});

test('capacity that stays raised wins over every other exit code; a plain load then reports it', async () => {
  const { plane, cli, input, load, underWay, expectRestored } = await setUp();
  const { child, ended } = cli.start(load(500));
  await underWay();
  plane.denied = ['UpdateTable'];
  child.kill('SIGTERM');
  expect(endedWith(await ended, 4).stderr).toMatch(/\$\d.*ddbload restore --table items --region us-east-1/);
  plane.denied = [];
  expect((await cli.run(['load', input, '-t', 'items', '--mode', 'put', '--limit', 1])).stderr).toMatch(
    /An earlier run left items raised/,
  );
  await cli.run(['restore', '-t', 'items']);
  expectRestored();
});

test('a typo spends no decrease', async () => {
  const { plane, cli, load } = await setUp();
  await cli.run([...load(500), '--types', 'ctiy=S'], { exit: 2 });
  expect(plane.count('UpdateTable')).toBe(0);
});

test('boost holds until restore, which cron leaves alone', async () => {
  const { plane, cli, expectRestored } = await setUp();
  const { stderr } = await cli.run(['boost', 900, '-t', 'items', '--for', '2h', '--index', 'city=400,unused=0']);
  expect(stderr).toMatch(/AWS puts the capacity back at .* UTC/);
  expect(plane.all.map(({ actions }) => actions.size)).toEqual([1, 1, 0]);
  await cli.run(['restore', '-t', 'items', '--if-expired']);
  expect([plane.table.wcu, plane.indexes.city!.wcu]).toEqual([900, 400]);
  await cli.run(['restore', '-t', 'items']);
  expectRestored();
});

test('boost raises the reads alone, and refuses to raise nothing', async () => {
  const { plane, cli, expectRestored } = await setUp();
  const { wcu } = plane.table;
  const boost = ['boost', '-t', 'items', '--for', '2h'];
  expect((await cli.run(boost, { exit: 2 })).stderr).toMatch(/needs a write capacity/);
  await cli.run([...boost, '--boost-reads', 700]);
  expect(plane.table).toMatchObject({ wcu, rcu: 700 });
  await cli.run(['restore', '-t', 'items']);
  expectRestored();
});

test('a boost to less than the present capacity says that nothing is raised', async () => {
  const { plane, cli } = await setUp([]);
  const { stderr } = await cli.run(['boost', 2, '-t', 'items', '--for', '2h']);
  expect(stderr).toBe('items already has at least that capacity, so there is nothing to raise or restore.\n');
  expect([plane.count('UpdateTable'), plane.tags.size]).toEqual([0, 0]);
});

test('restore --all lists and restores every raised table, and a damaged record holds up no other', async () => {
  const { cli, file } = offline();
  const local = ['--local-dir', 'db', '--state-dir', 'state'];
  const input = file('in.csv', 'id\na\n');
  for (const table of ['first', 'idle', 'second'])
    await cli.run(['load', input, '-t', table, ...local, '--create-table', '--key', 'id:S', '--wcu', 5]);
  await cli.run(['boost', 100, '-t', 'first', '--for', '1h', ...local]);
  await cli.run(['boost', 200, '-t', 'second', '--for', '1h', ...local]);
  const all = ['restore', '--all', ...local];

  expect((await cli.run([...all, '--dry-run'], { plain: true })).stdout).toBe(
    'first: would restore the table from 100 to 5 WCU.\nsecond: would restore the table from 200 to 5 WCU.\n',
  );
  expect((await cli.run([...all, '--if-expired'])).summary.capacity).toEqual({ restored: [] });
  await cli.run([...all, '-t', 'first'], { exit: 2 });

  const path = readdirSync(join(cli.dir, 'state'))
    .map((name) => join(cli.dir, 'state', name))
    .find((path) => readFileSync(path, 'utf8').includes('table/first'))!;
  const record = readFileSync(path);
  writeFileSync(path, '{');
  const { summary } = await cli.run(all, { exit: 1 });
  expect(summary.error!.message).toMatch(/^first: .* damaged/);
  expect(summary.capacity).toEqual({ restored: [{ table: 'second', from: 200, to: 5 }] });
  writeFileSync(path, record);
  expect((await cli.run(all)).summary.capacity).toEqual({ restored: [{ table: 'first', from: 100, to: 5 }] });
  expect((await cli.run(all)).stderr).toMatch(/No raise is on record .*3 tables checked/);
});

test('restore --all names the tables that it cannot check, and those that stay raised', async () => {
  const { plane, cli, expectRestored } = await setUp();
  await cli.run(['boost', 900, '-t', 'items', '--for', '2h', '--index', 'unused=0', '--state-dir', 'here']);
  const all = ['restore', '--all', '--state-dir', 'elsewhere'];
  plane.denied = ['ListTables'];
  expect((await cli.run(all, { exit: 2 })).stderr).toMatch(/Grant dynamodb:ListTables/);
  plane.denied = ['ListTagsOfResource'];
  expect((await cli.run(all, { exit: 2 })).stderr).toMatch(/1 table could not be checked for a raise \(items\)/);
  plane.denied = ['UpdateTable'];
  expect((await cli.run(all, { exit: 4 })).stderr).toMatch(/items is still raised.*Run: ddbload restore --table items/);
  plane.denied = [];
  await cli.run(all);
  expectRestored();
});

test('an index that the sample missed is raised once it holds the load back', async () => {
  const { dir } = scratch();
  const rows = times(3000, (i) => ({ id: `k${i}`, ...(i >= 300 && { city: 'Oslo' }) }));
  const local = ['--local', '--key', 'id:S', '--wcu', 5, '--gsi', 'byCity=city:S', '--boost', 1500];
  const { summary } = await new Cli(dir).run(['load', '-', '-t', 'items', ...local], { stdin: toNdjson(rows) });
  expect(summary.capacity!.restored).toMatchObject([
    { from: 1500, to: 5 },
    { index: 'byCity', to: 5 },
  ]);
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
  const hurried = cli.start([...load, '--finish-in', '4m']);
  hurried.child.stderr.on('data', (text) => text.includes('Loading into') && hurried.child.kill('SIGTERM'));
  const [raise] = endedWith(await hurried.ended, 143).summary.capacity!.restored;
  expect(raise).toMatchObject({ to: 5 });
  expect(raise!.from).toBeGreaterThan(2000 / 240);
});

test('restore --all leaves the raise of a running load alone', async () => {
  const { plane, cli, load, underWay, expectRestored } = await setUp();
  const { child, ended } = cli.start(load(500));
  await underWay();
  expect((await cli.run(['restore', '--all'])).stderr).toMatch(/still using the raised capacity/);
  expect(plane.table.wcu).toBe(500);
  child.kill('SIGKILL');
  await ended;
  await cli.run(['restore', '--all']);
  expectRestored();
});

/** The fake control plane in front of a table that holds `items`. */
async function withItems(items: number, options: ControlPlaneOptions = {}) {
  const db = await database();
  const input = db.file('in.csv', toCsv(times(300, (i) => ({ id: `k${i}`, city: `c${i}` }))));
  if (items > 0) await db.cli.run(['load', input, '-t', db.table, '--limit', items]);
  const plane = await new ControlPlane({ name: db.table, forwardTo: db.url, ...options }).listen();
  const cli = new Cli(db.dir, { AWS_ENDPOINT_URL: plane.url });
  const run = (command: string, words: (string | number)[], exit = 0) =>
    cli.run([command, ...(['undo', 'export'].includes(command) ? [] : [input]), '-t', db.table, ...words], { exit });
  return { plane, run };
}

test('--boost-reads serves every command that reads, and one decrease lowers it with --boost', async () => {
  const { plane, run } = await withItems(200);
  const reads = { kind: 'rcu', from: 5000, to: 50 };
  const both = ['--boost-reads', 5000, '--boost', 900];
  const { summary, stderr } = await run('load', both);
  expect(stderr).toMatch(/at up to 4,975 RCU/);
  expect([summary.added, summary.capacity!.restored]).toEqual([100, [{ from: 900, to: 5 }, reads]]);
  expect(plane.table.decreasesToday).toBe(1);
  expect((await run('verify', ['--boost-reads', 5000, '--state-dir', 'state'])).summary.capacity!.restored).toEqual([
    reads,
  ]);
  const exported = await run('export', ['--out', 'all.json', '--boost-reads', 5000, '--state-dir', 'state']);
  expect([exported.summary.rows.read, exported.summary.capacity!.restored]).toEqual([300, [reads]]);
  expect((await run('undo', both)).summary.capacity!.restored).toHaveLength(2);
  plane.table.decreasesToday = 0;
  expect((await run('sync', both)).summary.capacity!.restored).toHaveLength(2);
  expect([plane.table.wcu, plane.table.rcu, plane.tags.size]).toEqual([5, 50, 0]);
});

test('reads are not raised for a run whose --boost would be refused', async () => {
  const { plane, run } = await withItems(200);
  await run('load', ['--limit', 203, '--read-rate', 'unlimited']);
  for (const command of ['load', 'sync', 'undo'])
    expect((await run(command, ['--boost-reads', 5000, '--boost', 50_000], 2)).stderr).toMatch(/per-table quota/);
  expect(plane.count('UpdateTable')).toBe(0);
});

test('--boost-reads raises nothing for an empty table', async () => {
  const { plane, run } = await withItems(0, { wcu: 1000 });
  await run('verify', ['--boost-reads', 5000, '--read-rate', 'unlimited'], 3);
  await run('load', ['--boost-reads', 5000]);
  expect(plane.count('UpdateTable')).toBe(0);
});

test('a dry run is refused as its raise would be, and changes nothing', async () => {
  const { plane, run } = await withItems(200);
  await run('load', ['--limit', 203, '--read-rate', 'unlimited']);
  plane.calls.length = 0;
  const dryRun = ['--dry-run', '--read-rate', 'unlimited'];
  await run('load', [...dryRun, '--boost', 900, '--boost-reads', 900]);
  expect((await run('sync', [...dryRun, '--boost', 50_000], 2)).stderr).toMatch(/per-table quota/);
  plane.table.spendDecreases();
  for (const command of ['load', 'sync', 'undo'])
    expect((await run(command, [...dryRun, '--boost', 900], 2)).stderr).toMatch(/no capacity decrease is left/);
  expect((await run('load', [...dryRun, '--boost-reads', 900], 2)).stderr).toMatch(/no capacity decrease is left/);
  expect(plane.calls.filter((call) => /^(Update|Tag|Register|Put|BatchWrite)/.test(call))).toEqual([]);
});

test('--warm says what it costs, and warms only what the rows need and a maximum lets them use', async () => {
  const { plane, run } = await withItems(0, { wcu: 0, indexes: { city: 0, unused: 0 } });
  const warms = () => plane.all.map(({ warm }) => warm);
  plane.indexes.city!.maximums = { MaxWriteRequestUnits: 50 };
  expect((await run('load', ['--warm', 9000], 2)).stderr).toMatch(/index city has an on-demand maximum of 50 WCU/);
  plane.indexes.city!.maximums = undefined;
  plane.table.maximums = { MaxWriteRequestUnits: 100 };
  expect((await run('load', ['--warm', 9000], 2)).stderr).toMatch(/maximum of 100 WCU. Add --boost 9000/);
  const words = ['--warm', 9000, '--boost', 9000];
  expect((await run('load', [...words, '--dry-run'])).stderr).toMatch(
    /charged, about \$6.50 once, and cannot be lowered/,
  );
  expect(warms()).toEqual([4000, 4000, 4000]);
  const { summary, stderr } = await run('load', words);
  expect(stderr).toMatch(/cannot be lowered.*Loading into/s);
  expect(warms()).toEqual([9000, 9000, 4000]);
  expect(summary.capacity!.restored).toEqual([{ kind: 'maxWrites', from: 9000, to: 100 }]);
});

test('--warm warms a new table, and is refused for a provisioned one', async () => {
  const { cli, file } = offline();
  const load = ['load', file('in.csv', 'id\na\n'), '--local-dir', 'db', '--create-table', '--key', 'id:S'];
  const { stderr } = await cli.run([...load, '-t', 'new', '--warm', 9000]);
  expect(stderr).toMatch(/warm throughput of the table from 4,000 to 9,000 WCU/);
  await cli.run([...load, '-t', 'fixed', '--wcu', 5]);
  expect((await cli.run([...load, '-t', 'fixed', '--warm', 9000], { exit: 2 })).stderr).toMatch(/Use --boost/);
});
