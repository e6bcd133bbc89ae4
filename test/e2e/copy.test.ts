import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { endedWith, readLines, until } from '../support/cli.js';
import { database } from '../support/database.js';
import { Faulty } from '../support/faulty.js';
import { seeded, times } from '../support/random.js';
import { fromItem } from '../support/wire.js';

const orders = (count: number) => times(count, (i) => ({ id: `o${i}`, customer: `c${i % 7}`, price: i }));

async function twoTables(rows: Record<string, unknown>[], targetKey = 'id:S') {
  const [source, target] = await Promise.all([database(), database({ key: targetKey })]);
  await source.seed(rows);
  const from = (url = source.url) => [`ddb://${source.table}`, '--source-endpoint-url', url, '-t', target.table];
  return { source, target, cli: target.cli, from, state: ['--state-dir', `${target.dir}/state`] };
}

test('a table goes to the embedded one and back, with its keys, its indexes and all ten types', async () => {
  const db = await database({ key: 'id:S,price:N', gsi: ['byCustomer=customer:S,keys-only'], lsi: ['byNote=note:S'] });
  const bytes = Buffer.from([0, 255]);
  const rows = orders(300).map((order) => ({
    ...order,
    others: [10n ** 37n + 1n, bytes, true, null, { text: 'é"\n' }, new Set(['a']), new Set([1.5]), new Set([bytes])],
  }));
  await db.seed(rows);
  const local = ['-t', 'copy', '--local-dir', `${db.dir}/db`];
  const there = await db.cli.run([
    'load',
    `ddb://${db.table}`,
    '--source-endpoint-url',
    db.url,
    ...local,
    '--create-table',
  ]);
  expect(there.stderr).toMatch(/not a snapshot/);
  expect(there.stderr).toMatch(/Not copied: streams/);
  await db.cli.run(['load', 'ddb://copy', ...local.with(1, 'second'), '--create-table']);
  await db.cli.run(['export', ...local.with(1, 'second'), '--out', 'items.json']);
  expect(readLines(`${db.dir}/items.json`).map(({ Item }) => fromItem(Item))).toEqual(expect.arrayContaining(rows));

  await db.cli.run(['load', `ddb://${db.table}`, '-t', `${db.table}-2`, '--create-table', '--wcu', 500]);
  const [model, made] = await Promise.all(
    [db.table, `${db.table}-2`].map(async (TableName) => (await db.client.describeTable({ TableName })).Table!),
  );
  for (const kind of ['GlobalSecondaryIndexes', 'LocalSecondaryIndexes'] as const) {
    const { IndexName, KeySchema, Projection } = model![kind]![0]!;
    expect(made![kind]).toMatchObject([{ IndexName, KeySchema, Projection }]);
  }
  await db.recreate();
  await db.cli.run(['load', 'items.json', '-t', db.table]);
  await db.expectItems(rows);
});

test('time to live is copied to a new table', async () => {
  const db = await database();
  const front = await new Faulty(db.url).listen();
  const TimeToLiveDescription = { TimeToLiveStatus: 'ENABLED', AttributeName: 'expires' };
  front.answer = ({ operation }) =>
    operation.endsWith('TimeToLive') && { status: 200, body: { TimeToLiveDescription } };
  await db.cli.run(['load', `ddb://${db.table}`, '-t', `${db.table}-2`, '--create-table', '--endpoint-url', front.url]);
  expect(front.requests.find(({ operation }) => operation === 'UpdateTimeToLive')?.json).toEqual({
    TableName: `${db.table}-2`,
    TimeToLiveSpecification: { Enabled: true, AttributeName: 'expires' },
  });
});

test('a copy that is killed at random moments resumes, though items that it has passed are deleted', async () => {
  const rows = orders(4000);
  const { source, target, cli, from, state } = await twoTables(rows);
  const front = await new Faulty(target.url).listen();
  const load = ['load', ...from(), '--endpoint-url', front.url, ...state, '--resume'];
  const random = seeded(19);
  for (const signal of ['SIGTERM', 'SIGKILL', 'SIGINT'] as const) {
    const goal = front.written + 500;
    const { child, ended } = cli.start([...load, '--rate', 500]);
    await until(() => front.written >= goal);
    await sleep(random() * 400);
    child.kill(signal);
    expect((await ended).code).toBe({ SIGTERM: 143, SIGKILL: 'SIGKILL', SIGINT: 130 }[signal]);
  }
  for (const { id } of (await target.items()).slice(0, 50))
    await source.client.deleteItem({ TableName: source.table, Key: { id: { S: id as string } } });
  const { stderr } = await cli.run(load);
  expect(stderr).toMatch(/Resuming after [1-9]/);
  await target.expectItems(rows);
  expect(front.written).toBeLessThan(1.5 * rows.length);
});

test('shards divide the segments, so that each item is read once', async () => {
  const { target, cli, from, state } = await twoTables(orders(600));
  const runs = await Promise.all(
    times(3, (i) => cli.run(['load', ...from(), ...state, '--mode', 'put', '--shard', `${i}/3`])),
  );
  const read = runs.map(({ summary }) => summary.rows.read);
  expect(Math.min(...read)).toBeGreaterThan(0);
  expect(read.reduce((sum, rows) => sum + rows)).toBe(600);
  await target.expectItems(orders(600));
});

test('items that would get the same key stop the run before any write, in every mode', async () => {
  const { target, cli, from, state } = await twoTables(
    [...orders(7), { id: 'late', customer: 'c3', price: 99 }],
    'customer:S',
  );
  for (const mode of [[], ['--mode', 'put']]) {
    const { summary, stderr } = await cli.run(['load', ...from(), ...state, ...mode], { exit: 2 });
    expect(summary).toMatchObject({ duplicateKeys: 1, rows: { read: 8, written: 0 } });
    for (const name of ['o3', 'late', 'c3']) expect(stderr).toContain(name);
  }
  expect((await cli.run(['check', ...from()], { exit: 2 })).stderr).toMatch(/1 item would repeat the new key/);
  await target.expectItems([]);
  await cli.run(['load', ...from(), ...state, '--if-newer', 'price']);
  await target.expectItems([...orders(7), { id: 'late', customer: 'c3', price: 99 }]);
});

test('sync and verify take a table, and an empty source deletes nothing', async () => {
  const { source, target, cli, from, state } = await twoTables(orders(200));
  await target.seed([...orders(150), { id: 'o3', price: -1 }].slice(4).concat({ id: 'extra', price: 0 }));
  expect((await cli.run(['verify', ...from()], { exit: 3 })).summary).toMatchObject({ missing: 53, different: 1 });
  const sync = ['sync', ...from(), ...state, '--delete-missing'];
  expect((await cli.run(sync)).summary).toMatchObject({ added: 53, changed: 1, deleted: 1 });
  await source.recreate();
  expect((await cli.start([...sync, '--max-deletes', '100%']).ended).stderr).toMatch(/is empty/);
  await target.expectItems(orders(200));
});

test('a rewrite in place changes each item once, also after a kill, and never reads what it has added', async () => {
  const db = await database();
  await db.seed(orders(600));
  const front = await new Faulty(db.url).listen();
  const transform = db.file(
    't.mjs',
    "export default (row) => [{ ...row, price: row.price + 1 }, { ...row, id: row.id + 'x' }];",
  );
  const load = ['load', `ddb://${db.table}`, '-t', db.table, '--transform', transform, '--endpoint-url', front.url];
  load.push('--state-dir', `${db.dir}/state`);
  const { child, ended } = db.cli.start([...load, '--rate', 200]);
  await until(() => front.written >= 200);
  child.kill('SIGKILL');
  await ended;
  expect((await db.cli.run(load, { exit: 2 })).stderr).toMatch(/could rewrite some items twice/);
  await db.cli.run([...load, '--resume']);
  await db.expectItems(
    orders(600).flatMap((row) => [
      { ...row, price: row.price + 1 },
      { ...row, id: `${row.id}x` },
    ]),
  );
  expect(readdirSync(`${db.dir}/state`).filter((name) => name.startsWith('originals'))).toEqual([]);
});

test('a table empties itself, undo fills it again, and a config file may name it', async () => {
  const db = await database();
  await db.seed(orders(300));
  const config = db.file(
    'jobs/empty.json',
    JSON.stringify({ input: `ddb://${db.table}`, table: db.table, stateDir: 'state' }),
  );
  expect((await db.cli.run(['load', '--config', config, '--mode', 'delete'])).summary.deleted).toBe(300);
  await db.expectItems([]);
  expect(existsSync(`${db.dir}/jobs/state`)).toBe(true);
  await db.cli.run(['undo', '--config', config]);
  await db.expectItems(orders(300));
});

test('a source that stops answering fails the run, and one that is missing refuses it', async () => {
  const { source, cli, from, state } = await twoTables(orders(300));
  const front = await new Faulty(source.url).listen();
  front.refuse = ({ operation, json }) => operation === 'Scan' && json.Segment === 9 && 'AccessDeniedException';
  const ended = await cli.start(['load', ...from(front.url), ...state]).ended;
  expect([1, 2]).toContain(ended.code);
  expect(endedWith(ended, ended.code as number).stderr).toContain('dynamodb:Scan');
  expect((await cli.run(['load', ...from().with(0, 'ddb://nowhere')], { exit: 2 })).stderr).toContain('nowhere');
});

test('what concerns the source is said of the source: a wrong name, --boost-reads and the pace', async () => {
  const { source, target, cli, from } = await twoTables(orders(3));
  const missing = await cli.run(['load', 'ddb://absent', '--source-endpoint-url', source.url, '-t', target.table], {
    exit: 2,
  });
  expect(missing.stderr).toMatch(/no table absent .* --source-region/);
  const { summary } = await cli.run(['check', ...from(), '--boost-reads', 500, '--rate', 'unlimited']);
  expect(summary.warnings).toEqual([expect.stringContaining(`does not raise the source ${source.table}`)]);
  expect(summary.forecast!.limit).toBe('how fast the source table can be scanned');
});

test.each([
  ['that compares', [], 1],
  ['that compares and changes the key', ['--set', 'id=X#{id}'], 2],
  ['that counts its rows first', ['--mode', 'put', '--expect-rows', 300], 2],
  ['that only writes', ['--mode', 'put'], 1],
])('check scans once, and prices the Scans of a copy %s', async (_, options, scans) => {
  const [source, target] = await Promise.all([database({ wcu: undefined, rcu: undefined }), database()]);
  await source.seed(orders(300).map((order) => ({ ...order, note: 'x'.repeat(3000) })));
  await target.seed([{ id: 'other' }]);
  const front = await new Faulty(source.url).listen();
  const copy = [`ddb://${source.table}`, '--source-endpoint-url', front.url, '-t', target.table, ...options];
  const scansBegun = () => front.requests.filter(({ json }) => json.Segment === 1 && !json.ExclusiveStartKey).length;
  const { forecast } = (await target.cli.run(['check', ...copy])).summary;
  expect(scansBegun()).toBe(1);
  const { dollars } = (await target.cli.run(['load', ...copy, '--state-dir', 'state'])).summary;
  expect(scansBegun()).toBe(1 + scans);
  expect(forecast.dollars / dollars).toBeCloseTo(1, 1);
});
