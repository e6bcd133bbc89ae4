// Against dynalite's own server, where a new table stays CREATING for a while as it does on AWS.
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/table/connection.js';
import { deleteTable, ensureTable } from '../../src/table/create-table.js';
import { describeTable } from '../../src/table/describe.js';
import { parseTableSpec, plannedTable, type TableSpecOptions } from '../../src/table/table-spec.js';
import { startDynalite } from '../support/database.js';

const SPEC = { key: 'id:S,ts:N', gsi: ['byCity=city:S,wcu=7,include=a+b'], lsi: ['byRank=rank:N'], wcu: 20 };

async function service(createTableMs = 200) {
  const connection = await connect({ endpointUrl: await startDynalite({ createTableMs }) });
  onTestFinished(() => connection.client.destroy());
  const notes: string[] = [];
  const ensure = (options: TableSpecOptions, signal?: AbortSignal) =>
    ensureTable(connection, 'things', parseTableSpec(options), (note) => notes.push(note), signal);
  return { connection, ensure, notes };
}

test('of two rivals one creates the table, and both wait until it is as planned', async () => {
  const { ensure } = await service();
  const results = await Promise.all([ensure(SPEC), ensure(SPEC)]);
  expect(results.map(({ created }) => created).sort()).toEqual([false, true]);
  const { arn: _arn, id: _id, ...planned } = plannedTable('things', parseTableSpec(SPEC));
  for (const { table } of results) expect(table).toMatchObject(planned);
});

test('an existing table is left alone, or refused if its key differs', async () => {
  const { ensure, notes } = await service();
  const { table } = await ensure(SPEC);
  expect(await ensure({ key: SPEC.key, gsi: ['byZip=zip:S'] })).toEqual({ table, created: false });
  expect(notes.at(-1)).toContain('no index byZip');
  await expect(ensure({ key: 'id:S,ts:S' })).rejects.toThrow('exists with the key id:S,ts:N, not id:S,ts:S');
});

test('a signal ends the wait', async () => {
  const { ensure, notes } = await service(3_600_000);
  const stop = new AbortController();
  const waiting = ensure(SPEC, stop.signal);
  await expect.poll(() => notes, { timeout: 30_000 }).toHaveLength(1);
  stop.abort();
  await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
});

test('a table is deleted, and deleting it again is no error', async () => {
  const { connection, ensure } = await service();
  const { table } = await ensure(SPEC);
  await deleteTable(connection, table);
  const look = () => describeTable(connection, 'things').catch(String);
  await expect.poll(look, { timeout: 30_000 }).toContain('There is no table');
  await deleteTable(connection, table);
});
