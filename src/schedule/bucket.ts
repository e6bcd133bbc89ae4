/** A token bucket that may go into debt, so that a charge larger than its depth still passes. It starts empty. */
export class Bucket {
  #balance = 0;
  #refilledAt: number | undefined;

  constructor(
    /** Tokens a second; may be infinite. */
    public rate: number,
    /** How long unused tokens keep. */
    private readonly depthMs: number,
  ) {}

  /** Milliseconds until the debt is paid; 0 if there is none. */
  wait(now: number): number {
    const earned = (this.rate * (now - (this.#refilledAt ?? now))) / 1000;
    this.#refilledAt = now;
    const isUnlimited = this.rate === Number.POSITIVE_INFINITY;
    this.#balance = isUnlimited ? 0 : Math.min(this.#balance + earned, (this.rate * this.depthMs) / 1000);
    return this.#balance >= 0 ? 0 : (-this.#balance / this.rate) * 1000;
  }

  /** A negative charge is a refund. */
  charge(tokens: number): void {
    this.#balance -= tokens;
  }
}
