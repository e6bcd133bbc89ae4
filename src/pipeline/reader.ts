// A run's reading of the table, within its share of the read capacity.

import { setTimeout as sleep } from 'node:timers/promises';
import { capacityDollars, readDollars } from '../capacity/estimate/costs.js';
import { ratesWith } from '../capacity/estimate/forecast.js';
import { pricesFor } from '../capacity/prices.js';
import { assuredRate } from '../schedule/budgets.js';
import { noRows } from '../summary.js';
import type { Pace } from '../table/client.js';
import type { Reply } from '../table/http/signed-client.js';
import type { ScanPage } from '../table/requests/scan-page.js';
import { type ScanOptions, type SegmentPage, scanPages } from '../table/scan.js';
import { isAccessDenied } from '../table/service-errors.js';
import { READ_UNIT_BYTES } from '../table/table.js';
import { retry } from '../util/retry.js';
import { count } from '../util/text.js';
import { Boost, checkRaise } from './boost.js';
import type { SendingJob } from './job.js';
import { Meter } from './meter.js';
import { type Pass, sendThrough } from './passes.js';
import { withProgress } from './progress.js';
import { TableShare } from './table-share.js';

/** A full page of a consistent Scan. */
const PAGE_UNITS = 256;
const MAX_SEGMENTS = 32;
const SEGMENT_BYTES = 16 << 20;
/** Assumed when the table has not yet reported a size. */
const ITEM_BYTES = 1024;
/** A long wait is cut short, since capacity may have been raised meanwhile. */
const LONGEST_SLEEP_MS = 200;

interface ScanRequest extends Pick<ScanOptions, 'scope' | 'keep'> {
  /** The read units after which the Scan gives up. */
  maxUnits: number;
}

/** A source table has no job of its own. */
type ReadTable = Pick<SendingJob, 'run' | 'pool' | 'target' | 'table' | 'client'>;

export class Reader {
  readonly meter: Meter;
  #boosting: Promise<void> | undefined;

  private constructor(
    private readonly job: ReadTable,
    readonly share: TableShare,
  ) {
    const { run, table, pool } = job;
    this.meter = new Meter(table, pool.size);
    run.track(() => ({ rcu: this.meter.billed[0], dollars: this.#dollars() }));
  }

  #dollars(): number {
    const { run, table } = this.job;
    const prices = pricesFor(table, run.settings.prices);
    const raises = { reads: this.share.allowance.boost?.targets[0] };
    const seconds = (performance.now() - this.meter.first.at) / 1000;
    return readDollars(table, this.meter.billed[0]!, prices) + capacityDollars(table, raises, seconds, prices);
  }

  static async open(job: ReadTable): Promise<Reader> {
    const reader = new Reader(job, await TableShare.open(job, 'reads'));
    reader.share.follow(reader.meter.billed);
    return reader;
  }

  get #boostReads(): number | undefined {
    return this.job.target.isSource ? undefined : this.job.run.settings.boostReads;
  }

  /** The read units a second that the run can count on, with all that --boost-reads is to add. */
  get rate(): number {
    const { allowance } = this.share;
    const boostReads = this.#boostReads;
    if (!boostReads || allowance.boost) return assuredRate(this.share.budgets[0]!);
    return ratesWith(allowance, 'reads', { reads: boostReads })[0]!;
  }

  announce(how: string): void {
    const { run, table, target } = this.job;
    const reading = `Reading ${table.name} in ${target.place} by ${how}`;
    if (this.#boostReads && !run.settings.dryRun)
      run.notify(`${reading}, at up to ${count(Math.ceil(this.rate))} RCU/s.`);
    else {
      run.notify(`${reading} ${this.share.describe()}.`);
      this.share.warn();
    }
  }

  /** `--boost-reads`. It waits until the first read, so that a run which is refused before that spends no decrease. */
  async #boost(): Promise<void> {
    const { job, share } = this;
    const { run, target } = job;
    const reads = this.#boostReads;
    if (!reads) return;
    const holdsItems = await target.holdsItems().catch((error) => {
      if (!isAccessDenied(error)) throw error;
      return true;
    });
    if (!holdsItems) return run.notify(`${job.table.name} is empty, so its read capacity is not raised.`);
    if (run.settings.dryRun) {
      await checkRaise(job, { reads });
      return run.notify('A dry run changes nothing, so it reads without --boost-reads.');
    }
    const { originalReads, landed } = await Boost.of(job).raise({ reads }, share.allowance);
    share.allowance.boost = { originals: [originalReads], targets: [reads] };
    // The size of a Scan's pages is settled at its start, so reading waits for the raise.
    await withProgress(run, 'raising', { counts: noRows(), shareRead: undefined }, undefined, () => landed);
    run.signal.throwIfAborted();
    share.update(await retry(() => target.describe(), { signal: run.signal }));
  }

  #boostOnce(): Promise<void> {
    this.#boosting ??= this.#boost();
    return this.#boosting;
  }

  /** Reads each row's item back; the rows must have fingerprints. */
  async compare(pass: Omit<Pass, 'phase' | 'action' | 'limiter' | 'meter' | 'isCapped'>): Promise<void> {
    const { meter } = this;
    await this.#boostOnce();
    return sendThrough(this.job, {
      ...pass,
      phase: 'comparing',
      action: { verb: 'compare' },
      limiter: this.share.limiter,
      meter,
      isCapped: () => false,
    });
  }

  /** The pages of a consistent, parallel Scan. A page holds at most `limit` items, and about `mostUnits`. */
  async *pages(options: Omit<ScanOptions, 'pace'>, mostUnits = PAGE_UNITS): AsyncIterable<SegmentPage> {
    const { table, client } = this.job;
    await this.#boostOnce();
    const itemUnits = (table.sizeBytes / table.itemCount || ITEM_BYTES) / READ_UNIT_BYTES;
    const limitUnits = options.limit ? options.limit * itemUnits : PAGE_UNITS;
    // On a small budget a page holds about a second's worth, so that no one page is a burst.
    const units = Math.max(1, Math.min(PAGE_UNITS, this.share.budgets[0]!.ceiling, mostUnits, limitUnits));
    const limit = units < PAGE_UNITS ? Math.ceil(units / itemUnits) : options.limit;
    const pace: Pace = (attempt, signal) => this.#pace(attempt, units, signal);
    yield* scanPages(client, { ...options, limit, pace });
  }

  /** Scans the whole table. Pages come in any order. Returns false if it stopped short because of `maxUnits`. */
  async scan({ maxUnits, ...wanted }: ScanRequest, visit: (page: ScanPage) => void): Promise<boolean> {
    const { run, table, pool } = this.job;
    await this.#boostOnce();
    const segments = Math.min(MAX_SEGMENTS, Math.max(2 * pool.size, Math.ceil(table.sizeBytes / SEGMENT_BYTES)));
    // The pages that are under way must not take the Scan far past its limit.
    const pages = this.pages({ ...wanted, segments, signal: run.signal }, maxUnits / segments / 4);
    const scanned = { counts: noRows(), shareRead: undefined as number | undefined };
    return withProgress(run, 'scanning', scanned, this.meter, async () => {
      let spent = 0;
      for await (const page of pages) {
        visit(page);
        const read = scanned.counts.read + page.inScope.length;
        scanned.counts = { ...scanned.counts, read, skipped: read };
        scanned.shareRead = read < table.itemCount ? read / table.itemCount : undefined;
        spent += page.units;
        if (spent >= maxUnits && page.after) return false;
      }
      return true;
    });
  }

  /** Waits until the budget allows a page of about `units`, and afterwards settles what it really cost. */
  async #pace(attempt: () => Promise<Reply<ScanPage>>, units: number, signal: AbortSignal): Promise<Reply<ScanPage>> {
    const { limiter } = this.share;
    for (let wait = limiter.wait(performance.now()); wait > 0; wait = limiter.wait(performance.now())) {
      this.meter.waitsFor(0, performance.now());
      await sleep(Math.min(wait, LONGEST_SLEEP_MS), undefined, { signal });
    }
    const sentAt = performance.now();
    const factors = limiter.charge([units], sentAt);
    this.meter.waitsFor('latency', sentAt);
    const reply = await attempt();
    limiter.observe(1, reply.failure?.kind === 'throttled' ? 1 : 0, sentAt, performance.now());
    if (!reply.failure) {
      limiter.settle([units], factors, [reply.value.units]);
      this.meter.answered(reply.value.inScope.length, 0, reply.latencyMs, [reply.value.units]);
    }
    return reply;
  }
}
