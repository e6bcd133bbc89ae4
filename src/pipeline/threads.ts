import { join } from 'node:path';
import type { EventLoopUtilization } from 'node:perf_hooks';
import type { Worker } from 'node:worker_threads';
import installed from '../util/installed.cjs';
import type { Role, Roles } from './roles.js';
import type { TaskName } from './tasks.js';

const LOOK_EVERY_MS = 200;

/** A Scan has the work of both roles, and so goes to any worker. */
const ROLES: Record<TaskName, Role | undefined> = {
  encode: 'encoding',
  decode: 'encoding',
  flatten: 'encoding',
  prepareToSend: 'network',
  send: 'network',
  scan: undefined,
};

/** The worker threads of a pool. */
export class Threads {
  readonly #piscina: InstanceType<ReturnType<typeof installed.piscina>['Piscina']>;
  readonly #watch: NodeJS.Timeout;
  readonly #lastUtilization = new WeakMap<Worker, EventLoopUtilization>();

  constructor(size: number, sends: boolean, roles: Roles) {
    this.#piscina = new (installed.piscina().Piscina)({
      filename: join(installed.workersFolder!, 'tasks.js'),
      minThreads: size,
      maxThreads: size,
      // Callers bound their own tasks, most of which only wait for the network.
      concurrentTasksPerWorker: 4096,
      // The default blocks an idle worker's event loop, and its sockets with it.
      atomics: 'disabled',
      recordTiming: false,
      loadBalancer({ name }, workers) {
        const role = ROLES[name as TaskName];
        const takers = role ? roles.takers(role, workers) : workers;
        return takers.toSorted((a, b) => a.currentUsage - b.currentUsage)[0] ?? null;
      },
      // Little survives a request, and by default this space would grow to 48 MB in each worker over a long run.
      resourceLimits: { maxYoungGenerationSizeMb: 12 },
      // The host's flags, such as --input-type, need not suit a worker.
      execArgv: [],
    });
    // A worker that dies while idle is replaced. Unheard, the event would end the process with capacity still raised.
    this.#piscina.on('error', () => {});
    this.#watch = setInterval(() => roles.look(this.#utilizations()), LOOK_EVERY_MS).unref();
    // A head start, while the main thread loads the SDK. A failure shows again in the first real task.
    for (let i = 0; sends && i < size / 2; i++) this.run('prepareToSend', null).catch(() => {});
  }

  /** Each worker's share of time spent busy since the last call. */
  #utilizations(): number[] {
    return this.#piscina.threads.map((thread) => {
      const now = thread.performance.eventLoopUtilization();
      const { utilization } = thread.performance.eventLoopUtilization(now, this.#lastUtilization.get(thread) ?? now);
      this.#lastUtilization.set(thread, now);
      return utilization || 0;
    });
  }

  run(name: TaskName, argument: unknown): Promise<unknown> {
    return this.#piscina.run(argument, { name });
  }

  close(): Promise<void> {
    clearInterval(this.#watch);
    return this.#piscina.destroy();
  }
}
