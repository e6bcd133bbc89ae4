// Judges from a table's replies whether the network is the bottleneck, and so whether compressing is worth the CPU.
import { cpuMs } from '../util/cpu.js';
import type { Compression } from './http/endpoint.js';
import { GZIP_REFUSED, type Reply } from './http/signed-client.js';

/** Replies are judged together, over at least this long. */
const PERIOD_MS = 250;
/** A mean latency this far above the lowest seen shows a queue. */
const QUEUED = { times: 1.5, plusMs: 10 };
/** A large request's latency is mostly its own transfer. Its round trip is taken to be at most one across the world. */
const LARGE = { bytes: 64 << 10, roundTripMs: 250 };
/** 200 Mbit/s. Compressing for a wider line would take more than a core. */
const WIDE_BYTES_PER_MS = 25_000;
/** In cores. Below `idle`, a queue is not of this process's making. Above `busy`, compressing holds the run back. */
const CPU = { idle: 0.5, busy: 1.2 };
/**
 * A slow server or a rationed CPU makes a queue too, and compressing tells them apart: a line that is the limit stays
 * full. If less than this share of the bytes still flow, it was not the line, and the next trial waits twice as long.
 */
const TRIAL = { periods: 6, leastShare: 0.4, firstWaitMs: 10_000 };

/** A batch is answered sooner than this only from close by, where the line is hardly ever the limit. */
const NEARBY_MS = 20;
/** A local server that is nearby is behind a narrow line only if it stays below 20 Mbit/s once it has warmed up. */
const LOCAL = { bytesPerMs: 2500, warmUpPeriods: 2 };

interface Server {
  /** It is DynamoDB Local, or has a loopback address, which may also be the near end of a tunnel. */
  isLocal: boolean;
  /** Makes a harmless compressed call, and says whether the server understood it. */
  takesGzip(): Promise<boolean>;
}

interface Period {
  startedAt: number;
  cpuMs: number;
  replies: number;
  latencyMs: number;
  bytes: number;
  endsInFailure: boolean;
}

export class Line {
  /** Whether requests queue on their way, rather than for the table's capacity or this process. */
  #isSaturated = false;
  /** The most bytes a millisecond of any period. */
  #peakRate = 0;
  #periodsJudged = 0;
  /** Undefined until the first verdict. */
  #compressingPays: boolean | undefined;
  #serverTakesGzip: boolean | 'unknown' | 'asked' = 'unknown';
  #hasJustFailed = false;
  /** The time that a request takes with no queue, and without its own transfer if it is large. */
  #roundTripMs = Number.POSITIVE_INFINITY;
  #period: Period | undefined;
  /** Bytes a millisecond, in the last period of plain requests and in those since. */
  #rates = { plain: 0, compressed: [] as number[] };
  #nextTrial = { at: 0, waitMs: TRIAL.firstWaitMs };

  constructor(
    private readonly server: Server,
    private readonly readCpuMs = cpuMs,
  ) {}

  get compression(): Compression {
    // DynamoDB answers a body that it cannot inflate with HTTP 500, so plain requests get their turn after any failure.
    const requests = this.#compressingPays === true && this.#serverTakesGzip === true && !this.#hasJustFailed;
    // Answers are compressed from the start: a Scan's first pages are large, and inflating is cheap.
    return { requests, answers: this.#compressingPays ?? true };
  }

  /** Whether the line is the limit, as far as can be told. */
  get isNarrow(): boolean {
    return this.#isSaturated && !this.#isDirect;
  }

  /** Whether nothing but this machine lies between the run and the server. */
  get #isDirect(): boolean {
    const isSlow = this.#periodsJudged > LOCAL.warmUpPeriods && this.#peakRate < LOCAL.bytesPerMs;
    return this.server.isLocal && this.#roundTripMs < NEARBY_MS && !isSlow;
  }

  /** What a run that waits for answers is held back by. */
  get bottleneck(): 'latency' | 'network' | 'server' {
    if (!this.#isSaturated) return 'latency';
    // A tunnel to DynamoDB would take gzip.
    const isEmulator = this.server.isLocal && this.#serverTakesGzip === false;
    return isEmulator || this.#isDirect ? 'server' : 'network';
  }

  /** Much is still to be sent. A distant server is asked about gzip now, before a queue can delay its answer. */
  expectMuch(): void {
    if (Number.isFinite(this.#roundTripMs) && this.#roundTripMs > NEARBY_MS) void this.#askOnce();
  }

  /** Verdicts are made here, since the replies of a task arrive together and its first ones have queued the least. */
  sending(now: number): void {
    const period = this.#period;
    if (period && (period.replies === 0 || now - period.startedAt < PERIOD_MS)) return;
    if (period) this.#judge(period, now);
    this.#period = {
      startedAt: now,
      cpuMs: this.readCpuMs(),
      replies: 0,
      latencyMs: 0,
      bytes: 0,
      endsInFailure: false,
    };
  }

  observe({ failure, latencyMs, bytes = 0 }: Reply<unknown>): void {
    if (failure?.name === GZIP_REFUSED) this.#serverTakesGzip = false;
    const period = this.#period;
    if (!period) return;
    period.endsInFailure = failure?.kind === 'transient';
    this.#hasJustFailed ||= period.endsInFailure;
    if (failure) return;
    this.#roundTripMs = Math.min(this.#roundTripMs, latencyMs, bytes > LARGE.bytes ? LARGE.roundTripMs : latencyMs);
    period.replies++;
    period.latencyMs += latencyMs;
    period.bytes += bytes;
  }

  #judge(period: Period, now: number): void {
    const ms = now - period.startedAt;
    const isQueued = period.latencyMs / period.replies > this.#roundTripMs * QUEUED.times + QUEUED.plusMs;
    const cores = (this.readCpuMs() - period.cpuMs) / ms;
    const spareCores = this.#isSaturated ? CPU.busy : CPU.idle;
    const rate = period.bytes / ms;
    if (this.#failsTrial(rate) && isQueued)
      this.#nextTrial = { at: now + this.#nextTrial.waitMs, waitMs: 2 * this.#nextTrial.waitMs };
    const isRuledOut = now < this.#nextTrial.at;
    this.#periodsJudged++;
    this.#peakRate = Math.max(this.#peakRate, rate);
    this.#isSaturated = isQueued && rate < WIDE_BYTES_PER_MS && cores < spareCores && !isRuledOut;
    // Compressing may be just what has emptied the queue, so it goes on for as long as there is CPU to spare.
    const goesOn = this.#compressingPays === true && cores <= CPU.busy && !isRuledOut && !this.#isDirect;
    this.#compressingPays = this.isNarrow || goesOn;
    this.#hasJustFailed = period.endsInFailure;
    if (this.isNarrow) void this.#askOnce();
  }

  #failsTrial(rate: number): boolean {
    const { plain, compressed } = this.#rates;
    if (!this.compression.requests) this.#rates = { plain: rate, compressed: [] };
    if (!this.compression.requests || compressed.length === TRIAL.periods) return false;
    if (compressed.push(rate) < TRIAL.periods) return false;
    // In the first periods, plain requests were still under way.
    return Math.max(...compressed.slice(TRIAL.periods / 2)) < plain * TRIAL.leastShare;
  }

  async #askOnce(): Promise<void> {
    if (this.#serverTakesGzip !== 'unknown') return;
    this.#serverTakesGzip = 'asked';
    this.#serverTakesGzip = await this.server.takesGzip();
  }
}
