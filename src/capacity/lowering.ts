// Lowers each recorded capacity as soon as the service allows, whatever becomes of the others.

import { isRetryable, pause, poll, retry } from '../util/retry.js';
import {
  applySettings,
  DESCRIPTION_LAG_MS,
  describeAgain,
  isChanging,
  isOverLimit,
  isOvertaken,
  isTableGone,
  reasonOf,
  UPDATE_LIMIT_MS,
} from './calls.js';
import type { CapacityContext } from './context.js';
import { nextDecreaseAt, spentDecreases } from './quotas.js';
import { changesOf, originalOf, type RaiseRecord } from './record.js';
import { type CapacitySetting, settingsOf } from './setting.js';

export interface LoweringOptions {
  /** Whether to wait out the decrease quota. */
  wait?: boolean;
  /** Ends that wait, and nothing else: an interrupted run still wants its capacity back. */
  signal?: AbortSignal;
  /** Until this moment, a raise that does not show may still be on its way. */
  raiseMayShowUntil: number;
  /** The units a second that others were last seen to use, by the label of their setting. */
  otherTraffic?: Map<string, number>;
}

/** How far one setting has come. */
export interface PendingDecrease {
  /** As last described. */
  setting: CapacitySetting;
  /** The raised value that was found in force. */
  from?: number;
  /** Above the original, because other traffic needs it. */
  keptForOthers?: number;
  askedAt?: number;
  done?: boolean;
  /** Why it stays raised. */
  failure?: string;
  outOfDecreases?: boolean;
}

const QUOTA_RETRY_MS = 60_000;
/** Auto scaling's default target. */
const TARGET_UTILIZATION = 0.7;

const isOpen = ({ done, failure }: PendingDecrease) => !done && !failure;

export class Lowering {
  readonly decreases: PendingDecrease[];

  constructor(
    private readonly context: CapacityContext,
    private readonly records: RaiseRecord[],
    private readonly options: LoweringOptions,
  ) {
    this.decreases = settingsOf(context.table)
      .filter((setting) => changesOf(records, setting).length > 0)
      .map((setting) => ({ setting, keptForOthers: this.#neededByOthers(setting) }));
  }

  /** Leaves every decrease either done or with a failure. Never throws. */
  async run(): Promise<void> {
    const { wait, signal } = this.options;
    for (let round = 0; ; round++) {
      await this.#lowerOpen();
      const blocked = this.decreases.filter(({ outOfDecreases }) => outOfDecreases);
      if (!wait || signal?.aborted || blocked.length === 0) return;
      if (round === 0) this.context.notify(`Waiting to restore capacity: ${blocked[0]!.failure}.`);
      const soonest = Math.min(...blocked.map(({ setting }) => nextDecreaseAt(setting)));
      await pause(Math.max(soonest - Date.now(), QUOTA_RETRY_MS), signal);
      if (signal?.aborted) return;
      for (const decrease of blocked) Object.assign(decrease, { failure: undefined, outOfDecreases: false });
    }
  }

  /**
   * Traffic may have outgrown the original during the raise, where auto scaling would otherwise have followed it. Going
   * back to the original would throttle it for minutes. Without auto scaling, nothing would lower a higher value later.
   */
  #neededByOthers(setting: CapacitySetting): number | undefined {
    const { original, scaling } = changesOf(this.records, setting)[0]!;
    const used = this.options.otherTraffic?.get(setting.label) ?? 0;
    if (!scaling || used <= original || scaling.max <= original) return undefined;
    return Math.min(scaling.max, Math.round(used / TARGET_UTILIZATION));
  }

  #goalOf({ setting, keptForOthers = 0 }: PendingDecrease): number {
    return Math.min(setting.units, Math.max(originalOf(this.records, setting), keptForOthers));
  }

  async #lowerOpen(): Promise<void> {
    let failure = 'the table is still being updated';
    try {
      await poll(() => retry(() => this.#step()), UPDATE_LIMIT_MS);
    } catch (error) {
      failure = reasonOf(error);
    }
    for (const decrease of this.decreases.filter(isOpen)) decrease.failure = failure;
  }

  /** Reads the table and asks for what is due. True when nothing is left to wait for. */
  async #step(): Promise<boolean> {
    const table = await describeAgain(this.context).catch((error) => {
      if (!isTableGone(error)) throw error;
    });
    // The records do not apply to a table that was re-created under the same name.
    const tableIsGone = table?.id !== this.context.table.id;
    const settings = table ? settingsOf(table) : [];
    const due: PendingDecrease[] = [];
    const unsettled: PendingDecrease[] = [];
    for (const decrease of this.decreases.filter(isOpen)) {
      const setting = settings.find(({ label }) => label === decrease.setting.label);
      if (tableIsGone || !setting || setting.status === 'DELETING') {
        Object.assign(decrease, { done: true, from: undefined, setting: { ...decrease.setting, units: 0 } });
        continue;
      }
      decrease.setting = setting;
      if (this.#mayStillChange(decrease)) {
        unsettled.push(decrease);
        continue;
      }
      decrease.done = this.#goalOf(decrease) === setting.units;
      if (decrease.done) continue;
      decrease.from = setting.units;
      due.push(decrease);
    }
    // The table's reads wait for its writes, and the other way round, so that one decrease lowers both.
    const ready = due.filter(({ setting }) => !unsettled.some((other) => other.setting.index === setting.index));
    if (ready.length > 0) await this.#ask(ready);
    return !this.decreases.some(isOpen);
  }

  /** A description lags behind a request, so a value that looks settled may be about to move. */
  #mayStillChange({ setting, from, askedAt }: PendingDecrease): boolean {
    if (isChanging(setting)) return true;
    if (askedAt) return setting.units === from && Date.now() < askedAt + DESCRIPTION_LAG_MS;
    const { original, raised } = changesOf(this.records, setting)[0]!;
    const isBeforeLastRaise = [original, ...raised].includes(setting.units) && setting.units !== raised.at(-1);
    return from === undefined && isBeforeLastRaise && Date.now() < this.options.raiseMayShowUntil;
  }

  async #ask(group: PendingDecrease[]): Promise<void> {
    const updates = group.map((decrease) => ({ setting: decrease.setting, units: this.#goalOf(decrease) }));
    try {
      await applySettings(this.context, updates);
      for (const decrease of group) decrease.askedAt = Date.now();
    } catch (error) {
      if (isOvertaken(error)) return;
      if (isRetryable(error)) throw error;
      const indexes = new Set(group.map(({ setting }) => setting.index));
      if (indexes.size === 1) {
        for (const decrease of group) this.#giveUp(decrease, error);
        return;
      }
      // One exhausted quota fails a call for all.
      for (const index of indexes) await this.#ask(group.filter(({ setting }) => setting.index === index));
    }
  }

  #giveUp(decrease: PendingDecrease, error: unknown): void {
    decrease.outOfDecreases = isOverLimit(error) && /decrease/i.test(reasonOf(error));
    decrease.failure = (decrease.outOfDecreases && spentDecreases([decrease.setting])) || reasonOf(error);
  }
}
