// The package as its users get it: packed, installed elsewhere, and used in each way that the manual names.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import ExcelJS from 'exceljs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ALL_LINKS } from '../docs/manual.js';
import { ROOT, toCsv } from '../support/cli.js';
import { database } from '../support/database.js';
import { times } from '../support/random.js';

const INSTALL_MS = 600_000;
const base = mkdtempSync(join(tmpdir(), 'ddbload-package-'));
const [source, app] = [join(base, 'source'), join(base, 'app')];
afterAll(() => rmSync(base, { recursive: true, force: true }));

async function run(cwd: string, program: string, ...words: string[]): Promise<string> {
  const done = promisify(execFile)(program, words, { cwd });
  return (await done.catch((error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)))).stdout;
}
const install = (cwd: string, ...packages: string[]) =>
  run(cwd, 'npm', 'install', '--no-audit', '--no-fund', ...packages);
const tsc = (...words: string[]) =>
  run(app, `${ROOT}node_modules/.bin/tsc`, ...words, '--strict', '--target', 'es2023', '--types', 'node');

function file(name: string, content: string | Uint8Array): string {
  writeFileSync(join(app, name), content);
  return join(app, name);
}

beforeAll(async () => {
  // A repository of the files as they are now, committed or not.
  const names = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const name of names.split('\0'))
    if (name && name !== 'node_modules') cpSync(join(ROOT, name), join(source, name));
  await run(source, 'git', 'init');
  await run(source, 'git', 'add', '--all');
  await run(source, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message', 'Test');
  await run(source, 'npm', 'ci', '--no-audit', '--no-fund');
  const tarball = (await run(source, 'npm', 'pack', '--silent', '--ignore-scripts')).trim().split('\n').at(-1)!;

  mkdirSync(app);
  file('package.json', '{}');
  file('in.csv', 'id,qty\na,1\nb,2\n');
  const sdk = ['@aws-sdk/client-dynamodb@<3.710.0', '@aws-sdk/lib-dynamodb@3.704.0'];
  await install(app, join(source, tarball), '@types/node@20', 'jest@30', 'typescript@5', 'tsx@4', ...sdk);
}, INSTALL_MS);

async function expectWorkingCommand(dir: string): Promise<void> {
  const words = ['load', join(app, 'in.csv'), '-t', 'things', '--local', '--key', 'id:S', '--json'];
  expect(JSON.parse(await run(dir, 'node_modules/.bin/ddbload', ...words)).rows.written).toBe(2);
  // The SDK's packages are the very ones that were tested, whatever has been released since.
  const read = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
  const locked = Object.entries<{ version: string; dev?: true }>(read(`${ROOT}package-lock.json`).packages);
  const sdk = locked.filter(([path, { dev }]) => /^node_modules\/@(aws|smithy)/.test(path) && !dev);
  expect(sdk.length).toBeGreaterThan(10);
  for (const [path, { version }] of sdk)
    expect(read(join(dir, 'node_modules/ddbload', path, 'package.json')).version, path).toBe(version);
}

test('the command, from the tarball', () => expectWorkingCommand(app));

test('the installed manual has every file that it links to', () => {
  const targets = ALL_LINKS.map(({ target }) => target);
  expect(targets).toContain('examples/migration');
  expect(targets.filter((target) => !existsSync(join(app, 'node_modules/ddbload', target)))).toEqual([]);
});

test(
  'the command, from a git URL',
  async () => {
    const dir = join(base, 'from-git');
    mkdirSync(dir);
    writeFileSync(join(dir, 'package.json'), '{}');
    await install(dir, `git+file://${source}`);
    await expectWorkingCommand(dir);
  },
  INSTALL_MS,
);

test.each([
  ['an ES module', 'mts', 'mjs'],
  ['CommonJS', 'cts', 'cjs'],
])('TypeScript as %s, with a document client of an older SDK', async (_, typed, built) => {
  const { url, table, expectItems } = await database();
  const program = `
    import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
    import { DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
    import { boost, check, load, type Transform } from 'ddbload';
    const client = DynamoDBDocumentClient.from(new DynamoDBClient({ endpoint: '${url}', region: 'eu-west-1' }));
    const transform: Transform<{ id: string; qty: number }, { id: string; twice: number }> =
      ({ id, qty }) => ({ id, twice: 2 * qty });
    load({ client, input: 'in.csv', table: '${table}', types: { qty: 'N' }, transform, workers: 1 });
    export const compiles = () => [load({ config: 'job.json' }), check({ input: 'in.csv', key: 'id:S' })];
    export const doesNotCompile = () => [
      // @ts-expect-error
      load({ input: 'in.csv', table: 't', mode: 'replace' }),
      // @ts-expect-error
      load({ input: 'in.csv' }),
      // @ts-expect-error
      load({ table: 't' }),
      // @ts-expect-error
      boost({ table: 't', wcu: 100 }),
    ];`;
  await tsc(file(`use.${typed}`, program), '--module', 'node16', '--skipLibCheck');
  await run(app, process.execPath, `use.${built}`);
  await expectItems([
    { id: 'a', twice: 2 },
    { id: 'b', twice: 4 },
  ]);
});

test('an editor shows a comment for every option of every command', () => {
  const ts = createRequire(join(app, 'package.json'))('typescript');
  const path = file('editor.mts', "export * from 'ddbload';");
  const program = ts.createProgram([path], { module: ts.ModuleKind.NodeNext, strict: true });
  const checker = program.getTypeChecker();
  const options = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)))
    .filter(({ name }) => name.endsWith('Options'))
    .flatMap((symbol) => checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol)));
  expect(options.map(({ name }) => name)).toEqual(expect.arrayContaining(['table', 'maxErrors', 'steps', 'onReject']));
  expect(options.filter((each) => each.getDocumentationComment(checker).length === 0).map(({ name }) => name)).toEqual(
    [],
  );
});

test('jest with no configuration, in the calling thread and on workers', async () => {
  const { url, table, items } = await database();
  file('large.csv', toCsv(times(1200, (i) => ({ id: `k${i}`, text: 'x'.repeat(1000) }))));
  file(
    'use.test.js',
    `const { DdbloadError, load, sync } = require('ddbload');
    const target = { table: '${table}', endpointUrl: '${url}' };
    test('loads', async () => {
      const row = { id: 'a', tags: new Set(['x']), bytes: Buffer.from('b'), at: new Date(0) };
      expect((await load({ ...target, input: [row], transform: (each) => each })).rows.written).toBe(1);
      expect((await sync({ ...target, input: 'large.csv' })).rows.written).toBe(1200);
      expect((await load({ input: '*n.csv', table: 'things', local: true, key: 'id:S' })).rows.written).toBe(2);
      await expect(load({ ...target, input: 'absent.csv' })).rejects.toBeInstanceOf(DdbloadError);
    }, 100_000);`,
  );
  await run(app, 'node_modules/.bin/jest');
  expect(await items()).toHaveLength(1201);
});

test('a TypeScript transform under tsx', async () => {
  const { url, table, expectItems } = await database();
  const transform = file(
    'shape.ts',
    'enum Kind { A = 7 }\nexport default ({ id }: { id: string }) => ({ id, kind: Kind.A });',
  );
  const words = ['load', 'in.csv', '-t', table, '--endpoint-url', url, '--transform', transform];
  await run(app, process.execPath, '--import', 'tsx', 'node_modules/.bin/ddbload', ...words);
  await expectItems(['a', 'b'].map((id) => ({ id, kind: 7 })));
});

/** What every ES module bundle needs that holds CommonJS packages, as the AWS SDK is. */
const REQUIRE_BANNER =
  "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);";

test.each([
  ['cjs', []],
  ['cjs', ['@aws-sdk/*']],
  ['esm', []],
  ['esm', ['@aws-sdk/*']],
] as const)('one %s bundle, with these external: %j', async (format, external) => {
  const { url, table, dir, file: write, items } = await database();
  const columnData = [{ name: 'id', data: ['parquet'], type: 'STRING' as const }];
  write('a.parquet', new Uint8Array(parquetWriteBuffer({ columnData })));
  write('b.csv.gz', gzipSync(toCsv(times(1200, (i) => ({ id: `k${i}`, text: 'x'.repeat(1000) })))));
  const workbook = new ExcelJS.Workbook();
  workbook.addWorksheet('Rows').addRows([['id'], ['xlsx']]);
  await workbook.xlsx.writeFile(join(dir, 'c.xlsx'));
  // A zstd frame with one block of 8 bytes that are not compressed.
  write('d.csv.zst', Buffer.concat([Buffer.from('28b52ffd2008410000', 'hex'), Buffer.from('id\nzstd\n')]));
  write('shape.mjs', 'export default ({ id }) => ({ id });');
  const contents = `
    import { load } from 'ddbload';
    const job = { input: '{a,b,c,d}.*', table: '${table}', transform: 'shape.mjs', report: 'report.html' };
    load({ ...job, endpointUrl: '${url}' }).then(() => load({ ...job, local: true, key: 'id:S' })).catch(({ message }) => console.log(message));`;
  const outfile = join(dir, format === 'cjs' ? 'index.cjs' : 'index.mjs');
  const banner = format === 'esm' ? { js: REQUIRE_BANNER } : {};
  const options = { bundle: true, platform: 'node', format, external: [...external], banner, outfile } as const;
  expect((await build({ ...options, stdin: { contents, resolveDir: app } })).warnings).toEqual([]);
  if (external.length > 0) {
    mkdirSync(join(dir, 'node_modules'));
    symlinkSync(`${ROOT}node_modules/@aws-sdk`, join(dir, 'node_modules/@aws-sdk'));
  }
  expect(await run(dir, process.execPath, outfile)).toContain('The embedded table is not part of a bundle');
  expect(await items()).toHaveLength(1203);
  expect(readFileSync(join(dir, 'report.html'), 'utf8')).toContain('<svg');
});
