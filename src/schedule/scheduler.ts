import type { RowIndex } from '../encode/item/row-index.js';
import { Batch, type UnitsOf } from './batch.js';
import { ByteWindow } from './byte-window.js';
import { backoffMs, Concurrency } from './concurrency.js';
import { KeyOrder } from './key-order.js';
import type { Limiter } from './limiter.js';
import { PendingRow } from './row.js';
import type { UnansweredWrites } from './unanswered-writes.js';
import { WaitingRows } from './waiting-rows.js';

export interface Policy {
  batchRows: number;
  /** Whether a later row of a key makes the earlier ones needless, as with unconditional puts and deletes. */
  supersedes: boolean;
  /** Whether items can share a partition key of the table. */
  hasSortKey: boolean;
  inFlight: { least: number; most: number };
  unitsOf: UnitsOf;
}

/** What came of a batch. */
export type Answer =
  /** `billed` is by budget; `unprocessed` lists places in the batch. */
  | { kind: 'done'; latencyMs: number; billed?: number[]; unprocessed: number[] }
  | { kind: 'throttled'; latencyMs: number; budget?: number }
  | { kind: 'refused'; latencyMs: number; reason: string }
  /** `mayBeApplied` marks a write with no definite answer, which may have landed or may land yet. */
  | { kind: 'failed'; mayBeApplied: boolean };

/** Each row admitted is settled exactly once, unless the run stops first. */
export interface Settlement<Chunk extends RowIndex> {
  done(row: PendingRow<Chunk>, placeInBatch: number): void;
  superseded(row: PendingRow<Chunk>): void;
  refused(row: PendingRow<Chunk>, reason: string): void;
}

/** What the next batch is waiting for. */
type WaitReason = 'budget' | 'hot keys' | 'in flight' | 'rows';

/** How long a batch that is not full waits for more rows. */
const LINGER_MS = 40;
const LEAST_READY_ROWS = 3000;

/** Decides which rows form the next batch, and when. It does no I/O and takes the time as an argument. */
export class Scheduler<Chunk extends RowIndex> {
  /** After `next` returned nothing: why, and the milliseconds until time alone changes that. */
  waitReason: WaitReason = 'rows';
  waitMs = Number.POSITIVE_INFINITY;
  /** No more rows will come until some settle, so there is no point in waiting for them. */
  isInputPaused = false;
  unsettled = 0;
  /** Rows whose key was already in the window: a lower bound on the repeated keys. */
  repeats = 0;
  /** The time until which some row is held back for a write that may land late. */
  heldBackUntil = 0;

  readonly #keys = new KeyOrder<PendingRow<Chunk>>();
  readonly #waiting: WaitingRows<PendingRow<Chunk>>;
  readonly #concurrency: Concurrency;
  readonly #byteWindow = new ByteWindow();
  /** Halves of refused batches, which go out as they are until the row at fault is alone. */
  readonly #suspects: PendingRow<Chunk>[][] = [];
  #forming: Batch<Chunk>;
  /** A row that did not fit the last batch. */
  #leftOver: PendingRow<Chunk> | undefined;
  #lingerUntil: number | undefined;

  constructor(
    private readonly policy: Policy,
    private readonly limiter: Limiter,
    private readonly unanswered: UnansweredWrites,
    private readonly settlement: Settlement<Chunk>,
    private readonly random: () => number = Math.random,
  ) {
    this.#waiting = new WaitingRows(limiter, policy.hasSortKey);
    this.#concurrency = new Concurrency(policy.inFlight.least, policy.inFlight.most, random);
    this.#forming = this.#batchOf([]);
  }

  get inFlight(): number {
    return this.#concurrency.inFlight;
  }

  /** While the table sets the pace, a full window finds repeated and hot keys early; otherwise a small one stays in cache. */
  get wantsRows(): boolean {
    return this.waitReason === 'budget' || this.#waiting.ready < LEAST_READY_ROWS;
  }

  /** Takes in the rows whose words start from `first` up to `end`. */
  admit(chunk: Chunk, first: number, end: number): void {
    const { stride } = chunk;
    for (let at = first; at < end; at += stride) {
      const row = new PendingRow(chunk, at);
      if (this.#keys.add(row)) this.#waiting.add(row);
      else this.repeats++;
    }
    this.unsettled += (end - first) / stride;
  }

  /** Takes in a row that was written before. False while its key has rows in the window, since those are newer. */
  readmit(row: PendingRow<Chunk>): boolean {
    if (this.#keys.leaderOf(row)) return false;
    this.#keys.add(row);
    this.#waiting.add(row);
    this.unsettled++;
    return true;
  }

  /** The batch to send now, if any. Each one must be answered with `report`. */
  next(now: number): Batch<Chunk> | undefined {
    this.#waiting.releaseDelayed(now);
    if (this.#byteWindow.isFull) return this.#waitFor('in flight', Number.POSITIVE_INFINITY);
    const untilRoom = this.#concurrency.wait(now);
    if (untilRoom > 0) return this.#waitFor('in flight', untilRoom);
    const { ready, parked } = this.#waiting;
    const hasRows = ready + parked + this.#suspects.length + this.#forming.rows > 0 || this.#leftOver;
    if (!hasRows) return this.#waitFor('rows', this.#waiting.wait(now));
    const untilAffordable = this.limiter.wait(now);
    if (untilAffordable > 0) return this.#waitFor('budget', untilAffordable);
    const batch = this.#suspects.length > 0 ? this.#batchOf(this.#suspects.pop()!) : this.#form(now);
    if (!batch) return undefined;
    batch.sentAt = now;
    batch.factors = this.limiter.charge(batch.units, now);
    this.#concurrency.inFlight++;
    this.#byteWindow.sent(batch.bytes);
    return batch;
  }

  #waitFor(reason: WaitReason, waitMs: number): undefined {
    this.waitReason = reason;
    this.waitMs = waitMs;
  }

  #batchOf(leaders: PendingRow<Chunk>[]): Batch<Chunk> {
    const batch = new Batch<Chunk>(this.limiter.budgets.length, this.policy.unitsOf);
    for (const leader of leaders) batch.add(leader);
    return batch;
  }

  #form(now: number): Batch<Chunk> | undefined {
    const { batchRows, supersedes } = this.policy;
    const batch = this.#forming;
    const mostUnits = batch.units.map((_, budget) => this.limiter.batchUnits(budget));
    while (batch.rows < batchRows) {
      const leader = this.#leftOver ?? this.#waiting.pick(now);
      this.#leftOver = undefined;
      if (!leader) {
        if (this.#lingers(now)) return undefined;
        break;
      }
      if (supersedes) leader.sending = leader.newest;
      else if (this.#delaysForLateWrite(leader, now)) continue;
      if (!batch.hasRoomFor(leader.sending, mostUnits)) {
        this.#leftOver = leader;
        break;
      }
      batch.add(leader);
    }
    this.#forming = this.#batchOf([]);
    this.#lingerUntil = undefined;
    return batch;
  }

  /**
   * What a conditional or partial write does depends on the writes before it, so it waits until none of those can land
   * late. A plain put or delete goes at once and is repeated afterwards; see pipeline/rewrites.ts.
   */
  #delaysForLateWrite(leader: PendingRow<Chunk>, now: number): boolean {
    const safeFrom = this.unanswered.safeFrom(leader);
    if (safeFrom <= now) return false;
    this.#waiting.delay([leader], safeFrom);
    this.heldBackUntil = Math.max(this.heldBackUntil, safeFrom);
    return true;
  }

  /** Whether the batch being formed should wait for more rows. */
  #lingers(now: number): boolean {
    const waiting = this.#waiting;
    const reason = waiting.parked > 0 ? 'hot keys' : 'rows';
    if (this.#forming.rows === 0) {
      this.#waitFor(reason, waiting.wait(now));
      return true;
    }
    this.#lingerUntil ??= now + LINGER_MS;
    const mayFill = !this.isInputPaused || waiting.parked > 0 || waiting.hasDelayed;
    if (!mayFill || now >= this.#lingerUntil) return false;
    this.#waitFor(reason, Math.min(waiting.wait(now), this.#lingerUntil - now));
    return true;
  }

  report(batch: Batch<Chunk>, answer: Answer, now: number): void {
    const { leaders } = batch;
    this.#byteWindow.ended(batch.bytes, answer.kind === 'failed' ? undefined : answer.latencyMs);
    if (answer.kind === 'failed') {
      this.#concurrency.failed(now);
      if (answer.mayBeApplied) for (const { sending } of leaders) this.unanswered.add(sending, now);
      this.#backOff(leaders, now);
      return;
    }
    this.#concurrency.answered(answer.latencyMs, batch.sentAt, answer.kind === 'throttled');
    if (answer.kind === 'refused') this.#isolate(leaders, answer.reason);
    else if (answer.kind === 'throttled') this.#conclude(batch, [...leaders.keys()], now, undefined, answer.budget);
    else this.#conclude(batch, answer.unprocessed, now, answer.billed);
  }

  /** Settles the rows that went through, queues the throttled ones again, and tells the rates of both. */
  #conclude(
    batch: Batch<Chunk>,
    throttledPlaces: number[],
    now: number,
    billed?: number[],
    namedBudget?: number,
  ): void {
    const { leaders, sentAt } = batch;
    // A hot key answers for its own throttling, so that it does not slow the other keys, unless many are throttled.
    const isWidespread = throttledPlaces.length > 0 && this.#waiting.isThrottlingWidespread(now);
    let throttledByCapacity = 0;
    for (let place = 0; place < leaders.length; place++) {
      const leader = leaders[place]!;
      const { hotKey } = leader;
      const isThrottled = throttledPlaces.length > 0 && throttledPlaces.includes(place);
      if (hotKey && isThrottled) hotKey.throttledAt = now;
      if (hotKey && !isWidespread) hotKey.acceptedRate.observe(1, isThrottled ? 1 : 0, sentAt, now);
      else if (isThrottled) throttledByCapacity++;
      if (!isThrottled) this.#finish(leader, place);
    }
    this.limiter.observe(batch.rows, throttledByCapacity, sentAt, now, namedBudget);
    let acceptedUnits = batch.units;
    if (throttledPlaces.length > 0) {
      const throttled = this.#batchOf(throttledPlaces.map((place) => leaders[place]!));
      acceptedUnits = batch.units.map((units, budget) => units - throttled.units[budget]!);
      this.#backOff(throttled.leaders, now);
    }
    if (billed) this.limiter.settle(acceptedUnits, batch.factors, billed);
  }

  #finish(leader: PendingRow<Chunk>, place: number): void {
    const { sending } = leader;
    this.#waiting.replace(leader, this.#keys.removeThrough(leader, sending));
    for (let row = leader; row !== sending; row = row.newer!) {
      this.unsettled--;
      this.settlement.superseded(row);
    }
    this.unsettled--;
    this.settlement.done(sending, place);
  }

  #backOff(leaders: PendingRow<Chunk>[], now: number): void {
    const attempt = Math.min(...leaders.map(({ attempts }) => attempts));
    for (const leader of leaders) leader.attempts++;
    this.#waiting.delay(leaders, now + backoffMs(attempt, this.random));
  }

  /** The service does not say which row it refuses, so a refused batch is halved until the row is alone. */
  #isolate(leaders: PendingRow<Chunk>[], reason: string): void {
    if (leaders.length > 1) {
      const half = leaders.length >> 1;
      this.#suspects.push(leaders.slice(half), leaders.slice(0, half));
      return;
    }
    const leader = leaders[0]!;
    this.#waiting.replace(leader, this.#keys.removeOne(leader, leader.sending));
    this.unsettled--;
    this.settlement.refused(leader.sending, reason);
  }
}
