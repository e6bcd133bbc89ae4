import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { database } from '../support/database.js';

test('a damaged record of the last run is named, with the remedy', async () => {
  const { cli, dir, file, table, seed } = await database();
  await seed([{ id: 'a' }]);
  await cli.run(['load', file('in.csv', 'id\nb\n'), '-t', table, '--state-dir', dir]);
  const record = file(readdirSync(dir).find((name) => name.startsWith('last-run-'))!, '{"version":1,"sta');
  const { stderr } = await cli.run(['undo', '-t', table, '--state-dir', dir], { exit: 2 });
  expect(stderr).toContain(`${record}, is damaged. Delete it.`);
});
