import { Batch, type UnitsOf } from './batch.js';
import { Bundles } from './bundles.js';
import { backoffMs, Concurrency } from './concurrency.js';
import { KeyOrder } from './key-order.js';
import type { Limiter } from './limiter.js';
import { type Indexed, Row } from './row.js';
import { WaitingRows } from './waiting-rows.js';

export interface Policy {
  batchRows: number;
  /** Whether a later row of a key makes the earlier ones needless, as with unconditional puts and deletes. */
  supersedes: boolean;
  /** Whether rows can share a partition key. */
  spreadsKeys: boolean;
  inFlight: { least: number; most: number };
  unitsOf: UnitsOf;
}

/** What came of a batch. */
export type Answer =
  /** `billed` is by budget; `unprocessed` lists places in the batch. */
  | { kind: 'done'; latencyMs: number; billed?: number[]; unprocessed: number[] }
  | { kind: 'throttled'; latencyMs: number; budget?: number }
  | { kind: 'refused'; latencyMs: number; reason: string }
  | { kind: 'failed' };

/** Each row admitted is settled exactly once, unless the run stops first. */
export interface Settlement<Chunk extends Indexed> {
  /** `row` may be a bundle. */
  done(row: Row<Chunk>, placeInBatch: number): void;
  superseded(row: Row<Chunk>): void;
  refused(row: Row<Chunk>, reason: string): void;
}

/** What holds the next batch back. */
export type Hold = 'budget' | 'hot keys' | 'in flight' | 'rows';

/** How long a batch that is not full waits for more rows. */
const LINGER_MS = 40;
const LEAST_READY_ROWS = 3000;

/** Decides which rows form the next batch, and when. It does no I/O and takes the time as an argument. */
export class Scheduler<Chunk extends Indexed> {
  /** After `next` returned nothing: why, and the milliseconds until time alone changes that. */
  hold: Hold = 'rows';
  waitMs = Number.POSITIVE_INFINITY;
  /** No more rows will come until some settle, so there is no point in waiting for them. */
  isInputPaused = false;
  unsettled = 0;
  /** Rows whose key was already in the window: a lower bound on the repeated keys. */
  repeats = 0;

  readonly #keys = new KeyOrder<Row<Chunk>>();
  readonly #bundles: Bundles<Row<Chunk>>;
  readonly #waiting: WaitingRows<Row<Chunk>>;
  readonly #concurrency: Concurrency;
  /** Halves of refused batches, which go out as they are until the row at fault is alone. */
  readonly #suspects: Row<Chunk>[][] = [];
  #forming: Batch<Chunk>;
  /** A row that did not fit the last batch. */
  #leftOver: Row<Chunk> | undefined;
  #lingerUntil: number | undefined;

  constructor(
    private readonly policy: Policy,
    private readonly limiter: Limiter,
    private readonly settlement: Settlement<Chunk>,
    private readonly random: () => number = Math.random,
  ) {
    this.#bundles = new Bundles(policy.batchRows, this.#keys);
    this.#waiting = new WaitingRows(policy.spreadsKeys);
    this.#concurrency = new Concurrency(policy.inFlight.least, policy.inFlight.most, random);
    this.#forming = this.#emptyBatch();
  }

  get inFlight(): number {
    return this.#concurrency.inFlight;
  }

  /** While the table sets the pace, a full window finds repeated and hot keys early; otherwise a small one stays in cache. */
  get wantsRows(): boolean {
    const enough = Math.max(LEAST_READY_ROWS, 2 * this.#concurrency.limit * this.policy.batchRows);
    return this.hold === 'budget' || this.#waiting.ready < enough;
  }

  /** The rows whose words start from `first` up to `end`. */
  admit(chunk: Chunk, first: number, end: number): void {
    const { stride } = chunk;
    for (let at = first, count = 0; at < end; at += count * stride) {
      count = Math.min(this.policy.batchRows, (end - at) / stride);
      this.unsettled += count;
      if (count > 1 && count === this.policy.batchRows && this.#admitsBundle(new Row(chunk, at, count))) continue;
      for (let row = 0; row < count; row++) this.#admitRow(new Row(chunk, at + row * stride));
    }
  }

  #admitsBundle(bundle: Row<Chunk>): boolean {
    if (!this.#bundles.add(bundle)) return false;
    if (this.#waiting.addBundle(bundle)) return true;
    this.#bundles.remove(bundle);
    return false;
  }

  #admitRow(row: Row<Chunk>): void {
    this.#bundles.dissolveRivalOf(row);
    if (this.#keys.add(row)) this.#waiting.add(row);
    else this.repeats++;
  }

  /** The batch to send now, if any. Each one must be answered with `report`. */
  next(now: number): Batch<Chunk> | undefined {
    this.#waiting.releaseDelayed(now);
    const busy = this.#concurrency.wait(now);
    if (busy > 0) return this.#holdFor('in flight', busy);
    const { ready, parked } = this.#waiting;
    const hasRows = ready + parked + this.#suspects.length + this.#forming.rows > 0 || this.#leftOver;
    if (!hasRows) return this.#holdFor('rows', this.#waiting.wait(now));
    const debt = this.limiter.wait(now);
    if (debt > 0) return this.#holdFor('budget', debt);
    const batch = this.#suspects.length > 0 ? this.#batchOf(this.#suspects.pop()!) : this.#form(now);
    if (!batch) return undefined;
    batch.sentAt = now;
    batch.factors = this.limiter.charge(batch.units, now);
    this.#concurrency.inFlight++;
    return batch;
  }

  #holdFor(hold: Hold, waitMs: number): undefined {
    this.hold = hold;
    this.waitMs = waitMs;
  }

  #emptyBatch(): Batch<Chunk> {
    return new Batch(this.limiter.budgets.length, this.policy.unitsOf);
  }

  #batchOf(leaders: Row<Chunk>[]): Batch<Chunk> {
    const batch = this.#emptyBatch();
    for (const leader of leaders) batch.add(leader);
    return batch;
  }

  #form(now: number): Batch<Chunk> | undefined {
    const batch = this.#forming;
    const mostUnits = batch.units.map((_, budget) => this.limiter.batchUnits(budget));
    while (batch.rows < this.policy.batchRows) {
      const leader = this.#leftOver ?? this.#waiting.pick(now);
      if (!leader) {
        if (this.#lingers(now)) return undefined;
        break;
      }
      if (leader.count > 1) {
        const own = this.#batchOfBundle(leader, mostUnits, now);
        if (own) return own;
        for (const row of this.#bundles.dissolve(leader).toReversed()) this.#waiting.addFirst(row);
        continue;
      }
      leader.sending = this.policy.supersedes ? leader.newest : leader;
      this.#leftOver = batch.add(leader, mostUnits) ? undefined : leader;
      if (this.#leftOver) break;
    }
    this.#forming = this.#emptyBatch();
    this.#lingerUntil = undefined;
    return batch;
  }

  /** A bundle may overtake the batch being formed for as long as that lingers, but takes no turns from hot keys. */
  #batchOfBundle(bundle: Row<Chunk>, mostUnits: number[], now: number): Batch<Chunk> | undefined {
    if (this.#forming.rows > 0) this.#lingerUntil ??= now + LINGER_MS;
    if (bundle.parts || this.#waiting.parked > 0 || (this.#lingerUntil ?? now + 1) <= now) return undefined;
    const batch = this.#emptyBatch();
    return batch.add(bundle, mostUnits) ? batch : undefined;
  }

  /** Whether the batch being formed should wait for more rows. */
  #lingers(now: number): boolean {
    const waiting = this.#waiting;
    const hold = waiting.parked > 0 ? 'hot keys' : 'rows';
    if (this.#forming.rows === 0) {
      this.#holdFor(hold, waiting.wait(now));
      return true;
    }
    this.#lingerUntil ??= now + LINGER_MS;
    const mayFill = !this.isInputPaused || waiting.parked > 0 || waiting.hasDelayed;
    if (!mayFill || now >= this.#lingerUntil) return false;
    this.#holdFor(hold, Math.min(waiting.wait(now), this.#lingerUntil - now));
    return true;
  }

  report(batch: Batch<Chunk>, answer: Answer, now: number): void {
    const first = batch.leaders[0]!;
    const isAllDone = answer.kind === 'done' && answer.unprocessed.length === 0;
    if (first.count > 1 && (first.parts || !isAllDone)) batch.leaders = this.#bundles.dissolve(first);
    const { leaders } = batch;
    if (answer.kind === 'failed') {
      this.#concurrency.failed(now);
      this.#backOff(leaders, now);
      return;
    }
    this.#concurrency.answered(answer.latencyMs, batch.sentAt, answer.kind === 'throttled');
    if (answer.kind === 'refused') this.#isolate(leaders, answer.reason);
    else if (answer.kind === 'throttled') this.#conclude(batch, [...leaders.keys()], now, undefined, answer.budget);
    else this.#conclude(batch, answer.unprocessed, now, answer.billed);
  }

  #conclude(batch: Batch<Chunk>, lostPlaces: number[], now: number, billed?: number[], namedBudget?: number): void {
    const { leaders, sentAt } = batch;
    const lost = lostPlaces.map((place) => leaders[place]!);
    // A hot key answers for its own losses, so that it does not slow the others.
    let commonLost = 0;
    for (let place = 0; place < leaders.length; place++) {
      const leader = leaders[place]!;
      const isLost = lost.length > 0 && lostPlaces.includes(place) ? 1 : 0;
      if (leader.lane) leader.lane.accepted.observe(1, isLost, sentAt, now);
      else commonLost += isLost;
      if (!isLost) this.#finish(leader, place);
    }
    this.limiter.observe(batch.rows, commonLost, sentAt, now, namedBudget);
    const lostUnits = lost.length > 0 ? this.#batchOf(lost).units : undefined;
    const computed = lostUnits ? batch.units.map((units, budget) => units - lostUnits[budget]!) : batch.units;
    if (billed) this.limiter.settle(computed, batch.factors, billed);
    if (lost.length > 0) this.#backOff(lost, now);
  }

  #finish(leader: Row<Chunk>, place: number): void {
    const { sending } = leader;
    if (leader.count > 1) this.#bundles.remove(leader);
    else this.#waiting.replace(leader, this.#keys.removeThrough(leader, sending));
    for (let row = leader; row !== sending; row = row.newer!) {
      this.unsettled--;
      this.settlement.superseded(row);
    }
    this.unsettled -= sending.count;
    this.settlement.done(sending, place);
  }

  #backOff(leaders: Row<Chunk>[], now: number): void {
    const attempt = Math.min(...leaders.map((leader) => leader.attempts++));
    this.#waiting.delay(leaders, now + backoffMs(attempt, this.random));
  }

  /** The service does not say which row it refuses. */
  #isolate(leaders: Row<Chunk>[], reason: string): void {
    if (leaders.length > 1) {
      this.#suspects.push(leaders.slice(leaders.length >> 1), leaders.slice(0, leaders.length >> 1));
      return;
    }
    const leader = leaders[0]!;
    this.#waiting.replace(leader, this.#keys.removeOne(leader, leader.sending));
    this.unsettled--;
    this.settlement.refused(leader.sending, reason);
  }
}
