import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { streamSource } from '../../../src/input/sources/stream.js';
import { scratch } from '../../support/scratch.js';
import { refusal, resolve, textOf } from './support.js';

function folderWith(...names: string[]) {
  const { dir, file } = scratch();
  for (const name of names) file(name, name);
  return { dir, paths: (...chosen: string[]) => chosen.map((name) => `${dir}/${name}`) };
}

describe('finding files', () => {
  test('a folder is read at every depth in natural order', async () => {
    const ordered = ['B.csv', 'a/z.csv', 'a-b/a.csv', 'part02.csv', 'part2.csv', 'part10.csv', 'part47.csv', 'é.csv'];
    const { dir, paths } = folderWith(...ordered.toReversed());
    expect(await resolve(dir)).toMatchObject({ names: paths(...ordered), notices: [] });
  });

  test('inputs keep their order, and a file named twice is read once', async () => {
    const { dir, paths } = folderWith('a.csv', 'b.csv');
    symlinkSync(`${dir}/a.csv`, `${dir}/latest.csv`);
    symlinkSync(dir, `${dir}/loop`);
    const { names, notices } = await resolve(`${dir}/b.csv`, `${dir}/`);
    expect(names).toEqual(paths('b.csv', 'a.csv'));
    expect(notices).toEqual([expect.stringContaining('more than once')]);
  });

  test('what is not data is skipped with one notice, unless it is named', async () => {
    const clutter = [
      '.git/config',
      '_SUCCESS',
      'q.csv.metadata',
      'venue_manifest',
      'x_$folder$',
      'ddbload-rejects.ndjson',
    ];
    const { dir, paths } = folderWith(...clutter, '_users.csv', 'manifest.csv');
    expect(await resolve(dir)).toMatchObject({
      names: paths('_users.csv', 'manifest.csv'),
      notices: [expect.stringMatching(/\.git, .*_SUCCESS, .* and 3 more/)],
    });
    expect((await resolve(`${dir}/venue_manifest`)).names).toEqual(paths('venue_manifest'));
  });

  test('a glob is expanded, but a path that exists is taken as it is', async () => {
    const { dir, paths } = folderWith('p10.csv', 'p9.csv', 'p[9].csv', 'sub/p1.csv', 'p.txt');
    expect((await resolve(`${dir}/**/p+([0-9]).csv`)).names).toEqual(paths('p9.csv', 'p10.csv', 'sub/p1.csv'));
    expect((await resolve(`${dir}/p[9].csv`)).names).toEqual(paths('p[9].csv'));
    expect((await resolve(`${relative('.', dir)}/*.txt`)).names).toEqual([`${relative('.', dir)}/p.txt`]);
  });

  test('a web address is not taken for a path or a pattern', async () => {
    await expect(resolve('http://127.0.0.1:9/a.csv?v=1')).rejects.toThrow('does not read web addresses');
  });

  test.each([
    ['absent.csv', 'There is no file'],
    ['*.tsv', 'No file matches'],
    ['empty', 'holds no files'],
    ['marks', 'no data files'],
    ['delta', 'Delta Lake'],
    ['links', 'links/broken.csv'],
  ])('%s is refused', async (input, reason) => {
    const { dir } = folderWith('marks/_SUCCESS', 'delta/_delta_log/0.json', 'delta/a.parquet', 'links/a.csv');
    mkdirSync(`${dir}/empty`);
    symlinkSync(`${dir}/gone`, `${dir}/links/broken.csv`);
    await expect(resolve(`${dir}/${input}`)).rejects.toMatchObject(refusal(reason));
  });
});

describe('reading', () => {
  const content = randomBytes(700_000);
  async function bigFile() {
    const path = scratch().file('big', content);
    return { path, source: (await resolve(path)).sources[0]! };
  }

  test('a file is read whole or by range', async () => {
    const { source } = await bigFile();
    expect(content.equals(await buffer(source.read()))).toBe(true);
    expect(content.subarray(5, 300_000).equals(await buffer(source.read(5, 300_000)))).toBe(true);
    expect(await buffer(source.read(699_990, 800_000))).toHaveLength(10);
  });

  test('stopping early closes the file', async () => {
    const { source } = await bigFile();
    const before = readdirSync('/dev/fd').length;
    for await (const _ of source.read()) break;
    expect(readdirSync('/dev/fd')).toHaveLength(before);
  });

  test('a file that changes has another version, and the old one is not read on', async () => {
    const { path, source } = await bigFile();
    const blocks = source.read()[Symbol.asyncIterator]();
    await blocks.next();
    appendFileSync(path, 'more');
    await expect(blocks.next()).rejects.toMatchObject(refusal('changed during the run'));
    expect((await resolve(path)).sources[0]!.version).not.toBe(source.version);
  });

  test('a named pipe and standard input are read once, and have no size or version', async () => {
    const pipe = `${scratch().dir}/pipe`;
    execFileSync('mkfifo', [pipe]);
    const { sources } = await resolve(pipe, '-');
    expect(sources).toEqual([pipe, 'stdin'].map((name) => ({ name, read: expect.any(Function) })));
    const [text] = await Promise.all([textOf(sources[0]!.read()), writeFile(pipe, 'piped')]);
    expect(text).toBe('piped');
    await expect(textOf(sources[0]!.read())).rejects.toMatchObject(refusal('only once'));
  });

  test('a failing stream is named', async () => {
    async function* failing() {
      yield Buffer.from('a');
      throw new Error('reset');
    }
    await expect(textOf(streamSource('feed', failing()).read())).rejects.toMatchObject(refusal('feed (reset)'));
  });
});
