import { setMaxListeners } from 'node:events';
import { Activity } from '../encode/activity.js';
import { DdbloadError } from '../errors.js';
import { positionOf, type RawChunk } from '../input/chunker.js';
import { orAbort } from '../util/abortable.js';
import { count, duration } from '../util/text.js';

const LOOK_EVERY_MS = 100;

/** Gives up on a transform that loops or never settles. A thread in a loop runs no timers, so it is watched from outside. */
export class TransformWatch {
  /** One stuck call fails every task, since others may be queued behind it. */
  readonly #stuck = new AbortController();

  constructor(private readonly giveUpMs: number) {
    setMaxListeners(0, this.#stuck.signal);
  }

  /** `task` must hand the shared memory to the worker that transforms `raw`. */
  async during<Result>(raw: RawChunk, task: (activity: SharedArrayBuffer) => Promise<Result>): Promise<Result> {
    const activity = new Activity();
    let last = activity.current;
    // Looks are counted, and not the clock, so that a laptop's sleep is not blamed on the transform.
    let unchangedMs = 0;
    const timer = setInterval(() => {
      const { current } = activity;
      unchangedMs = current === last ? unchangedMs + LOOK_EVERY_MS : 0;
      last = current;
      if (current !== 'idle' && unchangedMs >= this.giveUpMs) this.#stuck.abort(this.#stuckError(raw, current));
    }, LOOK_EVERY_MS).unref();
    try {
      return await orAbort(task(activity.memory), this.#stuck.signal);
    } finally {
      clearInterval(timer);
    }
  }

  #stuckError(raw: RawChunk, step: 'loading' | number): DdbloadError {
    const time = duration(this.giveUpMs / 1000);
    const problem =
      step === 'loading'
        ? `The transform's module has not loaded in ${time}`
        : `${raw.name}, line ${count(positionOf(raw, step).line)}: the transform has not finished this row in ${time}`;
    const remedy = 'Look for an endless loop or a promise that never settles, or raise --give-up-after';
    return new DdbloadError('input', `${problem}. ${remedy}.`);
  }
}
