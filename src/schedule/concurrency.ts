/** Requests in flight until one has been answered. */
const BEFORE_FIRST_REPLY = 4;
/** Latency within this much of the lowest seen shows that nothing is queueing. */
const UNQUEUED = { times: 1.75, plusMs: 1 };
/** Latency beyond this shows that requests only wait for each other. */
const QUEUED = { times: 3, plusMs: 5 };
/** Once the limit is reached, this much of it must come free, so that requests leave in groups that share a task. */
const REFILL = { share: 0.25, shareWhenQueued: 0.5, most: 64 };
/** Failures in a row that mean an outage rather than bad luck. */
const OUTAGE_FAILURES = 8;
/** Requests in flight during an outage. */
const PROBES = 2;
const BACKOFF = { firstMs: 25, mostMs: 2000 };

/** Exponential, with the upper half jittered. */
export function backoffMs(attempt: number, random: () => number): number {
  return (Math.min(BACKOFF.mostMs, BACKOFF.firstMs * 2 ** attempt) * (1 + random())) / 2;
}

/**
 * How many requests may be in flight. The limit doubles each round trip while it binds and latency stays low, which
 * fills a long pipe; it falls back when requests only queue. In an outage a few probes go out, ever further apart.
 */
export class Concurrency {
  inFlight = 0;
  #limit: number;
  #hasReply = false;
  /** Never starts again, unlike that of `ByteWindow`: the least limit makes a queue of its own on a narrow line. */
  #lowestMs = Number.POSITIVE_INFINITY;
  /** When the limit last held a request back. */
  #fullAt = Number.NEGATIVE_INFINITY;
  #wasFull = false;
  #isQueued = false;
  #failures = 0;
  #pauses = 0;
  #pausedUntil = 0;

  constructor(
    private readonly least: number,
    private readonly most: number,
    private readonly random: () => number,
  ) {
    this.#limit = least;
  }

  get limit(): number {
    if (this.#failures >= OUTAGE_FAILURES) return Math.min(PROBES, this.most);
    return Math.min(this.#hasReply ? this.#limit : BEFORE_FIRST_REPLY, this.most);
  }

  /** Milliseconds until a request may start; infinite when only a reply can make room. */
  wait(now: number): number {
    const { limit } = this;
    const share = this.#isQueued ? REFILL.shareWhenQueued : REFILL.share;
    const waitsForRefill = this.#wasFull && limit >= this.least && limit < this.most;
    const room = waitsForRefill ? Math.min(REFILL.most, limit * share) : 0;
    this.#wasFull = this.inFlight + room >= limit;
    if (!this.#wasFull) return Math.max(0, this.#pausedUntil - now);
    this.#fullAt = now;
    return Number.POSITIVE_INFINITY;
  }

  answered(latencyMs: number, sentAt: number, wasThrottled: boolean): void {
    this.inFlight--;
    this.#hasReply = true;
    this.#failures = 0;
    this.#pauses = 0;
    this.#pausedUntil = 0;
    this.#lowestMs = Math.min(this.#lowestMs, latencyMs);
    const isWithin = ({ times, plusMs }: typeof QUEUED) => latencyMs < this.#lowestMs * times + plusMs;
    this.#isQueued = !isWithin(QUEUED);
    if (isWithin(UNQUEUED) && this.#fullAt >= sentAt && !wasThrottled)
      this.#limit = Math.min(this.most, this.#limit + 1);
    else if (this.#isQueued) this.#limit = Math.max(this.least, this.#limit - 0.5);
  }

  failed(now: number): void {
    this.inFlight--;
    this.#failures++;
    if (this.#failures < OUTAGE_FAILURES || now < this.#pausedUntil) return;
    this.#pauses++;
    this.#pausedUntil = now + backoffMs(this.#pauses, this.random);
  }
}
