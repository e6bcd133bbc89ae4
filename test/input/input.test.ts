import { copyFileSync, readdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Cursor, cursorAfter, recordBytes, recordCount, toRawChunk } from '../../src/input/chunker.js';
import { decode } from '../../src/input/formats/registry.js';
import { type InputOption, sourcesOf } from '../../src/input/given.js';
import { Input } from '../../src/input/input.js';
import { MARSHALLED } from '../../src/input/layout.js';
import { lineSplitter } from '../../src/input/records.js';
import type { RowSource, Source } from '../../src/input/source.js';
import { Files } from '../../src/util/files/files.js';
import { Scratch } from '../../src/util/files/scratch.js';
import { toNdjson } from '../support/cli.js';
import { parquetFile } from '../support/parquet.js';
import { times } from '../support/random.js';
import { inBlocks } from '../support/reading.js';
import { scratch } from '../support/scratch.js';
import { exportFiles } from './sources/support.js';

type FileContents = Record<string, string | Uint8Array>;

function inputOf(sources: Source[]): Input {
  const files = new Scratch();
  const reading = { nulls: [], required: ['id'], keys: ['id'], numeric: [] };
  const input = new Input(sources, { reading, scratch: files, decode }, () => {});
  onTestFinished(() => {
    input.close();
    files.remove();
  });
  return input;
}

async function open(given: InputOption) {
  const closers: (() => unknown)[] = [];
  const files = new Files({ aws: () => Promise.reject(new Error('no input here is on S3')) });
  const input = inputOf(await sourcesOf(given, { files, notify() {}, defer: (close) => void closers.push(close) }));
  return { input, endRun: () => Promise.all(closers.map((close) => close())) };
}

function folderOf(files: FileContents): string {
  const { dir, file } = scratch();
  for (const [name, content] of Object.entries(files)) file(name, content);
  return dir;
}

/** Each record's text, with the cursor after it as a checkpoint would store it. */
async function recordsOf(input: Input, from?: Cursor) {
  const records: { text: string; cursor: Cursor }[] = [];
  for await (const chunk of input.chunks(from)) {
    for (let record = 0; record < recordCount(chunk); record++) {
      const cursor = JSON.parse(JSON.stringify(cursorAfter(chunk, record + 1)));
      records.push({ text: String(recordBytes(chunk, record)), cursor });
    }
  }
  return records;
}

async function expectResumesAnywhere(reopen: () => Promise<Input> | Input, count: number, step = 1) {
  const all = await recordsOf(await reopen());
  expect(all).toHaveLength(count);
  for (let done = 1; done <= count; done += step) {
    const rest = await recordsOf(await reopen(), all[done - 1]!.cursor);
    // Sources that are read together may take their turns in another order.
    expect(rest.map(({ text }) => text).sort()).toEqual(
      all
        .slice(done)
        .map(({ text }) => text)
        .sort(),
    );
    if (rest.length > 0) expect(await recordsOf(await reopen(), rest.at(-1)!.cursor)).toEqual([]);
  }
}

const ROWS = times(5, (i) => ({ id: `k${i}` }));
const ITEMS = ROWS.map(({ id }) => ({ id: { S: id } }));
const page = (fields: object, Items = ITEMS) => JSON.stringify({ Items, ...fields }, null, 1);

describe('a cursor resumes after any record', () => {
  test.each<[string, FileContents, number]>([
    ['CSV files', { 'a.csv': 'id\na\nb\n', 'b.csv': '\ufeffid\r\nc\r\nd' }, 4],
    ['gzip', { 'in.gz': gzipSync(toNdjson(ROWS)) }, 5],
    ['a JSON array', { 'in.json': JSON.stringify(ROWS) }, 5],
    ['rows inside a document', { 'in.json': JSON.stringify({ tags: [1], body: { data: ROWS }, n: 5 }) }, 5],
    ['the pages of a scan', { 'in.json': page({ NextToken: 't' }, ITEMS.slice(0, 2)) + page({}, ITEMS.slice(2)) }, 5],
    ['Parquet', { 'in.parquet': parquetFile({ id: ROWS.map(({ id }) => id) }, { rowGroupSize: 2 }) }, 5],
    ['an export', exportFiles(), 3],
  ])('of %s', async (_, files, count) => {
    const dir = folderOf(files);
    await expectResumesAnywhere(async () => (await open(dir)).input, count);
  });

  test('of scan pages whose chunks begin between two pages', async () => {
    const items = times(300, (i) => ({ id: { S: `${i}`.padEnd(1000) } }));
    const bytes = Buffer.from(items.map((item) => page({ NextToken: 't'.repeat(1000) }, [item])).join('\n'));
    const read = (start = 0) => inBlocks(bytes.subarray(start), 50_001);
    await expectResumesAnywhere(() => inputOf([{ name: 'in', version: '1', size: bytes.length, read }]), 300, 23);
  });

  test('of a JSON array, from a checkpoint of the first release', async () => {
    const { input } = await open(folderOf({ 'in.json': JSON.stringify(ROWS) }));
    const cursor = { group: 0, positions: { 0: { offset: 0, line: 1, record: 0, skip: 3 } }, records: 3 };
    expect((await recordsOf(input, cursor)).map(({ text }) => JSON.parse(text))).toEqual(ROWS.slice(3));
  });

  /** Like a segment of a Scan, it knows only the last key that was read. */
  function segment(name: string, closed: string[] = []): RowSource {
    const keys = times(4, (i) => `${name}${i}`);
    const open: RowSource['open'] = async ({ sourceIndex }) => ({
      layout: MARSHALLED,
      notices: [],
      samples: async () => [],
      async *chunks(cursor?: { lastKey: string }) {
        for (let record = cursor ? keys.indexOf(cursor.lastKey) + 1 : 0; record < keys.length; record += 2) {
          const bytes = Buffer.from(keys.slice(record, record + 2).join('\n'));
          const origin = { source: sourceIndex, name, layout: MARSHALLED };
          const chunk = toRawChunk(origin, bytes, lineSplitter.split(bytes, true), { offset: 0, line: 1, record });
          yield { ...chunk, cursorAt: (next) => ({ lastKey: keys[next - 1] }) };
        }
      },
      shareRead: () => 0,
      close: () => void closed.push(name),
    });
    return { name, version: name, group: 'table', open };
  }

  test('of sources that have cursors of their own, and are read together', async () => {
    const order = (await recordsOf(inputOf([segment('a'), segment('b')]))).map(({ text }) => text);
    expect(order.join(' ')).toBe('a0 a1 b0 b1 a2 a3 b2 b3');
    await expectResumesAnywhere(() => inputOf([segment('a'), segment('b'), segment('c')]), 12);
  });

  test('and sources that were left half read are closed, once', async () => {
    const closed: string[] = [];
    const input = inputOf([segment('a', closed), segment('b', closed)]);
    await input.chunks()[Symbol.asyncIterator]().next();
    input.close();
    input.close();
    expect(closed).toEqual(['a', 'b']);
  });
});

describe('what an input is known to lack', () => {
  const filtered = (filterSpecification: object | null) => exportFiles({ filterSpecification });

  test.each<[string, FileContents, RegExp | undefined]>([
    ['a dump with NextToken', { 'in.json': page({ NextToken: 't' }) }, /in.json is a partial dump/],
    ['a dump with LastEvaluatedKey', { 'in.json': page({ LastEvaluatedKey: ITEMS[0] }) }, /partial dump/],
    ['a dump of no items with a token', { 'in.json': page({ NextToken: 't' }, []) }, /partial dump/],
    ['a dump of a filtered scan', { 'in.json': page({ Count: 5, ScannedCount: 9 }) }, /filtered dump/],
    ['a filtered export', filtered({ filterExpression: 'a = :a' }), /filtered export/],
    ['an export of one key', filtered({ KeyConditionExpression: 'id = :a', ProjectionExpression: 'id' }), /filtered/],
    ['an empty part', { 'part-0.csv': 'id\na\n', 'part-1.csv': '' }, /part-1.csv is empty/],
    ['an unfinished job', { 'part-0.csv': 'id\na\n', '_temporary/0': '' }, /has not finished/],
    ['a dump with its last page', { 'in.json': page({ NextToken: 't' }) + page({ NextToken: null }) }, undefined],
    ['a whole dump', { 'in.json': page({ Count: 5, ScannedCount: 5 }) }, undefined],
    ['a whole export', filtered(null), undefined],
    ['a projected export', filtered({ projectionExpression: 'id', filterExpression: null }), undefined],
  ])('rows: %s', async (_, files, reason) => {
    const { input } = await open(folderOf(files));
    await recordsOf(input);
    expect(input.missingRows).toEqual(reason && expect.stringMatching(reason));
  });

  test('rows: an empty stream', async () => {
    expect((await open(Readable.from([]))).input.missingRows).toBe('the input is empty');
  });

  test('attributes: only a projected export', async () => {
    const lacking = async (files: FileContents) => (await open(folderOf(files))).input.missingAttributes;
    expect(await lacking(filtered({ projectionExpression: 'id' }))).toMatch(/only some attributes/);
    expect(await lacking(filtered({ filterExpression: 'a = :a', projectionExpression: null }))).toBeUndefined();
  });
});

describe('a cursor knows its content', () => {
  const text = (middle: string) => `id\n${'a\n'.repeat(100)}${middle}\n${'z\n'.repeat(100)}`;

  async function cursorIn(path: string, waitsForChecksum: boolean) {
    utimesSync(path, 1000, 1000);
    const { input } = await open(path);
    input.trackContent();
    const firstCursor = async () => (await recordsOf(input))[0]!.cursor as { content: { checksum?: number } };
    if (waitsForChecksum) await expect.poll(async () => (await firstCursor()).content.checksum).toBeDefined();
    const cursor = await firstCursor();
    if (!waitsForChecksum) delete cursor.content.checksum;
    return cursor;
  }

  test.each([true, false])('a change in the middle that keeps size and time (checksum: %s)', async (hasChecksum) => {
    const path = scratch().file('in.csv', text('m'));
    const cursor = await cursorIn(path, hasChecksum);
    const before = (await open(path)).input;
    expect(await before.holdsContentOf(cursor)).toBe(true);
    // A file's times move in steps of some milliseconds.
    await new Promise((resolve) => setTimeout(resolve, 20));
    writeFileSync(path, text('n'));
    utimesSync(path, 1000, 1000);
    const after = (await open(path)).input;
    expect(after.sources[0]!.version).toBe(before.sources[0]!.version);
    expect(await after.holdsContentOf(cursor)).toBe(false);
  });

  test('a faithful copy, as on a fresh disk, is the same content', async () => {
    const path = scratch().file('in.csv', text('m'));
    const cursor = await cursorIn(path, true);
    copyFileSync(path, `${path}.copy`);
    renameSync(`${path}.copy`, path);
    utimesSync(path, 1000, 1000);
    expect(await (await open(path)).input.holdsContentOf(cursor)).toBe(true);
  });
});

describe("a caller's input", () => {
  test('is closed by the run, though nothing read it', async () => {
    let isOpen = true;
    async function* rows() {
      try {
        for (;;) yield { id: 'a' };
      } finally {
        await new Promise(setImmediate);
        isOpen = false;
      }
    }
    await (await open(rows())).endRun();
    expect(isOpen).toBe(false);
  });

  test('is destroyed if it is a stream that has fallen silent', async () => {
    const stream = new Readable({ read() {} });
    stream.push('id\na\nb\n');
    const { input, endRun } = await open(stream);
    await input.inspect();
    await endRun();
    expect(stream.destroyed).toBe(true);
  });

  test('is saved for a second reading in a file with no name', async () => {
    const { dir } = scratch();
    vi.stubEnv('TMPDIR', dir);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { input } = await open(Readable.from(['id\na\n', 'b\n']));
    await input.makeRereadable(new AbortController().signal);
    expect(readdirSync(dir)).toEqual([]);
    for (const _ of [1, 2]) expect((await recordsOf(input)).map(({ text }) => text)).toEqual(['a', 'b']);
  });
});
