import { END, START } from '../item/row-index.js';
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
  /** What a row is expected to cost a budget. */
  unitsOf(index: Int32Array, at: number, budget: number): number;
}

export interface Batch<Chunk extends Indexed> {
  /** What goes out for each is its `sending`. */
  leaders: Row<Chunk>[];
  units: number[];
  bytes: number;
  factors: number[];
  sentAt: number;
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
  done(row: Row<Chunk>, placeInBatch: number): void;
  superseded(row: Row<Chunk>): void;
  refused(row: Row<Chunk>, reason: string): void;
}

/** What holds the next batch back. */
export type Hold = 'budget' | 'hot keys' | 'in flight' | 'rows';

/** The 16 MB of a request, less room for what surrounds the items. */
const MAX_BATCH_BYTES = 16_000_000;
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

  admit(chunk: Chunk, at: number): void {
    const row = new Row(chunk, at);
    this.unsettled++;
    if (this.#keys.add(row)) this.#waiting.add(row);
    else this.repeats++;
  }

  /** The batch to send now, if any. Each one must be answered with `report`. */
  next(now: number): Batch<Chunk> | undefined {
    this.#waiting.releaseDelayed(now);
    const busy = this.#concurrency.wait(now);
    if (busy > 0) return this.#holdFor('in flight', busy);
    const { ready, parked } = this.#waiting;
    const hasRows = ready + parked + this.#suspects.length + this.#forming.leaders.length > 0 || this.#leftOver;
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
    return { leaders: [], units: this.limiter.budgets.map(() => 0), bytes: 0, factors: [], sentAt: Number.NaN };
  }

  #batchOf(leaders: Row<Chunk>[]): Batch<Chunk> {
    const batch = this.#emptyBatch();
    for (const leader of leaders) this.#add(batch, leader);
    return batch;
  }

  /** False if the row would take the batch past the size of a request, or past `mostUnits` of a budget. */
  #add(batch: Batch<Chunk>, leader: Row<Chunk>, mostUnits?: number[]): boolean {
    const { unitsOf } = this.policy;
    const { units } = batch;
    const { index } = leader.sending.chunk;
    const { at } = leader.sending;
    const bytes = batch.bytes + index[at + END]! - index[at + START]!;
    if (mostUnits && batch.leaders.length > 0) {
      if (bytes > MAX_BATCH_BYTES) return false;
      for (let budget = 0; budget < units.length; budget++) {
        const more = unitsOf(index, at, budget);
        if (more > 0 && units[budget]! > 0 && units[budget]! + more > mostUnits[budget]!) return false;
      }
    }
    for (let budget = 0; budget < units.length; budget++) units[budget]! += unitsOf(index, at, budget);
    batch.bytes = bytes;
    batch.leaders.push(leader);
    return true;
  }

  #form(now: number): Batch<Chunk> | undefined {
    const batch = this.#forming;
    const mostUnits = batch.units.map((_, budget) => this.limiter.batchUnits(budget));
    while (batch.leaders.length < this.policy.batchRows) {
      const leader = this.#leftOver ?? this.#waiting.pick(now);
      if (!leader) {
        if (this.#lingers(now)) return undefined;
        break;
      }
      leader.sending = this.policy.supersedes ? leader.newest : leader;
      this.#leftOver = this.#add(batch, leader, mostUnits) ? undefined : leader;
      if (this.#leftOver) break;
    }
    this.#forming = this.#emptyBatch();
    this.#lingerUntil = undefined;
    return batch;
  }

  /** Whether the batch being formed should wait for more rows. */
  #lingers(now: number): boolean {
    const waiting = this.#waiting;
    const hold = waiting.parked > 0 ? 'hot keys' : 'rows';
    if (this.#forming.leaders.length === 0) {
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
    this.limiter.observe(leaders.length, commonLost, sentAt, now, namedBudget);
    const lostUnits = lost.length > 0 ? this.#batchOf(lost).units : undefined;
    const computed = lostUnits ? batch.units.map((units, budget) => units - lostUnits[budget]!) : batch.units;
    if (billed) this.limiter.settle(computed, batch.factors, billed);
    if (lost.length > 0) this.#backOff(lost, now);
  }

  #finish(leader: Row<Chunk>, place: number): void {
    const { sending } = leader;
    this.#waiting.replace(leader, this.#keys.removeThrough(leader, sending));
    for (let row = leader; row !== sending; row = row.newer!) {
      this.unsettled--;
      this.settlement.superseded(row);
    }
    this.unsettled--;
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
