// A run's writing: its budgets as they change, its boost, and the measure of what it achieved.

import { capacityDollars, vectorBytesOf, writeDollars } from '../capacity/estimate/costs.js';
import { pricesFor } from '../capacity/prices.js';
import { messageOf } from '../errors.js';
import type { Allowance, Rate } from '../schedule/budgets.js';
import { LATE_WRITE_MS, UnansweredWrites } from '../schedule/unanswered-writes.js';
import { toUnits } from '../summary.js';
import { capacityName, type Table } from '../table/table.js';
import { duration } from '../util/text.js';
import { Boost } from './boost.js';
import type { SendingJob } from './job.js';
import { recordLateWrites } from './late-writes.js';
import { type Interval, Meter, type MeterSample } from './meter.js';
import { type Pass, sendThrough } from './passes.js';
import type { StageResult } from './run.js';
import { TableShare } from './table-share.js';

/** An index is raised further when it turns out to need this much more than the sample showed. */
const SHORTFALL = 1.25;
/** A write that moves an index entry costs the index twice what it costs the table. */
const MOST_INDEX_SHARE = 2;

export class Writer {
  readonly meter: Meter;
  readonly #unanswered = new UnansweredWrites();
  readonly #boost: Boost;
  /** Taken when the writing ended, so that the time of a restore does not count. */
  #lastSample: MeterSample | undefined;
  #hasChangedSomething = false;
  #hasAnnouncedLateWrite = false;
  #isBoostOnItsWay = false;

  private constructor(
    private readonly job: SendingJob,
    readonly share: TableShare,
  ) {
    const { run, table, pool } = job;
    this.meter = new Meter(table, pool.size);
    recordLateWrites(job, this.#unanswered);
    this.meter.awaitsRaise = () => this.#awaitsRaise();
    this.#boost = Boost.of(job);
    run.defer(this.release);
    run.track(() => this.#result());
  }

  static async open(job: SendingJob): Promise<Writer> {
    return new Writer(job, await TableShare.open(job, 'writes'));
  }

  /** As last described. */
  get table(): Table {
    return this.share.table;
  }

  get allowance(): Allowance {
    return this.share.allowance;
  }

  /** How much longer a write that got no answer may still be applied. */
  get lateWriteMs(): number {
    return Math.ceil(Math.max(0, this.#unanswered.quietAt - performance.now()));
  }

  setRate(rate: Rate): void {
    this.allowance.rate = rate;
    this.share.update();
  }

  /** Resolves once the raise is accepted, so writing can begin; `landed` resolves once it is in force. */
  async boost(targets: number[]): Promise<{ landed: Promise<void> }> {
    const { target, table } = this.job;
    const raise = await this.#boost.raise({ writes: targets }, this.allowance);
    this.allowance.boost = { originals: raise.originals, targets };
    this.share.update();
    this.#hasChangedSomething ||= !table.onDemand && table.capacities.some(({ wcu }, budget) => targets[budget]! > wcu);
    const landed = raise.landed.then(async () => this.share.update(await target.describe()));
    this.#isBoostOnItsWay = true;
    // If this look fails, the next regular one finds the raise.
    void landed
      .catch(() => {})
      .then(() => {
        this.#isBoostOnItsWay = false;
      });
    return { landed };
  }

  /** Resolves once the raise of warm throughput is accepted. The budgets follow when it lands. */
  async warm(targets: number[]): Promise<void> {
    const { run, target, table } = this.job;
    const { warmUp } = await import('../capacity/warm.js');
    if (!(await warmUp(await target.capacityContext(table), targets, run.signal))) return;
    this.#hasChangedSomething = true;
    this.allowance.warm = targets;
  }

  #awaitsRaise(): boolean {
    const { boost, warm } = this.allowance;
    const { wcu, maxWrites = Number.POSITIVE_INFINITY, warmWrites } = this.table.capacities[0];
    const isBelowBoost = this.#isBoostOnItsWay && (wcu || maxWrites) < boost!.targets[0]!;
    return isBelowBoost || warmWrites < (warm?.[0] ?? 0);
  }

  /** Says where the rows go and how fast, and what else the user should know of the table. */
  async announce(doing: string): Promise<void> {
    const { run, target, table } = this.job;
    const abandoned = this.#boost.hasBegun ? undefined : await target.abandonedRaise(table);
    if (abandoned) run.notify(abandoned, 'capacity');
    const simulated = target.isEmbedded ? ' Its capacity is simulated.' : '';
    const until = this.#awaitsRaise() ? ' until the raised capacity is available' : '';
    run.notify(`${doing} ${table.name} in ${target.place} ${this.share.describe()}${until}.${simulated}`);
    this.share.warn();
    for (const capacity of table.capacities.filter(({ backfilling }) => backfilling)) {
      run.notify(
        `The ${capacityName(capacity)} is still backfilling, which shares its capacity and may slow the load.`,
        'table',
      );
    }
  }

  async write(pass: Omit<Pass, 'limiter' | 'meter' | 'isCapped' | 'unanswered'>): Promise<void> {
    const { meter } = this;
    let lastLook = meter.read();
    this.share.follow(meter.billed, () => {
      const before = lastLook;
      lastLook = meter.read();
      return this.#topUp(meter.between(before, lastLook));
    });
    const isCapped = (budget: number) => {
      if (!this.allowance.rate) return false;
      const { ceiling } = this.share.budgets[budget]!;
      const { wcu = 0, maxWrites = Number.POSITIVE_INFINITY } = this.table.capacities[budget] ?? {};
      return ceiling * this.allowance.shards < (wcu || maxWrites) - 0.5;
    };
    try {
      await sendThrough(this.job, {
        ...pass,
        limiter: this.share.limiter,
        meter,
        isCapped,
        unanswered: this.#unanswered,
        waitsForLateWrite: () => this.#announceLateWrite(),
      });
    } finally {
      this.#hasChangedSomething ||= pass.ledger.counts.written > 0;
      this.#lastSample = meter.read();
    }
  }

  #announceLateWrite(): void {
    if (this.#hasAnnouncedLateWrite) return;
    this.#hasAnnouncedLateWrite = true;
    const wait = duration(LATE_WRITE_MS / 1000);
    this.job.run.notify(
      `A write got no answer and may still be applied, so later rows with the same keys take another ${wait} to finish.`,
      'unanswered',
    );
  }

  /** The sample can miss a sparse index, which would then hold a boosted table at its own small capacity. */
  async #topUp({ rates, bottleneck }: Interval): Promise<void> {
    const { run, table } = this.job;
    const targets = this.allowance.boost?.targets;
    if (!targets?.[0] || table.onDemand) return;
    const boost = targets[0];
    const budget = table.capacities.findIndex((capacity) => capacityName(capacity) === bottleneck);
    const isIndexTheLimit = budget > 0;
    const hasBoostLanded = this.table.capacities[0].wcu >= boost;
    if (!isIndexTheLimit || !hasBoostLanded || !rates[0]) return;
    const needed = Math.ceil(Math.min(MOST_INDEX_SHARE, rates[budget]! / rates[0]) * boost);
    if (needed <= SHORTFALL * Math.max(targets[budget]!, table.capacities[budget]!.wcu)) return;
    targets[budget] = needed;
    await this.boost(targets).catch((error) => {
      if (run.signal.aborted) return;
      run.notify(`The capacity of the ${bottleneck} could not be raised further: ${messageOf(error)}`, 'capacity');
    });
  }

  /** Stops following the table, and asks for the restore without waiting for it. */
  readonly release = (): void => {
    this.share.stop();
    this.#boost.release();
  };

  #dollars(): number {
    const { meter, allowance } = this;
    const { run, table, created } = this.job;
    const prices = pricesFor(table, run.settings.prices);
    const vectorBytes = vectorBytesOf(table, () => meter.offered - meter.throttled, 0);
    const raises = { writes: allowance.boost?.targets, warm: allowance.warm };
    const seconds = (performance.now() - meter.first.at) / 1000;
    return (
      writeDollars(table, meter.billed, vectorBytes, prices) + capacityDollars(table, raises, seconds, prices, created)
    );
  }

  #result(): StageResult {
    const { meter } = this;
    const { bottleneck, throttledShare } = meter.between(meter.first, this.#lastSample);
    return {
      wcu: toUnits(this.job.table.capacities, meter.billed),
      ...(meter.offered > 0 && { bottleneck, throttledShare }),
      dollars: this.#dollars(),
      unansweredRequests: meter.unanswered,
      // A write whose answer was lost may have been applied.
      hasChangedSomething: this.#hasChangedSomething || meter.unanswered > 0,
    };
  }
}
