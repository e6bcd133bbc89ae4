import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { toCsv } from '../support/cli.js';
import { offline } from '../support/offline.js';
import { times } from '../support/random.js';

test('without --wcu the embedded table is neither paced nor throttled', async () => {
  const { cli, file } = offline();
  const input = file('in.csv', toCsv(times(100, (i) => ({ id: `k${i}`, text: 'x'.repeat(300_000) }))));
  const { summary, stderr } = await cli.run(['load', input, '-t', 'things', '--local', '--key', 'id:S']);
  expect(stderr).toContain('as fast as it accepts');
  expect(summary).toMatchObject({ rows: { written: 100 }, wcu: { table: 29_300 }, throttledShare: 0 });
});

test('a missing embedded table is not blamed on the Region', async () => {
  const { cli, file } = offline();
  const target = ['-t', 'absent', '--local-dir', 'db'];
  for (const command of [
    ['load', file('in.csv', 'id\na\n')],
    ['export', '--out', 'items.json'],
  ]) {
    const { stderr } = await cli.run([...command, ...target], { exit: 2 });
    expect(stderr).toMatch(/no table absent .* Check --table and --local-dir/);
  }
});

test('only a run that creates a table sets up a --local-dir', async () => {
  const { cli, dir, file } = offline();
  mkdirSync(`${dir}/other`);
  const create = [
    'load',
    file('in.csv', 'id\na\n'),
    '-t',
    'things',
    '--create-table',
    '--key',
    'id:S',
    '--local-dir',
    'db',
  ];
  for (const folder of ['db', 'other'])
    await cli.run(['export', '-t', 'things', '--out', 'items.json', '--local-dir', folder], { exit: 2 });
  await cli.run([...create, '--dry-run']);
  expect([existsSync(`${dir}/db`), readdirSync(`${dir}/other`)]).toEqual([false, []]);
  await cli.run(create);
  expect(readdirSync(`${dir}/db`)).toEqual(['data', 'ddbload-format']);
});
