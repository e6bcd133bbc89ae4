// Keeps two runs of one job apart, so that a run that stalled cannot overwrite what its successor has written.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DdbloadError } from '../errors.js';
import { isOnS3, within } from '../util/files/location.js';
import type { Storage } from '../util/files/storage.js';
import { isKnownDead, type Owner, startOf, thisProcess } from './owner.js';

/** A holder on another machine that has not renewed its lock for `silenceMs` is taken to be gone. */
const TIMES = {
  disk: { renewMs: 500, silenceMs: 10_000, pollMs: 200 },
  s3: { renewMs: 5000, silenceMs: 15_000, pollMs: 1000 },
};
/** The holder relies on a renewal for this share of the silence. The rest is for its requests in flight. */
const TRUSTED_SHARE = 2 / 3;
const TICK_MS = 250;
/** If the clocks move this far between two looks, the process was stopped or the machine slept. */
const GAP_MS = 1000;

interface Holder {
  owner?: Owner;
  /** When the owner started, which tells it from a later process with the same id. */
  started?: string;
  run?: string;
}

function holderIn(text: string): Holder {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** Only a process of this machine can be looked at. A run within this process is judged by its renewals. */
function fateOf({ owner, started }: Holder): 'alive' | 'dead' | 'unknown' {
  if (owner?.machine !== thisProcess().machine || owner.pid === process.pid) return 'unknown';
  if (isKnownDead(owner)) return 'dead';
  const actualStart = started && startOf(owner.pid);
  if (!actualStart) return 'unknown';
  return actualStart === started ? 'alive' : 'dead';
}

function alreadyRunning({ owner }: Holder): DdbloadError {
  const which = owner ? ` (process ${owner.pid})` : '';
  return new DdbloadError('state', `The same load is already running${which}. Wait for it to end, or stop it first.`);
}

export class JobLock {
  /** Set once the lock is lost or cannot be renewed. This run must then write nothing more. */
  failure: unknown;
  readonly #location: string;
  readonly #times: (typeof TIMES)['disk'];
  readonly #holder = { owner: thisProcess(), started: startOf(process.pid), run: randomUUID() };
  #beats = 0;
  /** When the last successful renewal began, by `performance.now`. A gap in time voids it. */
  #renewedAt = Number.NEGATIVE_INFINITY;
  #gapSeenAt = Number.NEGATIVE_INFINITY;
  #lastLook = { steady: performance.now(), wall: Date.now() };
  #renewing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** `fail` is called if the lock is lost, or cannot be renewed. */
  constructor(
    private readonly files: Storage,
    folder: string,
    job: string,
    private readonly fail: (error: unknown) => void,
  ) {
    this.#location = within(folder, `lock-${job}.json`);
    this.#times = isOnS3(folder) ? TIMES.s3 : TIMES.disk;
  }

  #nextText(): string {
    return JSON.stringify({ ...this.#holder, beat: this.#beats++ });
  }

  readonly #isOwn = (text: string): boolean => holderIn(text).run === this.#holder.run;

  /** Takes the lock and keeps renewing it until `release`. Throws if its holder is alive. */
  async acquire(signal: AbortSignal): Promise<void> {
    const startedAt = performance.now();
    this.#noteTime();
    this.#timer = setInterval(() => this.#noteTime(), TICK_MS);
    try {
      let isHeld = false;
      while (!isHeld)
        isHeld = (await this.files.create(this.#location, this.#nextText())) || (await this.#takeOver(signal));
    } finally {
      clearInterval(this.#timer);
    }
    this.#renewedAt = startedAt;
    this.#timer = setInterval(() => {
      if (this.#msSinceRenewal() >= this.#times.renewMs) this.#renew();
    }, TICK_MS);
  }

  /** False if the lock changed hands or was freed meanwhile. No clocks are compared, since machines differ. */
  async #takeOver(signal: AbortSignal): Promise<boolean> {
    const { silenceMs, pollMs } = this.#times;
    const first = await this.files.readText(this.#location);
    if (first === undefined) return false;
    const holder = holderIn(first);
    const fate = fateOf(holder);
    if (fate === 'alive') throw alreadyRunning(holder);
    for (let waitedMs = 0; fate === 'unknown' && waitedMs < silenceMs; waitedMs += pollMs) {
      await sleep(pollMs, undefined, { signal });
      const current = await this.files.readText(this.#location);
      if (current === undefined) return false;
      if (current !== first) throw alreadyRunning(holderIn(current));
    }
    return this.files.replaceIf(this.#location, (text) => text === first, this.#nextText());
  }

  /** The steady clock stands still while a laptop sleeps, so the wall clock is watched too. */
  #noteTime(): number {
    const look = { steady: performance.now(), wall: Date.now() };
    const passedMs = Math.max(look.steady - this.#lastLook.steady, Math.abs(look.wall - this.#lastLook.wall));
    if (passedMs > GAP_MS) this.#gapSeenAt = look.steady;
    this.#lastLook = look;
    return look.steady;
  }

  #msSinceRenewal(): number {
    const now = this.#noteTime();
    return this.#renewedAt < this.#gapSeenAt ? Number.POSITIVE_INFINITY : now - this.#renewedAt;
  }

  /** The time, by `Date.now`, before which no other run can have the lock. If it has passed, a renewal is under way. */
  heldUntil(): number {
    if (this.failure) return 0;
    const leftMs = this.#times.silenceMs * TRUSTED_SHARE - this.#msSinceRenewal();
    return this.#lastLook.wall + leftMs;
  }

  /** Whether the lock is still held. If that is in doubt, it waits for a renewal. */
  async confirm(): Promise<boolean> {
    while (this.heldUntil() <= Date.now() && !this.failure) await this.#renew();
    return !this.failure;
  }

  /** A lock that is missing is lost too, since a successor may have come and gone. */
  #renew(): Promise<void> {
    const startedAt = this.#noteTime();
    this.#renewing ??= this.files
      .replaceIf(this.#location, this.#isOwn, this.#nextText())
      .then((isOwn) => {
        const problem = 'This run stalled and lost its lock, so another run may have taken the load over';
        if (!isOwn) throw new DdbloadError('state', `${problem}. If none did, run it again with --resume.`);
        this.#renewedAt = startedAt;
      })
      .catch((error) => {
        this.failure = error;
        clearInterval(this.#timer);
        this.fail(error);
      })
      .finally(() => {
        this.#renewing = undefined;
      });
    return this.#renewing;
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewing;
    if (await this.confirm()) await this.files.remove(this.#location);
  }
}
