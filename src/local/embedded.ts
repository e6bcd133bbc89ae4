// Runs the embedded database on a thread of its own, so that serving a load does not hold up pacing it.
import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { DdbloadError, messageOf } from '../errors.js';
import type { ErrorCode } from '../summary.js';
import installed from '../util/installed.cjs';
import type { EmbeddedServer, ServerOptions } from './server.js';

/** The thread's one message. An error is plain data, since a thrown one would lose its code on the way. */
export type StartReport = { endpoint: string } | { code: ErrorCode; message: string };

function crashed(cause: unknown): DdbloadError {
  const message = `The embedded database failed (${messageOf(cause)}). For a large input, try --local-dir.`;
  return new DdbloadError('internal', message, { cause });
}

/** The data is kept in `dir`, or else in memory. `stop` rejects if the thread has crashed. */
export async function startEmbedded(dir?: string, options?: Omit<ServerOptions, 'dir'>): Promise<EmbeddedServer> {
  const { workersFolder } = installed;
  if (!workersFolder) {
    const message = 'The embedded table is not part of a bundle. To use it, mark ddbload as external and install it.';
    throw new DdbloadError('usage', message);
  }
  // Some of the host program's flags, such as --input-type, would keep a thread from starting.
  const worker = new Worker(join(workersFolder, 'embedded.js'), { workerData: { dir, ...options }, execArgv: [] });
  const crash = once(worker, 'exit').then(() => undefined, crashed);
  const [report] = (await once(worker, 'message').catch((error) => Promise.reject(crashed(error)))) as [StartReport];
  // Node unloads a thread's native code when the thread ends, but LevelDB's own thread for compacting files never ends, and
  // would crash the process. The code stays in memory if this thread has loaded it too.
  if (dir !== undefined) installed.loadLevelDb();
  if ('code' in report) throw new DdbloadError(report.code, report.message);
  return {
    endpoint: report.endpoint,
    async stop() {
      worker.postMessage('stop');
      const error = await crash;
      if (error) throw error;
    },
  };
}
