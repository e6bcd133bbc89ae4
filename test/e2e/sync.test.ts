import { expect, test } from 'vitest';
import { readLines, toNdjson } from '../support/cli.js';
import { database } from '../support/database.js';
import { Faulty } from '../support/faulty.js';
import { feedOf, products, TYPES } from '../support/products.js';
import { times } from '../support/random.js';

test.each([
  ['Scan', 0],
  ['BatchGetItem', 1e12],
])('sync by %s writes only what differs', async (readBy, size) => {
  const { cli, file, url, table, seed, expectItems } = await database();
  const front = await new Faulty(url).listen();
  front.describe = (description) => Object.assign(description, { TableSizeBytes: size });
  front.chances = { error: 0.1 };
  const rows = products(1500);
  await seed(rows);
  const changed = (some: typeof rows) => some.map((row) => ({ ...row, price: -1 }));
  const feed = [...changed(rows.slice(0, 10)), ...rows, ...changed(rows.slice(10, 30)), { ...rows[0]!, id: 'new' }];
  const sync = ['sync', file('feed.csv', feedOf(feed)), '-t', table, ...TYPES, '--endpoint-url', front.url];
  const counts = { added: 1, changed: 20, unchanged: 1480, wcuSaved: 1480, readBy };
  expect((await cli.run([...sync, '--dry-run'])).summary).toMatchObject(counts);
  expect(front.written).toBe(0);
  expect((await cli.run(sync)).summary).toMatchObject({ ...counts, rows: { written: 21, superseded: 30 } });
  expect(front.written).toBe(21);
  await expectItems(feed);
});

test('--delete-missing keeps to its scope, and saves what it deletes', async () => {
  const { cli, file, table, seed, expectItems } = await database({ key: 'pk:S,sk:S' });
  const mine = times(300, (i) => ({ pk: `PRODUCT#${i}`, sk: 'INFO', ...(i % 2 && { n: i }) }));
  const others = [
    { pk: 'PRODUCT#1', sk: 'REVIEW#1' },
    { pk: 'USER#1', sk: 'INFO' },
  ];
  await seed([...mine, ...others]);
  const sync = ['sync', file('feed.ndjson', toNdjson(mine.slice(3))), '-t', table, '--delete-missing'];
  expect((await cli.run(sync, { exit: 2 })).stderr).toMatch(/--scope/);
  await cli.run([...sync, '--scope', ''], { exit: 2 });
  const { summary } = await cli.run([...sync, '--scope', 'PRODUCT#', '--scope', 'sk=INFO']);
  expect(summary.deleted).toBe(3);
  await expectItems([...mine.slice(3), ...others]);
  await cli.run(['load', summary.deletedFile!, '-t', table]);
  await expectItems([...mine, ...others]);
});

test('--delete-missing deletes nothing when it has cause to doubt the input', async () => {
  const { cli, file, table, seed, expectItems } = await database();
  const rows = products(300);
  await seed(rows);
  const sync = (input: string, ...more: (string | number)[]) => [
    'sync',
    input,
    '-t',
    table,
    ...TYPES,
    '--delete-missing',
    ...more,
  ];
  const short = feedOf(rows.slice(1));
  await cli.run(sync(file('a.csv', feedOf(rows.slice(4)))), { exit: 1 });
  await cli.run(sync(file('b.csv', '')), { exit: 1 });
  await cli.run(sync(file('c.csv', short), '--expect-rows', 300), { exit: 1 });
  await cli.run(sync(file('d.csv', short), '--limit', 299), { exit: 2 });
  await cli.run(sync('-'), { exit: 2, stdin: short });
  await cli.run(sync(file('e.csv', `${short}"{m,l}",n/a,k0\n`)), { exit: 3 });
  expect((await cli.run(sync(file('f.csv', `${short}ragged\n`)), { exit: 3 })).stderr).toMatch(/Nothing is deleted/);
  await cli.run(sync(file('g.csv', 'id,price,sizes\nk0,"1\nk1,2",{m}\n'), '--max-deletes', '100%', '--mode', 'put'), {
    exit: 3,
  });
  await expectItems(rows);
  await cli.run(sync('-', '--expect-rows', 299), { stdin: short });
  await expectItems(rows.slice(1));
});

test('the deleted file and undo hold what was really deleted, though others wrote meanwhile', async () => {
  const { cli, file, url, client, table, seed, expectItems } = await database();
  const rows = times(300, (i) => ({ id: `k${i}`, v: 'old' }));
  await seed(rows);
  const front = await new Faulty(url).listen();
  front.before = async ({ operation, json }) => {
    if (operation !== 'DeleteItem') return;
    if (json.Key.id.S === 'k0') await seed([{ id: 'k0', v: 'theirs' }]);
    if (json.Key.id.S === 'k1') await client.deleteItem({ TableName: table, Key: json.Key });
  };
  const sync = ['sync', file('feed.ndjson', toNdjson(rows.slice(3))), '-t', table, '--delete-missing'];
  const { summary } = await cli.run([...sync, '--endpoint-url', front.url]);
  const saved = readLines(summary.deletedFile!).map(({ Item }) => `${Item.id.S} ${Item.v.S}`);
  expect(saved.sort()).toEqual(['k0 theirs', 'k2 old']);
  await cli.run(['undo', '-t', table]);
  await expectItems([{ id: 'k0', v: 'theirs' }, ...rows.slice(2)]);
});

test('a feed that is cut short deletes nothing, and one that is far too short changes nothing', async () => {
  const { cli, file, table, seed, expectItems } = await database();
  const rows = times(300, (i) => ({ id: `k${i}`, n: 14_909 }));
  await seed(rows);
  const sync = (lines: number, last: string) => [
    ...['sync', file('feed.csv', `id,n\n${times(lines, (i) => `k${i},14909\n`).join('')}${last}`), '-t', table],
    ...['--types', 'n=N', '--delete-missing'],
  ];
  expect((await cli.run(sync(297, 'k297,14'), { exit: 3 })).stderr).toMatch(/Nothing is deleted: .*cut short/);
  await cli.run(sync(297, 'k297,-'), { exit: 3 });
  await cli.run(sync(100, 'k100,1\nk10'), { exit: 1 });
  await expectItems(rows);
});

test('a feed that is cut in its key changes nothing, and --max-changes counts deletes', async () => {
  const { cli, file, table, seed, expectItems } = await database();
  const rows = ['k1', 'k2', 'k10', 'k3'].map((id) => ({ id, name: `name of ${id}` }));
  await seed(rows);
  const sync = (last: string) => [
    ...['sync', file('feed.csv', `name,id\nname of k1,k1\n${last}`), '-t', table],
    ...['--delete-missing', '--max-deletes', '2'],
  ];
  const { stderr } = await cli.run(sync('name of k2,k2\nname of k10,k1'), { exit: 1 });
  expect(stderr).toMatch(/in id="k1", and lacks id="k10", so it seems cut short/);
  const tooMany = await cli.run([...sync('name of k2,k2'), '--max-changes', '49%'], { exit: 1 });
  expect(tooMany.stderr).toMatch(/2 of the 4 items found would change/);
  await expectItems(rows);
  await cli.run([...sync('name of k2,k2'), '--max-changes', '50%']);
  await expectItems(rows.slice(0, 2));
});

test('of two syncs of one feed, the second is refused while the first is alive', async () => {
  const { cli, file, url, table } = await database();
  const front = await new Faulty(url).listen();
  const sync = ['sync', file('feed.csv', 'id\na\n'), '-t', table, '--endpoint-url', front.url];
  let second: ReturnType<typeof cli.run> | undefined;
  front.before = async ({ operation }) => {
    if (operation !== 'BatchWriteItem') return;
    second ??= cli.run(sync, { exit: 2 });
    await second;
  };
  await cli.run(sync);
  expect((await second!).stderr).toMatch(/already running/);
});

test('a sync that is stopped with nothing to write says so plainly', async () => {
  const { cli, file, table, seed } = await database();
  await seed([{ id: 'a' }, { id: 'b' }]);
  const sync = ['sync', file('in.csv', 'id\na\n'), '-t', table, '--delete-missing'];
  expect((await cli.run(sync, { exit: 1, plain: true })).stdout).toContain('It wrote no rows, and deleted 0 items.');
});
