// An application that writes to the modelled table beside the load, and the late metrics that report on both.
import type { CapacityModel } from '../../src/local/capacity-model.js';
import { budgetsFor } from '../../src/schedule/budgets.js';
import type { Budget } from '../../src/schedule/limiter.js';
import { expectedOfOthers, minuteOf, TRAFFIC_MINUTES, type UnitsByMinute } from '../../src/schedule/other-traffic.js';
import { parseTableSpec, plannedTable } from '../../src/table/table-spec.js';

export const APPLICATION_STEP_MS = 200;
/** A minute's metrics appear this long after it has ended. */
const LATE_MINUTES = 3;

const add = (units: UnitsByMinute, ms: number, more: number) =>
  units.set(minuteOf(ms), (units.get(minuteOf(ms)) ?? 0) + more);

export class Application {
  /** In write units. `spare` is what the application has left of the capacity. */
  readonly totals = { tried: 0, throttled: 0, spare: 0, loaded: 0 };
  readonly #consumed: UnitsByMinute = new Map();
  readonly #byLoad: UnitsByMinute = new Map();
  #trafficAtStart: number[] | undefined;

  /** `rateAt` gives the WCU at a second of the load, and also of the minutes before it. */
  constructor(
    private readonly table: CapacityModel,
    private readonly wcu: number,
    private readonly rateAt: (second: number) => number,
    private readonly random: () => number,
  ) {
    for (let second = -60 * TRAFFIC_MINUTES; second < 0; second++) add(this.#consumed, second * 1000, rateAt(second));
  }

  /** Makes one step's writes, which are anything from half to one and a half times the mean. */
  write(now: number): void {
    const seconds = APPLICATION_STEP_MS / 1000;
    const units = this.rateAt(now / 1000) * seconds * (0.5 + this.random());
    this.totals.tried += units;
    this.totals.spare += this.wcu * seconds - units;
    if (this.table.admit(now, this.random() * 2 ** 32, [units])) this.totals.throttled += units;
    else add(this.#consumed, now, units);
  }

  noteLoad(now: number, units: number): void {
    this.totals.loaded += units;
    add(this.#consumed, now, units);
    add(this.#byLoad, now, units);
  }

  /** What a run makes of the metrics that have appeared by now. */
  budgetsAt(now: number): Budget[] {
    const isShown = ([minute]: [number, number]) =>
      minute >= minuteOf(now) - TRAFFIC_MINUTES && minute < minuteOf(now) - LATE_MINUTES;
    const others = [expectedOfOthers(new Map([...this.#consumed].filter(isShown)), this.#byLoad)];
    this.#trafficAtStart ??= others;
    const atStart = plannedTable('t', parseTableSpec({ key: 'id:S', wcu: this.wcu }));
    return budgetsFor('writes', { atStart, shards: 1, traffic: { atStart: this.#trafficAtStart, now: others } });
  }
}
