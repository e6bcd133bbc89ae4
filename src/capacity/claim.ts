// Makes sure that one run at a time raises a table, although tags are the only shared memory and show late.

import { DdbloadError } from '../errors.js';
import { poll, retry } from '../util/retry.js';
import { detectTargets, readTargets } from './auto-scaling.js';
import { describeAgain, isChanging, stillUpdating, TAG_LAG_MS, UPDATE_LIMIT_MS } from './calls.js';
import type { CapacityContext } from './context.js';
import type { Lease } from './lease.js';
import { hasMoved, type TableSnapshot } from './plan.js';
import { isLive, type RaiseRecord, touchesScaling } from './record.js';
import { type FoundRecords, findRecords } from './records.js';
import { utcTime } from './wording.js';

/** Long enough for a rival to see our tag, remove its own, and for that to show. */
const CONTEST_LIMIT_MS = 4 * TAG_LAG_MS;

const refusal = (message: string) => new DdbloadError('capacity', message);

function taken({ table, restoreCommand }: CapacityContext, { owner, expires }: RaiseRecord): DdbloadError {
  const holder = owner
    ? `Another run (process ${owner.pid}) is boosting`
    : `Until ${utcTime(expires)}, an earlier boost is in force on`;
  return refusal(
    `${holder} ${table.name}. Wait for it, load without raising capacity, or end it with: ${restoreCommand}`,
  );
}

/** One run's view of the table and of its rivals. */
export class Claim {
  /** Once true, this run alone may change the table's capacity. */
  won = false;
  #seesScaling = true;

  constructor(
    private readonly context: CapacityContext,
    private readonly lease: Lease,
  ) {}

  /** The table at rest, and the records that explain it. Refuses while another run holds the table. */
  async look(signal: AbortSignal): Promise<{ snapshot: TableSnapshot; found: FoundRecords }> {
    let seen!: { snapshot: TableSnapshot; found: FoundRecords };
    let rival: RaiseRecord | undefined;
    const isFree = async () => {
      // In this order: a record shows before its raise does, so no raised value can pass for an original.
      seen = { snapshot: await this.#snapshotAtRest(signal), found: await this.#findRecords(signal) };
      [rival] = this.#rivalsIn(seen.found);
      return !rival;
    };
    // The tag of a run that has just ended still shows for a moment.
    if (!(await poll(isFree, TAG_LAG_MS, signal))) throw taken(this.context, rival!);
    // Taking over such a record would replace it by one that has forgotten the original scaling range.
    if (!this.won && !seen.snapshot.targets && touchesScaling(seen.found.records)) {
      const { table, restoreCommand } = this.context;
      const problem = `An earlier run changed the auto scaling of ${table.name}, which this run could not put back`;
      throw refusal(`${problem}. With the permissions for auto scaling, first run: ${restoreCommand}`);
    }
    return seen;
  }

  /**
   * Waits until the lease's record shows with no rival beside it. A listing that shows ours shows every earlier one,
   * so two runs cannot both see themselves alone. Of two that see each other, the younger withdraws; the older cannot
   * know whether the younger went ahead before, so it waits for that withdrawal.
   */
  async win(before: TableSnapshot, signal: AbortSignal): Promise<void> {
    const { context, lease } = this;
    let rivals: RaiseRecord[] = [];
    const isOurs = async () => {
      const found = await this.#findRecords(signal);
      rivals = this.#rivalsIn(found);
      const older = rivals.find(({ run }) => run < lease.record.run);
      if (older) throw taken(context, older);
      const isAlone = rivals.length === 0 && lease.showsIn(found);
      if (this.won || (!isAlone && rivals.length === 0)) return isAlone;
      const table = await retry(() => describeAgain(context), { signal });
      const targets = isAlone && before.targets ? await readTargets(context, signal) : undefined;
      if (!hasMoved(before, { table, targets }, lease.record.changes)) return isAlone;
      if (rivals[0]) throw taken(context, rivals[0]);
      throw refusal(`Someone else changed ${table.name} just as it was to be raised. Run the command again.`);
    };
    if (!(await poll(isOurs, CONTEST_LIMIT_MS, signal))) {
      if (rivals[0]) throw taken(context, rivals[0]);
      throw refusal(
        `The tag that records the capacity of ${context.table.name} did not appear. Run the command again.`,
      );
    }
    this.won = true;
  }

  #findRecords(signal: AbortSignal): Promise<FoundRecords> {
    return retry(() => findRecords(this.context), { signal });
  }

  #rivalsIn({ records }: FoundRecords): RaiseRecord[] {
    return this.won ? [] : records.filter((record) => record.run !== this.lease.record.run && isLive(record));
  }

  async #snapshotAtRest(signal: AbortSignal): Promise<TableSnapshot> {
    const { context } = this;
    const { name, id, onDemand } = context.table;
    let table = context.table;
    let looks = 0;
    const isAtRest = async () => {
      if (++looks === 2) context.notify(`Waiting for an update of ${name} to finish before raising its capacity.`);
      table = await retry(() => describeAgain(context), { signal });
      return !table.capacities.some(isChanging);
    };
    if (!(await poll(isAtRest, UPDATE_LIMIT_MS, signal))) throw stillUpdating(table);
    if (table.id !== id || table.onDemand !== onDemand) {
      throw refusal(
        `${name} was re-created or switched to another capacity mode during this run. Run the command again.`,
      );
    }
    if (onDemand) return { table };
    const targets = this.#seesScaling ? await detectTargets(context, signal) : undefined;
    this.#seesScaling = targets !== undefined;
    return { table, targets };
  }
}
