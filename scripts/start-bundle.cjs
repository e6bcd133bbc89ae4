// Starts the command line from its bundle. Compiling that takes a third of a small load's time, so what V8 has compiled
// is kept beside it for the next run. Node's own compile cache would do this, but Node 20 has none.
const { accessSync, constants, existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

/** The build fills this in. */
const CHECKSUM = 0;

function save(script, path) {
  try {
    accessSync(__dirname, constants.W_OK);
    writeFileSync(`${path}.${process.pid}`, script.createCachedData(), { flush: true });
    renameSync(`${path}.${process.pid}`, path);
  } catch {
    // An installation that cannot be written only starts more slowly.
  }
}

exports.start = async (words) => {
  const filename = join(__dirname, 'bundle.cjs');
  // Each command runs other code. V8 checks only the length of the source, so the name has its checksum.
  const command = words.some((word) => ['-h', '--help'].includes(word)) ? 'help' : words[0]?.match(/^[a-z]+$/)?.[0];
  const cachePath = join(__dirname, `${command ?? 'help'}-${process.version}-${process.arch}-${CHECKSUM}.cache`);
  const cachedData = existsSync(cachePath) ? readFileSync(cachePath) : undefined;
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  const bundle = {};
  script.runInThisContext()(bundle, require);
  const code = await bundle.exports.main(words);
  if (code === 0 && script.cachedDataRejected !== false) save(script, cachePath);
  return code;
};
