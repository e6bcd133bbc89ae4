// The files that come with the package. Its own bundles leave this module where it is, so that it can find them.
import nodeModule = require('node:module');
import path = require('node:path');

/** In a user's bundle this file has become part of another, and the other files have been left behind. */
const isInstalled = typeof __filename === 'string' && __filename.endsWith(path.join('src', 'util', 'installed.cjs'));
const folder = (fromRoot: string) => (isInstalled ? path.join(__dirname, '..', '..', '..', fromRoot) : undefined);

export = {
  /** Where the threads' entry points are. Undefined in a user's bundle. */
  workersFolder: folder('dist/workers'),
  docsFolder: folder('docs'),
  /** Hidden from bundlers, which have no use for it and fail on its optional native part. */
  piscina: (): typeof import('piscina') => nodeModule.createRequire(__filename)('piscina'),
  /** Loads the native code of the LevelDB that dynalite uses. */
  loadLevelDb(): void {
    nodeModule.createRequire(nodeModule.createRequire(__filename).resolve('dynalite'))('level');
  },
  /** Node's own `import`, which the package's bundles do not have. */
  importModule: (url: string) => import(url),
};
