import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { check, load, type RejectedRecord, verify } from '../../dist/src/index.js';
import { ScratchFile } from '../../dist/src/util/files/scratch-file.js';
import { toCsv } from '../support/cli.js';
import { database } from '../support/database.js';
import { times } from '../support/random.js';

test.each([
  ['a plain load', {}],
  ['a load that counts its rows first', { expectRows: 301 }],
  ['a load that infers types', { inferTypes: true }],
  ['a load that compares', { maxChanges: 100 }],
])('%s calls a transform function once for each row, in order', async (_, options) => {
  const { url, table, file, dir, expectItems } = await database();
  const input = file('in.csv', toCsv(times(12_000, (n) => ({ n, filler: 'x'.repeat(200) }))));
  const calls: number[] = [];
  function transform({ n }: { n: string }) {
    calls.push(Number(n));
    if (Number(n) === 7) throw new Error('unlucky');
    return Number(n) % 40 === 0 ? { id: `é${n}`, call: calls.length } : null;
  }
  const summary = await load({ input, table, endpointUrl: url, stateDir: dir, transform, rejects: false, ...options });
  expect(calls).toEqual(times(12_000, (n) => n));
  expect(summary.rejects?.examples).toMatchObject([{ line: 9, reason: 'the transform threw: unlucky' }]);
  await expectItems(times(300, (i) => ({ id: `é${i * 40}`, call: i * 40 + 1 })));
});

test.each([
  ['v1', true],
  ['v2', false],
])('after a run of version v1 of a function, version %s resumes: %s', async (transformVersion, resumes) => {
  const { url, table, file, dir, expectItems } = await database();
  const input = file('in.csv', toCsv(times(1500, (n) => ({ n }))));
  const transform = ({ n }) => ({ id: n });
  const job = { input, table, endpointUrl: url, stateDir: dir, mode: 'put', resume: true, transform } as const;
  await expect(load(job)).rejects.toThrow('needs `transformVersion`');

  const stop = new AbortController();
  const onProgress = ({ rows }) => rows.written > 200 && stop.abort();
  const first = await load({ ...job, transformVersion: 'v1', rate: 400, signal: stop.signal, onProgress });
  expect(first).toMatchObject({ status: 'interrupted', resumable: true });
  const second = await load({ ...job, transformVersion });
  expect(second).toMatchObject({ status: 'complete', rows: { read: 1500 } });
  expect(second.rows.written < 1500).toBe(resumes);
  await expectItems(times(1500, (n) => ({ id: String(n) })));
});

test('a function that never settles is given up on', async () => {
  const { url, table } = await database();
  const transform = () => new Promise<null>(() => {});
  await expect(load({ input: [{ id: 'a' }], table, endpointUrl: url, transform, giveUpAfter: '0.3s' })).rejects.toThrow(
    /line 1: the transform has not finished .* raise `giveUpAfter`/,
  );
});

test('onReject is awaited for each row, and with rejects: false no file is written', async () => {
  const { url, table, file, dir } = await database();
  const input = file('in.csv', 'id,qty\na,1\nb,two\nc,3\nd,four\n');
  const job = { input, table, endpointUrl: url, types: { qty: 'N' }, rejects: false } as const;
  const rejected: RejectedRecord[] = [];
  const before = [readdirSync(dir), readdirSync('.')];
  const summary = await load({ ...job, onReject: (row) => sleep(30).then(() => rejected.push(row)) });
  expect(summary).toMatchObject({ status: 'rejects', rows: { written: 2, rejected: 2 } });
  expect(rejected).toMatchObject([
    { line: 3, code: 'number', text: 'b,two' },
    { line: 5, code: 'number', text: 'd,four' },
  ]);
  expect([readdirSync(dir), readdirSync('.')]).toEqual(before);
  expect((await verify({ ...job, input: [{ id: 'absent' }], types: undefined })).status).toBe('rejects');
  await expect(load({ ...job, onReject: () => Promise.reject(new Error('queue is down')) })).rejects.toThrow(
    /^queue is down$/,
  );
});

test('check calls a transform function once for each row, and keeps only the results of its sample on disk', async () => {
  const { url, table, file } = await database();
  const append = vi.spyOn(ScratchFile.prototype, 'append');
  onTestFinished(() => append.mockRestore());
  const transform = vi.fn(({ n }) => ({ id: n, text: 'x'.repeat(1000) }));
  const input = file('in.csv', toCsv(times(12_000, (n) => ({ n }))));
  expect((await check({ input, table, endpointUrl: url, transform })).rows.read).toBe(12_000);
  expect(transform).toHaveBeenCalledTimes(12_000);
  const keptBytes = append.mock.calls.reduce((sum, [bytes]) => sum + bytes.length, 0);
  expect(Math.round(keptBytes / 100_000)).toBe(2);
});

test('onReject is shown an object that cannot be marshalled as it was given', async () => {
  const texts: string[] = [];
  const input = [{ id: 'a', tags: new WeakSet() }, { id: 'b' }];
  await check({ input, key: 'id:S', rejects: false, onReject: ({ text }) => texts.push(text) });
  expect(texts).toEqual(["{ id: 'a', tags: WeakSet { <items unknown> } }"]);
});

test.each([['a.csv'], [['a.csv']], [null]])('%j in place of the options is refused with an example', async (input) => {
  await expect(load(input as never)).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringContaining("load({ input: 'orders.csv'"),
    summary: { status: 'refused' },
  });
});
