import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
// The thread's entry exists only in the build.
import { startEmbedded } from '../../dist/src/local/embedded.js';
import { parseTableSpec } from '../../src/table/table-spec.js';
import { scratch } from '../support/scratch.js';
import { clientOf, described, putAll, TableName, units } from './support.js';

const BUILT = new URL('../../dist/src/local/embedded.js', import.meta.url).href;

async function startElsewhere(dir: string) {
  const script = `console.log((await (await import(process.argv[1])).startEmbedded(process.argv[2])).endpoint)`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, BUILT, dir]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const [endpoint] = await once(child.stdout, 'data');
  return { child, client: clientOf(String(endpoint).trim()) };
}

test('a folder serves one run at a time, and a kill in mid-update loses nothing', async () => {
  const { dir } = scratch();
  const { child, client: first } = await startElsewhere(dir);
  await expect(startEmbedded(dir)).rejects.toMatchObject({ code: 'state', message: expect.stringMatching('in use') });
  await first.createTable({ TableName, ...parseTableSpec({ key: 'id:S', wcu: 10, tag: ['team=a', 'old=b'] }) });
  const { TableArn: ResourceArn, TableId } = await described(first);
  await first.tagResource({ ResourceArn, Tags: [{ Key: 'team', Value: 'c' }] });
  await first.untagResource({ ResourceArn, TagKeys: ['old'] });
  await putAll(first, [{ id: { S: 'kept' } }]);
  await first.updateTable({ TableName, ProvisionedThroughput: units(50) });
  child.kill('SIGKILL');
  await once(child, 'exit');

  const server = await startEmbedded(dir);
  const client = clientOf(server.endpoint);
  await expect
    .poll(() => described(client), { timeout: 30_000 })
    .toMatchObject({ TableId, TableStatus: 'ACTIVE', ProvisionedThroughput: units(50), ItemCount: 1 });
  expect((await client.listTagsOfResource({ ResourceArn })).Tags).toEqual([{ Key: 'team', Value: 'c' }]);
  expect((await client.scan({ TableName })).Items).toEqual([{ id: { S: 'kept' } }]);
  await server.stop();
  await expect(described(client)).rejects.toThrow(/ECONN|hang up/);
  await (await startEmbedded(dir)).stop();
});

test('a folder is marked with its format, and a newer one is refused', async () => {
  const { dir, file } = scratch();
  await (await startEmbedded(dir)).stop();
  expect(readFileSync(join(dir, 'ddbload-format'), 'utf8')).toBe('1\n');
  file('ddbload-format', '2\n');
  await expect(startEmbedded(dir)).rejects.toThrow('Upgrade ddbload');
});

test('a new folder is private, and so becomes the data of one that others could read', async () => {
  const dir = join(scratch().dir, 'db');
  const data = join(dir, 'data');
  const modes = () => [dir, data].map((path) => statSync(path).mode & 0o777);
  await (await startEmbedded(dir)).stop();
  expect(modes()).toEqual([0o700, 0o700]);
  for (const path of [dir, data]) chmodSync(path, 0o755);
  await (await startEmbedded(dir)).stop();
  expect(modes()).toEqual([0o755, 0o700]);
});

test("a folder with the user's own data in it is refused, and left as it is", async () => {
  const { dir, file } = scratch();
  file('data/20240101.log', 'mine');
  await expect(startEmbedded(dir)).rejects.toThrow(/data exists and is not from ddbload.*--local-dir/);
  expect(readdirSync(dir, { recursive: true })).toEqual(['data', join('data', '20240101.log')]);
});

test('a file in place of the folder is explained', async () => {
  await expect(startEmbedded(scratch().file('plain', ''))).rejects.toThrow(/Cannot use the folder .*--local-dir/);
});

test("LevelDB's code stays in memory after a stop, since its own thread may still be running it", async () => {
  const script = `await (await (await import(process.argv[1])).startEmbedded(process.argv[2])).stop();
    console.log(process.report.getReport().sharedObjects.join())`;
  const { stdout } = spawn(process.execPath, ['--input-type=module', '-e', script, BUILT, scratch().dir]);
  expect(await text(stdout)).toMatch(/classic.level/);
});
