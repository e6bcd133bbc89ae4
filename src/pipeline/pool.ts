// Runs a run's tasks: in the calling thread while there is little to do, and on worker threads from then on.
import { availableParallelism } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EncodeTask } from '../encode/task.js';
import { DdbloadError, messageOf } from '../errors.js';
import type { ErrorCode } from '../summary.js';
import installed from '../util/installed.cjs';
import { retry } from '../util/retry.js';
import { Roles } from './roles.js';
import { openTasks, type TaskArgument, type TaskName, type TaskResult } from './tasks.js';
import { Threads } from './threads.js';

/** Each worker costs about 60 MB, and past this many the main thread is the limit. */
const MAX_DEFAULT_WORKERS = 6;
/** Below this many stored bytes, a second worker takes longer to warm up than it saves. */
const SMALL_INPUT_BYTES = 2 << 20;
/** The calling thread encodes this much in less time than a worker takes to start. */
const THREADS_FROM_BYTES = 1 << 20;
/** What any task but encoding counts as towards that. */
const OTHER_TASK_BYTES = 16 << 10;
/** A crash takes the worker's other tasks with it, so an innocent task may fail more than once. */
const ATTEMPTS = 5;

export function defaultWorkers(inputBytes: number): number {
  return inputBytes < SMALL_INPUT_BYTES ? 1 : Math.min(availableParallelism(), MAX_DEFAULT_WORKERS);
}

export class WorkerPool {
  readonly size: number;
  readonly #here = openTasks();
  readonly #roles = new Roles();
  #threads: Threads | undefined;
  #bytesOfWork = 0;
  #isClosed = false;
  #forTransforms: WorkerPool | undefined;
  #inCallingThread: WorkerPool | undefined;

  /** With no `workers`, and in a bundle, every task runs in the calling thread. `knownBytes` is the work known of now. */
  constructor(
    private readonly workers: number,
    private readonly sends: boolean,
    knownBytes = Number.POSITIVE_INFINITY,
  ) {
    if (!installed.workersFolder) this.workers = 0;
    this.size = Math.max(1, this.workers);
    if (!sends) this.shareEncoding();
    this.#expect(knownBytes);
  }

  /** For a time in which nothing is sent, and half of the workers would stand idle. */
  shareEncoding(): void {
    this.#roles.share('encoding');
  }

  #expect(bytes: number): void {
    if (bytes >= THREADS_FROM_BYTES && this.workers > 0)
      this.#threads ??= new Threads(this.workers, this.sends, this.#roles);
  }

  run<Name extends TaskName>(name: Name, argument: TaskArgument<Name>): Promise<TaskResult<Name>> {
    if (this.#isClosed) return Promise.reject(new Error('the run has ended'));
    if (!this.#threads) {
      this.#bytesOfWork += name === 'encode' ? (argument as EncodeTask).input.bytes.length : OTHER_TASK_BYTES;
      this.#expect(this.#bytesOfWork);
    }
    return (this.#threads?.run(name, argument) ?? this.#runHere(name, argument)) as Promise<TaskResult<Name>>;
  }

  async #runHere(name: TaskName, argument: unknown): Promise<unknown> {
    // Rows that are in memory never make the thread wait, which would starve answers, signals and the host's own work.
    if (name === 'encode') await nextTurn();
    return this.#here.tasks[name](argument as never);
  }

  /** For tasks that do nothing outside the worker, and so can simply be run again after a crash. */
  async runWithRetry<Name extends TaskName>(
    name: Name,
    argument: TaskArgument<Name>,
    code: ErrorCode,
  ): Promise<TaskResult<Name>> {
    // An error keeps its stack, though not its class, on the way out of a worker.
    const isUsersError = (error: unknown) =>
      error instanceof DdbloadError || Boolean((error as Error | undefined)?.stack?.startsWith('DdbloadError'));
    const shouldRetry = (error: unknown) => !isUsersError(error) && !this.#isClosed && this.#threads !== undefined;
    try {
      const limits = { attempts: ATTEMPTS, limitMs: Number.POSITIVE_INFINITY, longestPauseMs: 0 };
      return await retry(() => this.run(name, argument), { ...limits, shouldRetry });
    } catch (error) {
      if (isUsersError(error)) throw new DdbloadError(code, messageOf(error));
      throw new DdbloadError('internal', `A worker failed repeatedly on the same rows: ${messageOf(error)}`, {
        cause: error,
      });
    }
  }

  /** As many workers again, which send nothing. A user's code may loop or exit, and must not take requests with it. */
  forTransforms(): WorkerPool {
    if (this.#isClosed) return this;
    this.#forTransforms ??= new WorkerPool(this.workers, false);
    return this.#forTransforms;
  }

  /** For tasks that cannot leave this thread, such as those that hold a caller's function. */
  inCallingThread(): WorkerPool {
    if (this.#isClosed) return this;
    this.#inCallingThread ??= new WorkerPool(0, false);
    return this.#inCallingThread;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const parts = [this.#here, this.#threads, this.#forTransforms, this.#inCallingThread];
    await Promise.all(parts.map((part) => part?.close()));
  }
}
