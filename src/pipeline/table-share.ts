// A run's share of a table's writes or reads: what it starts with, and how it follows the table and its other users.
import { findHeldBoost, measureTraffic } from '../capacity/traffic.js';
import { TrafficLog } from '../capacity/traffic-log.js';
import { type Access, type Allowance, budgetsFor, capacitiesInOrder, limitsOf } from '../schedule/budgets.js';
import { type Budget, Limiter } from '../schedule/limiter.js';
import { MINUTE_MS } from '../schedule/other-traffic.js';
import { describeRate, nothingSpareNotices } from '../schedule/rate-text.js';
import { describeTable } from '../table/describe.js';
import { hasConfiguredLimit, isEmulator, type Table } from '../table/table.js';
import { orAbort } from '../util/abortable.js';
import { pause } from '../util/retry.js';
import type { Job } from './job.js';

/** A source table has no job of its own. */
type TableInUse = Pick<Job, 'run' | 'table' | 'target' | 'newTable'> & Partial<Pick<Job, 'created'>>;

/** How often the table is described again, to follow changes of capacity. */
const DESCRIBE_EVERY_MS = { plain: 5000, raising: 2000 };
/** How often the run's own units are put down to their minute. */
const COUNT_EVERY_MS = 500;
/** A table that is too busy to answer a Scan of one item in this time is taken to be in use. */
const SCAN_LIMIT_MS = 5000;
/** A boost's tags can be listed a little later than its raise shows, so an increase gets several looks. */
const LOOKS_FOR_A_BOOST = 3;
/** When the metrics have failed for this long, what they last showed no longer counts. */
const STALE_TRAFFIC_MS = 5 * MINUTE_MS;
/** Less than this many seconds' worth of a budget hardly shows in a minute's metrics, and is not saved. */
const WORTH_SAVING_SECONDS = 0.5;

async function mayBeInUse({ run, table, target, newTable, created }: TableInUse, access: Access): Promise<boolean> {
  if (!target || newTable || created || target.isEmbedded || isEmulator(table)) return false;
  // Only a table with items is worth reading.
  if (access === 'reads') return true;
  const limit = AbortSignal.any([run.signal, AbortSignal.timeout(SCAN_LIMIT_MS)]);
  return orAbort(target.holdsItems(), limit).catch(() => true);
}

export class TableShare {
  /** As last described. */
  table: Table;
  /** Call `update` after changing it. */
  readonly allowance: Allowance;
  readonly limiter: Limiter;
  readonly #log: TrafficLog;
  readonly #ended = new AbortController();
  #isFollowing = false;
  #trafficNotice: string | undefined;
  /** When the traffic was last asked for, and when last with success, in epoch milliseconds. */
  #askedAt = 0;
  #measuredAt = 0;
  #looksLeft = 0;
  /** The table and indexes of which the user has been told that they have nothing to spare. */
  readonly #toldOfShortage = new Set<string>();

  private constructor(
    private readonly use: TableInUse,
    private readonly access: Access,
  ) {
    const { run, table } = use;
    const { rate, readRate, shard } = run.settings;
    this.table = table;
    const isUnlimited = run.isSeeding && use.target?.isEmbedded && !hasConfiguredLimit(table) && !run.settings.dryRun;
    const given = access === 'writes' ? rate : readRate;
    this.allowance = {
      rate: given ?? (isUnlimited ? 'unlimited' : undefined),
      atStart: table,
      shards: shard?.count ?? 1,
    };
    this.limiter = new Limiter(budgetsFor(access, this.allowance));
    this.#log = new TrafficLog(run.store, table, access, shard);
  }

  /** Looks at the table's other users, unless a rate was given. It changes nothing and says nothing. */
  static async open(use: TableInUse, access: Access): Promise<TableShare> {
    const share = new TableShare(use, access);
    if (!share.allowance.rate && (await mayBeInUse(use, access))) {
      share.allowance.traffic = 'unknown';
      await Promise.all([share.#measureTraffic(), share.#lookForBoost()]);
      share.update();
    }
    use.run.signal.throwIfAborted();
    return share;
  }

  get budgets(): Budget[] {
    return this.limiter.budgets;
  }

  /** Works the budgets out again, for the table as it is now. */
  update(table: Table = this.table): void {
    const { atStart } = this.allowance;
    const before = capacitiesInOrder(atStart, this.table);
    const hasRisen = capacitiesInOrder(atStart, table).some((capacity, i) => {
      const [now, then] = [limitsOf(capacity, this.access), limitsOf(before[i]!, this.access)];
      return now.provisioned > then.provisioned || now.maximum > then.maximum;
    });
    if (hasRisen) this.#looksLeft = LOOKS_FOR_A_BOOST;
    this.table = table;
    this.limiter.update(budgetsFor(this.access, this.allowance, table));
  }

  /** Says why the other traffic cannot be read, and what has nothing to spare. Each warning is given once. */
  warn(): void {
    const { notify } = this.use.run;
    if (this.#trafficNotice) notify(this.#trafficNotice, 'permission');
    this.#trafficNotice = undefined;
    for (const [name, notice] of nothingSpareNotices(this.access, this.allowance, this.table)) {
      if (!this.#toldOfShortage.has(name)) notify(notice, 'capacity');
      this.#toldOfShortage.add(name);
    }
  }

  /** The rate at the start and its origin, in words. */
  describe(): string {
    return describeRate(this.access, this.allowance);
  }

  async #measureTraffic(): Promise<void> {
    const { allowance, access } = this;
    const { run, target, table } = this.use;
    const signal = AbortSignal.any([run.signal, this.#ended.signal]);
    this.#askedAt = Date.now();
    const result = await measureTraffic({ connection: target!.connection, table, access, log: this.#log }, signal);
    const earlier = typeof allowance.traffic === 'object' ? allowance.traffic : undefined;
    if ('others' in result) {
      allowance.traffic = { atStart: earlier?.atStart ?? result.others, now: result.others };
      this.#measuredAt = Date.now();
    } else if (!earlier) {
      if (!this.#isFollowing) this.#trafficNotice = result.notice;
    } else if (Date.now() > this.#measuredAt + STALE_TRAFFIC_MS) {
      // Half is the rule without metrics, but no reason to take more than the traffic last left.
      const blind = budgetsFor(access, { ...allowance, traffic: 'unknown' }, this.table);
      if (blind.some(({ ceiling }, i) => ceiling > this.budgets[i]!.ceiling)) return;
      allowance.traffic = 'unknown';
      this.#trafficNotice = result.notice;
    }
  }

  async #lookForBoost(): Promise<void> {
    const { target, table } = this.use;
    if (!target) return;
    const found = await findHeldBoost(await target.capacityContext(table), this.access);
    this.allowance.heldBoost = found ?? this.allowance.heldBoost;
  }

  /**
   * Keeps the budgets up to date until `stop` or the end of the run. `billed` is a meter's running total of the run's
   * own units. `afterLook` is called after each new description of the table.
   */
  follow(billed: number[], afterLook?: () => Promise<void>): void {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    const save = this.#keepLog(billed);
    this.use.run.defer(() => {
      this.stop();
      return save('ended');
    });
    const lookEveryMs = () => DESCRIBE_EVERY_MS[this.allowance.boost || this.allowance.warm ? 'raising' : 'plain'];
    void this.#repeat(lookEveryMs, async () => {
      await Promise.all([save('running'), this.#lookAtTable()]);
      await afterLook?.();
    });
    if (!this.allowance.traffic) return;
    void this.#repeat(
      () => Math.max(0, this.#askedAt + MINUTE_MS - Date.now()),
      () => this.#measureTraffic(),
    );
  }

  stop(): void {
    this.#ended.abort();
  }

  /** Counts the run's own units by the minute until the run ends, and returns the function that saves them. */
  #keepLog(billed: number[]): (state: 'running' | 'ended') => Promise<void> {
    const { run, target } = this.use;
    let counted = billed.map(() => 0);
    const countNewUnits = () => {
      const added = billed.map((units, i) => units - counted[i]!);
      counted = [...billed];
      this.#log.add(added, Date.now() + (target?.connection.client.config.systemClockOffset ?? 0));
    };
    const timer = setInterval(countNewUnits, COUNT_EVERY_MS).unref();
    run.defer(() => clearInterval(timer));
    const hasMetrics = !target?.isEmbedded && !isEmulator(this.table);
    return async (state) => {
      countNewUnits();
      const showsInMetrics = this.budgets.some(({ nominal }, i) => billed[i]! > nominal * WORTH_SAVING_SECONDS);
      if (hasMetrics && showsInMetrics) await this.#log.save(state);
    };
  }

  async #lookAtTable(): Promise<void> {
    this.update(await describeTable(this.use.target!.connection, this.table.reference));
    if (this.#looksLeft === 0 || this.allowance.boost) return;
    this.#looksLeft--;
    await this.#lookForBoost();
  }

  async #repeat(intervalMs: () => number, step: () => Promise<void>): Promise<void> {
    const { signal } = this.#ended;
    for (;;) {
      await pause(intervalMs(), signal);
      if (signal.aborted) return;
      // The run goes on at the budgets that it has. If the fault is real, its own requests will meet it.
      await step().catch(() => {});
      if (signal.aborted) return;
      this.update();
      this.warn();
    }
  }
}
