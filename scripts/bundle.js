// The second half of the build. From the modules that tsc wrote, it makes two single files:
// the library and the command line. Each starts several times faster as one file than as two hundred.
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { build } from 'esbuild';

/** Large packages that few runs need. They stay out of the bundles, since even code that never runs must be parsed. */
const SELDOM_NEEDED = [
  '@aws-sdk/client-application-auto-scaling',
  '@aws-sdk/client-cloudwatch',
  '@aws-sdk/client-s3',
  '@smithy/undici-http-handler',
  '@xmldom/xmldom',
  'iconv-lite',
  'tinyglobby',
  'undici',
  'yauzl',
];
/** The same, but `require` cannot load these ES modules. Each becomes a file of its own, with this name. */
const SELDOM_NEEDED_MODULES = {
  '@observablehq/plot': 'plot',
  'hyparquet-compressors': 'compressors',
  'zstddec/stream': 'zstd',
};

const SHARED_OPTIONS = {
  bundle: true,
  platform: 'node',
  target: 'node20.18',
  // Neither jest nor a cached script has `import()`.
  supported: { 'dynamic-import': false },
  logOverride: { 'empty-import-meta': 'error' },
  // Names are kept, for the stack of an internal error.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
};

function buildSeldomNeededModules() {
  const entryPoints = Object.entries(SELDOM_NEEDED_MODULES).map(([name, out]) => ({ in: name, out }));
  return build({ ...SHARED_OPTIONS, entryPoints, outdir: 'dist/packages', outExtension: { '.js': '.cjs' } });
}

/** `pathOfDist` leads from `outfile` to the folder dist. */
async function bundle(pathOfDist, options) {
  const outside = (path) => ({ path: `${pathOfDist}/${path}`, external: true });
  function keepOutside(builder) {
    // This module finds the package's other files from its own place.
    builder.onResolve({ filter: /\/installed\.cjs$/ }, () => outside('src/util/installed.cjs'));
    for (const [name, file] of Object.entries(SELDOM_NEEDED_MODULES))
      builder.onResolve({ filter: new RegExp(`^${name}$`) }, () => outside(`packages/${file}.cjs`));
  }
  const plugins = [{ name: 'keep-outside', setup: keepOutside }];
  const { outputFiles } = await build({ ...SHARED_OPTIONS, plugins, write: false, ...options });
  // ASCII is read without decoding, and takes half the memory. esbuild leaves other letters in regular expressions.
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(options.outfile, outputFiles[0].text.replace(/[\u0080-\uffff]/g, escaped));
}

async function buildLibrary() {
  rmSync('dist/commonjs', { recursive: true, force: true });
  // TypeScript takes the same declarations for CommonJS when the nearest package.json says so.
  const isDeclaration = (path) => statSync(path).isDirectory() || /\.d\.c?ts$/.test(path);
  cpSync('dist/src', 'dist/commonjs', { recursive: true, filter: isDeclaration });
  writeFileSync('dist/commonjs/package.json', '{ "type": "commonjs" }\n');
  await bundle('..', {
    entryPoints: ['dist/src/index.js'],
    outfile: 'dist/commonjs/index.js',
    external: [...SELDOM_NEEDED, '@aws-sdk/*', '@smithy/*'],
  });
  // `import` gets the same copy as `require`, and so the same classes. Node would search a file that is imported
  // directly for its exports, which takes longer than running it, so a small file stands between.
  const names = Object.keys(await import('../dist/src/index.js')).join(', ');
  writeFileSync('dist/commonjs/held.js', "exports.library = require('./index.js');\n");
  writeFileSync(
    'dist/index.js',
    `import { library } from './commonjs/held.js';\nexport const { ${names} } = library;\n`,
  );
}

async function buildCommandLine() {
  const folder = 'dist/src/cli';
  for (const name of readdirSync(folder)) if (name.endsWith('.cache')) rmSync(`${folder}/${name}`, { force: true });
  await bundle('../..', {
    entryPoints: [`${folder}/main.js`],
    outfile: `${folder}/bundle.cjs`,
    external: SELDOM_NEEDED,
    // Unused parts of the SDK can be left out only of its ES modules.
    mainFields: ['module', 'main'],
    banner: { js: '(function (module, require) {"use strict";' },
    footer: { js: '})' },
  });
  const checksum = crc32(readFileSync(`${folder}/bundle.cjs`));
  const start = readFileSync('scripts/start-bundle.cjs', 'utf8').replace('CHECKSUM = 0', `CHECKSUM = ${checksum}`);
  writeFileSync(`${folder}/start.cjs`, start);
}

await buildSeldomNeededModules();
await buildLibrary();
await buildCommandLine();
