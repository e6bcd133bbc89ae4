// What the sending has achieved, and what held it back.
import { availableParallelism } from 'node:os';
import { capacityName, type Table } from '../table/table.js';
import { cpuMs } from '../util/cpu.js';
import { sum } from '../util/numbers.js';

export interface Latency {
  p50: number;
  p90: number;
  p99: number;
}

/** Running totals. The difference of two samples describes the time between them. */
export interface MeterSample {
  /** On the clock of performance.now. */
  at: number;
  cpuMs: number;
  /** By budget. */
  billed: number[];
  offered: number;
  throttled: number;
  /** Requests by step of latency. */
  latencies: Float64Array;
  /** Milliseconds that the sending has waited, by cause. */
  waited: Map<string, number>;
}

export interface Interval {
  seconds: number;
  /** Units a second, by budget. */
  rates: number[];
  rowsPerSecond: number;
  throttledShare: number;
  latencyMs: Latency;
  /** The table, a named index, hot keys, --rate, network, server, latency, input or CPU. */
  bottleneck: string;
}

/** Latencies are counted in steps of about 4%, from 0.01 ms. */
const STEPS_PER_DOUBLING = 16;
const LEAST_MS = 0.01;
const STEPS = STEPS_PER_DOUBLING * 24;
/** The share of its cores that a run keeps busy when it is short of nothing else. */
const BUSY = 0.6;

function percentiles(counts: Float64Array): Latency {
  const total = sum(counts);
  const at = (share: number) => {
    let seen = 0;
    const step = counts.findIndex((count) => {
      seen += count;
      return seen >= total * share;
    });
    return total === 0 ? 0 : Number((LEAST_MS * 2 ** ((step + 0.5) / STEPS_PER_DOUBLING)).toPrecision(3));
  };
  return { p50: at(0.5), p90: at(0.9), p99: at(0.99) };
}

export class Meter {
  readonly billed: number[];
  /** Rows that the service answered for, and those of them that it throttled. */
  offered = 0;
  throttled = 0;
  /** Write requests that ended with no definite answer, and so may have changed the table. */
  unanswered = 0;
  /** Whether the sending goes at the old rate until a raise lands. */
  awaitsRaise = (): boolean => false;
  readonly first: MeterSample;
  readonly #latencies = new Float64Array(STEPS);
  readonly #waited = new Map<string, number>();
  readonly #budgetNames: string[];
  #wait: { cause: string; since: number } | undefined;

  constructor(
    table: Table,
    private readonly workers: number,
  ) {
    this.#budgetNames = table.capacities.map(capacityName);
    this.billed = table.capacities.map(() => 0);
    this.first = this.read();
  }

  answered(rows: number, throttled: number, latencyMs: number, billed: number[] = []): void {
    this.offered += rows;
    this.throttled += throttled;
    const step = Math.floor(Math.log2(Math.max(1, latencyMs / LEAST_MS)) * STEPS_PER_DOUBLING);
    this.#latencies[Math.min(STEPS - 1, step)]!++;
    for (let budget = 0; budget < billed.length; budget++) this.billed[budget]! += billed[budget]!;
  }

  /** From now on the sending waits for `cause`: a name, or a budget's number. */
  waitsFor(cause: string | number | undefined, now: number): void {
    const last = this.#wait;
    if (last) this.#waited.set(last.cause, (this.#waited.get(last.cause) ?? 0) + now - last.since);
    const name = typeof cause === 'number' ? this.#budgetNames[cause] : cause;
    this.#wait = name === undefined ? undefined : { cause: name, since: now };
  }

  read(): MeterSample {
    const at = performance.now();
    this.waitsFor(this.#wait?.cause, at);
    const { offered, throttled } = this;
    return {
      at,
      cpuMs: cpuMs(),
      billed: [...this.billed],
      offered,
      throttled,
      latencies: this.#latencies.slice(),
      waited: new Map(this.#waited),
    };
  }

  between(from: MeterSample, to: MeterSample = this.read()): Interval {
    const seconds = Math.max(to.at - from.at, 1) / 1000;
    const [offered, throttled] = [to.offered - from.offered, to.throttled - from.throttled];
    const waits = [...to.waited].map(([cause, ms]) => ({ cause, ms: ms - (from.waited.get(cause) ?? 0) }));
    const { cause = 'input' } = waits.sort((a, b) => b.ms - a.ms)[0] ?? {};
    const isBusy = (to.cpuMs - from.cpuMs) / 1000 / seconds > BUSY * Math.min(this.workers, availableParallelism());
    return {
      seconds,
      rates: to.billed.map((units, budget) => (units - from.billed[budget]!) / seconds),
      rowsPerSecond: (offered - throttled) / seconds,
      throttledShare: throttled / offered || 0,
      latencyMs: percentiles(to.latencies.map((count, step) => count - from.latencies[step]!)),
      bottleneck: isBusy && (cause === 'input' || cause === 'latency') ? 'CPU' : cause,
    };
  }
}
