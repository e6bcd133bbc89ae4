import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';
import { scratch } from '../support/scratch.js';

test('the packed package loads a file when it is installed elsewhere, as a command and as a typed library', () => {
  const { dir, file } = scratch();
  const run = (program: string, ...words: string[]) =>
    execFileSync(program, words, { cwd: dir, encoding: 'utf8', stdio: 'pipe' });
  const tarball = run('npm', 'pack', ROOT, '--silent').trim().split('\n').at(-1)!;
  file('package.json', '{"type":"module"}');
  file('in.csv', 'id,qty\na,1\nb,2\n');
  run('npm', 'install', '--no-audit', '--no-fund', tarball, '@types/node@20');

  const printed = run(
    'node_modules/.bin/ddbload',
    'load',
    'in.csv',
    '-t',
    'things',
    '--local',
    '--key',
    'id:S',
    '--json',
  );
  expect(JSON.parse(printed).rows.written).toBe(2);

  file(
    'use.ts',
    `import { load } from 'ddbload';
    // @ts-expect-error
    const wrong = () => load({ mode: 'replace' });
    const { rows } = await load({ input: 'in.csv', table: 'things', local: true, key: 'id:S', types: { qty: 'N' } });
    console.log(rows.written);`,
  );
  run(
    `${ROOT}node_modules/.bin/tsc`,
    'use.ts',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    '--types',
    'node',
    '--skipLibCheck',
  );
  expect(run(process.execPath, 'use.js')).toBe('2\n');
}, 600_000);
