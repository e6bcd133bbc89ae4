/** What may always be in flight, however slow the answers. */
const LEAST = { bytes: 128 << 10, requests: 3 };
/** The window grows while requests queue for less than the first of these, and shrinks beyond the second. */
const QUEUE_MS = { short: 300, long: 600 };
/**
 * Until a queue first shows, an answer adds its bytes to the window once for each `perMs` of the round trip, since long
 * round trips make a slow start costly. A window that queued for under 300 ms and grows fivefold still clears in 3 s.
 */
const FAST_GROWTH = { perMs: 100, most: 4 };

/**
 * How many bytes of items may be in flight. On a narrow line, more than it can carry would only wait in a queue until
 * the requests timed out and were sent again. The window at least doubles each round trip until a queue shows.
 */
export class ByteWindow {
  #limit = LEAST.bytes;
  #bytes = 0;
  #requests = 0;
  /** The bytes in flight just after the last request left, and when the first answer came. */
  #bytesInUse = 0;
  #bytesAtFirstAnswer: number | undefined;
  #bytesAnswered = 0;
  #hasQueued = false;
  /** The latency without a queue. It starts again when the service becomes slower for good. */
  #lowestMs = Number.POSITIVE_INFINITY;

  get isFull(): boolean {
    return this.#bytes >= this.#limit && this.#requests >= LEAST.requests;
  }

  sent(bytes: number): void {
    this.#bytes += bytes;
    this.#requests++;
    this.#bytesInUse = this.#bytes;
  }

  /** A request that failed has no latency, and teaches nothing. */
  ended(bytes: number, latencyMs?: number): void {
    if (latencyMs !== undefined) this.#adapt(bytes, latencyMs);
    this.#bytes -= bytes;
    this.#requests--;
  }

  #adapt(bytes: number, latencyMs: number): void {
    this.#lowestMs = Math.min(this.#lowestMs, latencyMs);
    const queueMs = latencyMs - this.#lowestMs;
    this.#hasQueued ||= queueMs >= QUEUE_MS.short;
    if (!this.#hasQueued) this.#open(bytes);
    else if (queueMs < QUEUE_MS.short && this.#bytes > this.#limit / 2) this.#limit += bytes;
    if (queueMs < QUEUE_MS.long) return;
    this.#limit = Math.max(LEAST.bytes, this.#limit - bytes / 2);
    // A delay that remains with so little in flight is not our queue: the service or the route has become slower.
    if (this.#limit === LEAST.bytes && !this.#isBeyondLeast(bytes)) this.#lowestMs = latencyMs;
  }

  /** The growth at the start, until a queue first shows. */
  #open(bytes: number): void {
    this.#bytesAtFirstAnswer ??= this.#bytes;
    this.#bytesAnswered += bytes;
    const isPastFirstRound = this.#bytesAnswered > this.#bytesAtFirstAnswer;
    // The first latencies may have been all transfer. Only the same latency with more in flight shows a wide line.
    const isWide = isPastFirstRound && this.#bytesInUse >= 2 * this.#bytesAtFirstAnswer;
    const times = isWide ? Math.max(1, Math.min(FAST_GROWTH.most, this.#lowestMs / FAST_GROWTH.perMs)) : 1;
    // A window that is far from full has not been tested.
    if (this.#limit < (1 + times) * this.#bytesInUse) this.#limit += times * bytes;
  }

  #isBeyondLeast(bytesOfRequest: number): boolean {
    return this.#bytes - bytesOfRequest > LEAST.bytes && this.#requests > LEAST.requests;
  }
}
