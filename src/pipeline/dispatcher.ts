import type { Chunk } from '../encode/chunk.js';
import type { EncodedRows } from '../encode/encoded-rows.js';
import type { UnsentReason } from '../ledger/ledger.js';
import type { Batch } from '../schedule/batch.js';
import type { Limiter } from '../schedule/limiter.js';
import { type Policy, Scheduler } from '../schedule/scheduler.js';
import { UnansweredWrites } from '../schedule/unanswered-writes.js';
import { isWrite } from '../table/requests/action.js';
import { orAbort, untilAborted } from '../util/abortable.js';
import { Replies, type ReplyContext } from './replies.js';
import { Rewrites } from './rewrites.js';

export interface Sending extends ReplyContext {
  policy: Policy;
  limiter: Limiter;
  /** The run's unanswered writes, which outlast a pass. A pass that only reads has none. */
  unanswered?: UnansweredWrites;
  /** Whether the user's --rate, rather than the capacity, sets a budget's ceiling. */
  isCapped(budget: number): boolean;
  /** The time, by `Date.now`, after which no request may leave. Once it has passed, it is asked again at each tick. */
  sendBefore?(): number;
  /** Settles a row at once instead of sending it. */
  filter?(chunk: Chunk, at: number): UnsentReason | undefined;
  /** Called after each chunk is admitted, with a lower bound on the repeated keys. It may throw. */
  admitted?(chunk: Chunk, repeats: number): void;
  /** Called as soon as the sending must stop early, before the requests in flight have settled. */
  stopping?(): void;
  /** Called again and again while rows wait until an unanswered write can no longer land. */
  waitsForLateWrite?(): void;
  /** Bounds the window in rows as well as in bytes. */
  maxRows?: number;
}

/** The most memory that the rows in hand may take. The chunk that fills the window may pass this by its own size. */
export const WINDOW_BYTES = 64 << 20;
/** How often to look after unanswered writes. It also cuts a long wait short, since capacity may have been raised. */
const TICK_MS = 200;
/** A write that has been in flight this long looks as if it will go unanswered. */
const OVERDUE_MS = 1000;
/** Batches that are ready together share a task, which saves messages; a hung one delays its siblings' results. */
const REQUESTS_PER_TASK = { batched: 64, single: 128 };
/** A task's requests end together, and a narrow line would stand idle between large tasks. */
const TASKS_ON_A_NARROW_LINE = 16;
/** With fewer rows than this in hand, compressing could save too little to be worth a request that asks about it. */
const MANY_ROWS = 2000;

/** Joins the scheduler to the clock, the workers and the ledger for one pass. */
export class Dispatcher {
  readonly #scheduler: Scheduler<EncodedRows>;
  readonly #unanswered: UnansweredWrites;
  readonly #rewrites: Rewrites;
  readonly #replies: Replies;
  /** The tasks in flight, oldest first. */
  readonly #tasks = new Set<Batch<EncodedRows>[]>();
  readonly #stop = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  /** Lets `#until` look at its condition again. */
  #wake: (() => void) | undefined;
  /** After a hurried stop, replies that still arrive must not change the counts. */
  #isOver = false;

  constructor(private readonly sending: Sending) {
    const { policy, limiter, ledger, unanswered = new UnansweredWrites() } = sending;
    this.#unanswered = unanswered;
    this.#rewrites = new Rewrites(unanswered, ledger);
    this.#replies = new Replies(sending, this.#rewrites);
    this.#scheduler = new Scheduler(policy, limiter, unanswered, this.#replies);
  }

  /** On `signal` or a failure it stops sending, waits for what is in flight unless `hurry` fires, and throws. */
  async run(chunks: AsyncIterable<Chunk>, signal: AbortSignal, hurry: AbortSignal): Promise<void> {
    const scheduler = this.#scheduler;
    const stop = this.#stop.signal;
    const interrupt = () => this.#halt(signal.reason);
    if (signal.aborted) interrupt();
    signal.addEventListener('abort', interrupt);
    const ticker = setInterval(() => this.#tick(), TICK_MS);
    try {
      // The rows before a break in the input are good, and may not be readable a second time.
      const broken = await this.#feed(chunks).then(
        () => undefined,
        (error) => ({ error }),
      );
      scheduler.isInputPaused = true;
      this.#pump();
      await this.#until(() => scheduler.unsettled + this.#rewrites.size === 0, stop);
      stop.throwIfAborted();
      if (broken) throw broken.error;
    } catch (error) {
      this.#halt(error);
      await this.#until(() => scheduler.inFlight === 0, hurry).catch(() => {});
      throw error;
    } finally {
      signal.removeEventListener('abort', interrupt);
      clearInterval(ticker);
      clearTimeout(this.#timer);
      this.#abandonTasks();
      this.sending.meter.waitsFor(undefined, performance.now());
    }
  }

  async #feed(chunks: AsyncIterable<Chunk>): Promise<void> {
    const scheduler = this.#scheduler;
    const { ledger, maxRows = Number.POSITIVE_INFINITY } = this.sending;
    const heldBytes = () => ledger.heldBytes + this.#unanswered.bytes + this.#rewrites.bytes;
    const isFull = () => heldBytes() >= WINDOW_BYTES || scheduler.unsettled >= maxRows;
    for await (const chunk of untilAborted(chunks, this.#stop.signal)) {
      this.#guarded(() => this.#admit(chunk));
      scheduler.isInputPaused = isFull() || chunk.raw.shareRead === 1;
      this.#pump();
      await this.#until(() => !isFull() && scheduler.wantsRows, this.#stop.signal);
      scheduler.isInputPaused = false;
    }
  }

  #admit(chunk: Chunk): void {
    const { ledger, filter, admitted } = this.sending;
    ledger.admit(chunk);
    const { index, stride } = chunk;
    let first = 0;
    for (let at = 0; filter && at < index.length; at += stride) {
      const outcome = filter(chunk, at);
      if (!outcome) continue;
      ledger.settleUnsent(chunk, at, outcome);
      this.#scheduler.admit(chunk, first, at);
      first = at + stride;
    }
    this.#scheduler.admit(chunk, first, index.length);
    admitted?.(chunk, this.#scheduler.repeats);
    ledger.retire();
  }

  async #until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) {
      await orAbort(
        new Promise<void>((resolve) => {
          this.#wake = () => condition() && resolve();
        }),
        signal,
      );
    }
    this.#wake = undefined;
  }

  #halt(error: unknown): void {
    if (this.#stop.signal.aborted) return;
    this.#stop.abort(error);
    this.sending.stopping?.();
  }

  /** A step that throws stops the pass, wherever it was called from. */
  #guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.#halt(error);
    }
  }

  #tick(): void {
    const now = performance.now();
    const [oldestTask] = this.#tasks;
    const oldestSentAt = oldestTask?.[0]?.sentAt ?? now;
    this.#unanswered.hasOverdueWrite = isWrite(this.sending.action) && now - oldestSentAt > OVERDUE_MS;
    this.#unanswered.forgetBefore(oldestSentAt);
    if (this.#rewrites.size > 0 || this.#scheduler.heldBackUntil > now) this.sending.waitsForLateWrite?.();
    this.#rewrites.offerDue(now, (copy) => this.#scheduler.readmit(copy));
    this.#pump();
  }

  /** A hurried stop leaves requests in flight, and those are as unanswered as any. */
  #abandonTasks(): void {
    this.#isOver = true;
    this.#unanswered.hasOverdueWrite = false;
    if (!isWrite(this.sending.action)) return;
    for (const { leaders } of [...this.#tasks].flat()) {
      this.sending.meter.unanswered++;
      for (const { sending } of leaders) this.#unanswered.add(sending, performance.now());
    }
  }

  /** Sends what can go now, and lets the feeding go on if there is room. */
  #pump(): void {
    const sendBefore = this.sending.sendBefore?.() ?? Number.POSITIVE_INFINITY;
    if (!this.#stop.signal.aborted && Date.now() < sendBefore) this.#sendReady(sendBefore);
    this.#wake?.();
  }

  #sendReady(sendBefore: number): void {
    const scheduler = this.#scheduler;
    const { policy, meter, client } = this.sending;
    const now = performance.now();
    if (scheduler.unsettled >= MANY_ROWS) client.line.expectMuch();
    const ready: Batch<EncodedRows>[] = [];
    for (let batch = scheduler.next(now); batch; batch = scheduler.next(now)) ready.push(batch);
    const mostPerTask = policy.batchRows === 1 ? REQUESTS_PER_TASK.single : REQUESTS_PER_TASK.batched;
    const perTask = client.line.isNarrow ? Math.ceil(scheduler.inFlight / TASKS_ON_A_NARROW_LINE) : mostPerTask;
    // The batches are shared evenly among as few tasks as will hold them.
    for (let tasks = Math.ceil(ready.length / perTask); tasks > 0; tasks--)
      this.#send(ready.splice(0, Math.ceil(ready.length / tasks)), sendBefore);

    meter.waitsFor(this.#bottleneck(), now);
    clearTimeout(this.#timer);
    if (scheduler.waitMs <= TICK_MS) this.#timer = setTimeout(() => this.#pump(), Math.ceil(scheduler.waitMs));
  }

  /** What the sending now waits for: a name, or the number of a budget. */
  #bottleneck(): string | number {
    const { limiter, isCapped, client } = this.sending;
    const { waitReason, isInputPaused } = this.#scheduler;
    const waitsForAnswers = waitReason === 'in flight' || (waitReason === 'rows' && isInputPaused);
    if (waitsForAnswers) return client.line.bottleneck;
    if (waitReason !== 'budget') return waitReason === 'rows' ? 'input' : waitReason;
    const { budget, throttled } = limiter.binding;
    return !throttled && isCapped(budget) ? '--rate' : budget;
  }

  async #send(batches: Batch<EncodedRows>[], sendBefore: number): Promise<void> {
    const { client, action, ledger } = this.sending;
    this.#tasks.add(batches);
    const replies = await client.send(
      action,
      batches.map(({ leaders }) => leaders.map((leader) => leader.sending)),
      sendBefore,
    );
    if (this.#isOver) return;
    this.#tasks.delete(batches);
    const now = performance.now();
    for (const [i, reply] of replies.entries()) {
      const batch = batches[i]!;
      this.#guarded(() => {
        this.#scheduler.report(batch, this.#replies.read(batch, reply), now);
        client.review(reply, action, now);
      });
    }
    // V8 keeps a Set's former tables until a full collection, and through this array they would keep every row alive.
    batches.length = 0;
    this.#guarded(() => ledger.retire());
    this.#pump();
  }
}
