// A temporary raise of capacity. Nothing changes before the original is on record and no rival run remains.

import type { RestoreOutcome } from '../summary.js';
import type { Table } from '../table/table.js';
import { isRetryable, poll, retry } from '../util/retry.js';
import { dollars } from '../util/text.js';
import { abandonedNotice } from './abandoned.js';
import { updateTarget } from './auto-scaling.js';
import {
  applySettings,
  DESCRIPTION_LAG_MS,
  describeAgain,
  explainQuota,
  isChanging,
  isOvertaken,
  stillUpdating,
  UPDATE_LIMIT_MS,
} from './calls.js';
import { Claim } from './claim.js';
import type { CapacityContext } from './context.js';
import { Lease } from './lease.js';
import {
  changesWith,
  planRaise,
  type RaisePlan,
  type RaiseTargets,
  raisesFor,
  type WantedUnits,
  wantedUnits,
} from './plan.js';
import { putBack } from './put-back.js';
import { RaiseCheck } from './raise-check.js';
import { type FoundRecord, removeRecords } from './records.js';
import { RestoreSchedule } from './scheduled-restore.js';
import { type SettingKind, settingsOf } from './setting.js';
import { hourlyCost, listMoves, moveOf } from './wording.js';

export interface RaiseOptions {
  /** Raise although the decrease quota will delay the restore, and wait for it then. */
  acceptWait?: boolean;
  /** A lease of this length that is not renewed and outlives the process. */
  holdMs?: number;
  /** The units a second that others now use. Under auto scaling, the restore leaves them enough. */
  otherTraffic?: () => RaiseTargets;
}

export class Raise {
  readonly #lease: Lease;
  readonly #claim: Claim;
  readonly #schedule: RestoreSchedule;
  readonly #ending = new AbortController();
  #raising: Promise<unknown> = Promise.resolve();
  #restoring?: Promise<RestoreOutcome>;
  readonly #check: RaiseCheck;
  /** Records of dead runs, until this run's record has replaced them. */
  #abandoned: FoundRecord[] = [];
  readonly #requested: WantedUnits = new Map();
  #requestedAt = 0;

  constructor(
    private readonly context: CapacityContext,
    private readonly options: RaiseOptions = {},
  ) {
    this.#check = new RaiseCheck(context, options.acceptWait);
    this.#schedule = new RestoreSchedule(context);
    this.#lease = new Lease(context, options.holdMs, (expires) => this.#schedule.postpone(expires));
    this.#claim = new Claim(context, this.#lease);
  }

  /** The WCU of each of the table's capacities without any raise. Abandoned raises are known once `to` has resolved. */
  get originals(): number[] {
    return this.#originalsOf(this.context.table.onDemand ? 'maxWrites' : 'wcu');
  }

  get originalReads(): number {
    return this.#originalsOf(this.context.table.onDemand ? 'maxReads' : 'rcu')[0]!;
  }

  /** Whether the table has been asked to change. */
  get hasRequested(): boolean {
    return this.#requested.size > 0;
  }

  /** Whether there is anything to restore. A hold on auto scaling, or a raise that was taken over, needs no request. */
  get isOnRecord(): boolean {
    return this.#claim.won;
  }

  /** When auto scaling will undo the whole raise unless the lease is renewed, in epoch milliseconds. */
  get restoresItselfAt(): number | undefined {
    return this.#schedule.completeAt;
  }

  /**
   * Raises each setting that is below its target. Resolves once the service has accepted that, or
   * early on the signal or a restore. Calls may repeat, and run in turn. Call `restore` also after a failure.
   */
  to(targets: RaiseTargets, signal?: AbortSignal): Promise<void> {
    const done = this.#raising.then(() => this.#unlessStopped(signal, (stop) => this.#raise(targets, stop)));
    this.#raising = done.catch(() => {});
    return done;
  }

  /** Refuses what `to` would refuse before it asks the service, and changes nothing. */
  async check(targets: RaiseTargets, signal: AbortSignal): Promise<void> {
    if (this.#check.hasNothingToLift(targets)) return;
    const { snapshot } = await this.#claim.look(signal);
    await this.#check.refuseImpossible(
      snapshot.table,
      raisesFor(snapshot.table, wantedUnits(this.context.table, targets)),
    );
  }

  /** The same for a table that is still to be created, where only the quotas can stand in the way. */
  checkPlanned(targets: RaiseTargets): Promise<void> {
    const { table } = this.context;
    return this.#check.refuseImpossible(table, raisesFor(table, wantedUnits(table, targets)));
  }

  /** Resolves when the last raise is in force or someone has overridden it, or early as `to` does. */
  async landed(signal?: AbortSignal): Promise<void> {
    await this.#raising;
    if (!this.hasRequested) return;
    await this.#unlessStopped(signal, (stop) =>
      this.#watch(stop, async (table) => {
        const short = raisesFor(table, this.#requested);
        const mayStillShow = Date.now() < this.#requestedAt + DESCRIPTION_LAG_MS;
        return !short.some(({ setting }) => mayStillShow || isChanging(setting));
      }),
    );
  }

  /** Idempotent, safe at any moment, and never throws. The first call's signal ends a wait for the decrease quota. */
  restore(signal?: AbortSignal): Promise<RestoreOutcome> {
    this.#ending.abort();
    this.#restoring ??= this.#raising.then(() => this.#restore(signal));
    return this.#restoring;
  }

  #originalsOf(kind: SettingKind): number[] {
    const { changes } = this.#lease.record;
    return settingsOf(this.context.table)
      .filter((setting) => setting.kind === kind)
      .map(({ label, units }) => changes.find((change) => change.label === label)?.original ?? units);
  }

  async #unlessStopped(signal: AbortSignal | undefined, step: (stop: AbortSignal) => Promise<void>): Promise<void> {
    const stop = AbortSignal.any([this.#ending.signal, ...(signal ? [signal] : [])]);
    await step(stop).catch((error) => {
      if (!stop.aborted) throw error;
    });
  }

  async #raise(targets: RaiseTargets, signal: AbortSignal): Promise<void> {
    if (this.#check.hasNothingToLift(targets)) return;
    const { context } = this;
    const wanted = wantedUnits(context.table, targets);
    const isFirst = !this.#claim.won;
    const { snapshot, found } = await this.#claim.look(signal);
    if (isFirst) this.#abandoned = found.records.filter(({ run }) => run !== this.#lease.record.run);
    const plan = planRaise(snapshot, wanted, isFirst ? this.#abandoned : [this.#lease.record]);
    if ((isFirst ? plan.changes : plan.raises).length === 0) return;
    const raised = settingsOf(context.table).filter(({ label }) => this.#requested.has(label));
    await this.#check.refuseImpossible(snapshot.table, plan.raises, raised);
    const actions = snapshot.targets ? await this.#schedule.possibleOf(plan.actions) : [];

    await this.#lease.write(changesWith(plan, actions), found, signal);
    await this.#claim.win(snapshot, signal);
    await this.#schedule.set(actions, this.#lease.record.expires);
    // Auto scaling would pull a raise back under its maximum, so that goes up first. The minimum goes up last, since
    // auto scaling would otherwise make the raise itself, even one that DynamoDB refuses this caller.
    for (const { target, settings } of plan.holds) {
      signal.throwIfAborted();
      await updateTarget(context, target, { ...target, max: settings.max });
    }
    await this.#request(wanted, signal);
    for (const { target, settings } of plan.holds) await updateTarget(context, target, settings);
    this.#announce(plan, isFirst);
    await removeRecords(context, this.#abandoned.splice(0));
  }

  /** Describes the table until `isDone` says so. */
  async #watch(signal: AbortSignal, isDone: (table: Table) => Promise<boolean>): Promise<void> {
    const step = async () => isDone(await describeAgain(this.context));
    if (await poll(() => retry(step, { signal }), UPDATE_LIMIT_MS, signal)) return;
    throw stillUpdating(this.context.table);
  }

  async #request(wanted: WantedUnits, signal: AbortSignal): Promise<void> {
    await this.#watch(signal, async (table) => {
      const raises = raisesFor(table, wanted);
      if (raises.length === 0) return true;
      if (signal.aborted || raises.some(({ setting }) => isChanging(setting))) return false;
      const noteRequest = () => {
        this.#requestedAt = Date.now();
        for (const { setting, units } of raises) this.#requested.set(setting.label, units);
      };
      try {
        await applySettings(this.context, raises);
        noteRequest();
        return true;
      } catch (error) {
        // An attempt whose answer was lost may have landed.
        if (isOvertaken(error) || isRetryable(error)) noteRequest();
        if (isOvertaken(error)) return false;
        throw explainQuota(error);
      }
    });
  }

  #announce({ raises, holds }: RaisePlan, isFirst: boolean): void {
    const { table, notify, prices, restoreCommand } = this.context;
    const { changes } = this.#lease.record;
    if (this.#abandoned.length > 0)
      notify(
        `An earlier run left a raise of ${table.name} on record. This run takes it over, and will restore the original capacity.`,
        'capacity',
      );
    if (isFirst && holds.length > 0)
      notify("Auto scaling's minimum is set to the raised capacity until that is restored.");
    if (raises.length === 0) return;
    const moves = listMoves(raises.map(({ setting, units }) => moveOf(setting, setting.units, units)));
    if (table.onDemand) {
      notify(
        `Lifting the ${moves}. AWS cannot restore a maximum by itself, so after a crash run: ${restoreCommand}`,
        'capacity',
      );
      return;
    }
    const excesses = settingsOf(table).flatMap((setting) => {
      const change = changes.find(({ label }) => label === setting.label);
      return change ? { ...setting, original: change.original, units: change.raised.at(-1) ?? change.original } : [];
    });
    notify(`Raising the ${moves}, for ${dollars(hourlyCost(excesses, prices))} an hour extra.`);
  }

  async #restore(signal?: AbortSignal): Promise<RestoreOutcome> {
    const { context } = this;
    if (!this.#claim.won) {
      // This run changed nothing, and what dead runs left is not its to undo.
      await this.#lease.end([]);
      const notice = abandonedNotice(context, this.#abandoned);
      if (notice) context.notify(notice, 'capacity');
      return { restored: [] };
    }
    const options = {
      wait: this.options.acceptWait,
      signal,
      raiseMayShowUntil: this.#requestedAt + DESCRIPTION_LAG_MS,
      otherTraffic: wantedUnits(context.table, this.options.otherTraffic?.() ?? {}),
    };
    await this.#schedule.stop();
    const { outcome, isFinished } = await putBack(context, [this.#lease.record], options);
    await (isFinished ? this.#lease.end(this.#abandoned) : this.#lease.abandon());
    return outcome;
  }
}
