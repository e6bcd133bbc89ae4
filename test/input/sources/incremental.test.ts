import { hash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { toNdjson } from '../../support/cli.js';
import { database } from '../../support/database.js';
import { type Scratch, scratch } from '../../support/scratch.js';
import { toItem } from '../../support/wire.js';
import { exportFiles, refusal, resolve } from './support.js';

type Row = Record<string, unknown>;

const day = (number: number) => `2026-12-0${number}T00:00:00.000Z`;
const put = (row: Row) => ({ Keys: toItem({ id: row.id }), OldImage: toItem({ id: row.id }), NewImage: toItem(row) });
const remove = (id: string) => ({ Keys: toItem({ id }), OldImage: toItem({ id, was: 1 }) });

function incremental({ dir, file }: Scratch, id: string, from: number, to: number, records: object[], tableId = 'one') {
  const lines = toNdjson(records.map((record) => ({ Metadata: { WriteTimestampMicros: { N: '1' } }, ...record })));
  const bytes = gzipSync(lines);
  const itemCount = records.length;
  const entry = { itemCount, md5Checksum: hash('md5', bytes, 'base64'), dataFileS3Key: `x/data/${id}.json.gz` };
  const summary = {
    tableId,
    itemCount,
    exportType: 'INCREMENTAL_EXPORT',
    exportFromTime: day(from),
    exportToTime: day(to),
  };
  if (itemCount > 0) file(`AWSDynamoDB/data/${id}.json.gz`, bytes);
  file(`AWSDynamoDB/${id}/manifest-files.json`, itemCount > 0 ? toNdjson([entry]) : '');
  file(`AWSDynamoDB/${id}/manifest-summary.json`, JSON.stringify(summary));
  return `${dir}/AWSDynamoDB/${id}`;
}

function full({ dir, file }: Scratch, at: number, rows: Row[]) {
  for (const [path, content] of Object.entries(exportFiles({ tableId: 'one', exportTime: day(at) }, [rows])))
    file(`AWSDynamoDB/full/${path}`, content);
  return `${dir}/AWSDynamoDB/full`;
}

test('exports are read in time order, over an empty one, and without one that the full export has overtaken', async () => {
  const place = scratch();
  const changes = [put({ id: 'a' })];
  const folders = [
    incremental(place, 'a', 5, 6, changes),
    incremental(place, 'b', 4, 5, []),
    incremental(place, 'c', 2, 4, changes),
    incremental(place, 'd', 1, 2, changes),
    full(place, 3, [{ id: 'a' }]),
  ];
  for (const inputs of [folders, [place.dir]]) {
    const { names, notices } = await resolve(...inputs);
    expect(names.map((name) => name.split('/').at(-1))).toEqual(['part0.json.gz', 'c.json.gz', 'a.json.gz']);
    expect(notices.join()).toMatch(/d\/ is left out.*up to 2026-12-06/);
  }
});

test('a gap, another table, another kind of input and a missing file are refused', async () => {
  const place = scratch();
  const first = incremental(place, 'a', 2, 3, [remove('a')]);
  const refuses = (text: string, ...others: string[]) =>
    expect(resolve(first, ...others)).rejects.toMatchObject(refusal(text));
  await refuses(`from ${day(3)} to ${day(4)}`, incremental(place, 'b', 4, 5, []));
  await refuses(`from ${day(1)} to ${day(2)}`, full(place, 1, [{ id: 'a' }]));
  await refuses('different tables', incremental(place, 'c', 3, 4, [], 'two'));
  await refuses('is not a table export', place.file('more.csv', 'id\na\n'));
  rmSync(`${place.dir}/AWSDynamoDB/data/a.json.gz`);
  await refuses('a.json.gz');
});

test('changes can be previewed, limited, verified and undone, and the guard lets them through', async () => {
  const db = await database();
  const before = [{ id: 'onlyKey' }, { id: 'back', n: 0 }, { id: 'retyped', n: 0, gone: true }];
  await db.seed(before);
  const first = incremental(db, 'a', 1, 2, [remove('onlyKey'), remove('back'), remove('never'), put({ id: 'brief' })]);
  const second = incremental(db, 'b', 2, 3, [
    put({ id: 'back', n: 2 }),
    put({ id: 'retyped', n: 'x' }),
    remove('brief'),
  ]);
  const input = [second, first, '-t', db.table];
  const state = ['--state-dir', `${db.dir}/state`];
  const changes = { added: 0, changed: 2, deleted: 1, unchanged: 0 };
  expect((await db.cli.run(['load', ...input, ...state, '--dry-run'])).summary).toMatchObject(changes);
  await db.cli.run(['load', ...input, ...state, '--max-changes', 2], { exit: 1 });
  await db.cli.run(['load', ...input, ...state, '--mode', 'upsert'], { exit: 2 });
  expect((await db.cli.run(['verify', ...input], { exit: 3 })).summary).toMatchObject({ different: 3, missing: 0 });
  await db.expectItems(before);

  expect((await db.cli.run(['load', ...input, ...state])).summary).toMatchObject(changes);
  await db.expectItems([
    { id: 'back', n: 2 },
    { id: 'retyped', n: 'x' },
  ]);
  await db.cli.run(['verify', ...input]);
  await db.cli.run(['undo', '-t', db.table, ...state]);
  await db.expectItems(before);
});

test('deletes follow a new key, and convert needs the full export', async () => {
  const db = await database({ key: 'PK:S' });
  const start = full(db, 1, [
    { id: 'a', city: 'x' },
    { id: 'b', city: 'y' },
  ]);
  const changes = incremental(db, 'a', 1, 2, [remove('a'), put({ id: 'c', city: 'z' })]);
  const shaping = ['-t', db.table, '--set', 'PK=U#{id}', '--set', 'place=C#{city}'];
  await db.cli.run(['load', changes, start, ...shaping]);
  await db.expectItems([
    { PK: 'U#b', id: 'b', city: 'y', place: 'C#y' },
    { PK: 'U#c', id: 'c', city: 'z', place: 'C#z' },
  ]);
  await db.cli.run(['convert', changes, ...shaping, '--out', 'parts'], { exit: 2 });
  const { parts } = (await db.cli.run(['convert', changes, start, ...shaping, '--out', `${db.dir}/parts`])).summary;
  expect(
    String(gunzipSync(readFileSync(parts[0]!)))
      .match(/U#./g)!
      .sort(),
  ).toEqual(['U#b', 'U#c']);
});

test('a catch-up must follow the last one that was loaded, also in a later run', async () => {
  const db = await database();
  const options = ['-t', db.table, '--state-dir', `${db.dir}/state`];
  const load = (input: string, exit = 0, ...more: string[]) =>
    db.cli.run(['load', input, ...options, ...more], { exit });
  const first = incremental(db, 'a', 1, 2, [put({ id: 'a', n: 1 })]);
  const second = incremental(db, 'b', 2, 3, []);
  const third = incremental(db, 'c', 3, 4, [put({ id: 'a', n: 3 })]);
  await load(full(db, 1, [{ id: 'a', n: 0 }]));
  await load(first, 0, '--dry-run');
  expect((await load(second, 2)).stderr).toContain(`No export has the changes from ${day(1)}`);
  expect((await load(incremental(db, 'd', 1, 2, [remove('a')], 'two'), 2)).stderr).toContain('of the table two');
  for (const next of [first, second, third, third]) await load(next);
  const { stderr } = await load(first, 2);
  await db.expectItems([{ id: 'a', n: 3 }]);
  rmSync(/older items would replace newer ones.* remove (\S+)\./.exec(stderr)![1]!);
  await load(first);
  await db.expectItems([{ id: 'a', n: 1 }]);
});

test('a catch-up that was undone must be loaded again before the next', async () => {
  const db = await database();
  const options = ['-t', db.table, '--state-dir', `${db.dir}/state`];
  const load = (input: string, exit = 0) => db.cli.run(['load', input, ...options], { exit });
  const first = incremental(db, 'a', 1, 2, [put({ id: 'a', n: 1 })]);
  const second = incremental(db, 'b', 2, 3, [put({ id: 'b', n: 2 })]);
  await load(full(db, 1, [{ id: 'a', n: 0 }]));
  await load(first);
  await db.cli.run(['undo', ...options]);
  expect((await load(second, 2)).stderr).toContain(`No export has the changes from ${day(1)}`);
  await load(first);
  await db.cli.run(['undo', ...options, '--dry-run']);
  await load(second);
  await db.expectItems([
    { id: 'a', n: 1 },
    { id: 'b', n: 2 },
  ]);
});

test('a new key that could merge items is refused, and a delete finds its key in the old image', async () => {
  const db = await database({ key: 'PK:S' });
  const twins = [
    { id: 'a', was: 1 },
    { id: 'b', was: 1 },
  ];
  const start = full(db, 1, twins);
  const changes = incremental(db, 'a', 1, 2, [remove('a')]);
  const merging = ['-t', db.table, '--set', 'PK=W#{was}'];
  expect((await db.cli.run(['load', changes, ...merging], { exit: 2 })).stderr).toContain('leaves out "id"');
  const { summary } = await db.cli.run(['load', start, changes, '-t', db.table, '--set', 'PK={was}#{id}']);
  expect(summary.warnings).toContainEqual(expect.stringContaining('The new key uses "was"'));
  expect((await db.cli.run(['load', start, ...merging], { exit: 2 })).stderr).toContain('1 item would repeat');
  expect((await db.cli.run(['load', start, ...merging, '--mode', 'put'], { exit: 2 })).stderr).toMatch(
    /part0.json.gz, line 1, and in .*part0.json.gz, line 2, both become .*W#1/,
  );
  await db.expectItems([{ PK: '1#b', id: 'b', was: 1 }]);
});
