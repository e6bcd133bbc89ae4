import { Raise } from '../../capacity/raise.js';
import { utcTime } from '../../capacity/wording.js';
import { DdbloadError } from '../../errors.js';
import type { Run } from '../../pipeline/run.js';
import { Target } from '../../pipeline/target.js';
import type { Table } from '../../table/table.js';
import { quoted } from '../../util/text.js';

/** The WCU to ask for, by budget. With 0, a budget is left as it is. */
function targetsFor(table: Table, wcu: number, byIndex = new Map<string, number>()): number[] {
  const unknown = [...byIndex.keys()].find((name) => !table.capacities.some(({ index }) => index === name));
  if (unknown !== undefined)
    throw new DdbloadError('usage', `--index names ${quoted(unknown)}, which is not a global index of ${table.name}.`);
  return table.capacities.map(({ index = '' }) => byIndex.get(index) ?? wcu);
}

export async function stages(run: Run): Promise<undefined> {
  const { wcu = 0, index, boostReads, for: holdMs, acceptRestoreWait: acceptWait } = run.settings;
  const context = await (await Target.open(run)).capacityContext();
  const { table, restoreCommand } = context;
  const targets = { writes: targetsFor(table, wcu, index), reads: boostReads };

  const raise = new Raise(context, { acceptWait, holdMs });
  try {
    await raise.to(targets, run.signal);
    run.track(() => ({ hasChangedSomething: true }));
    await raise.landed(run.signal);
    run.signal.throwIfAborted();
  } catch (error) {
    const capacity = await raise.restore(run.signal);
    run.track(() => ({ capacity }));
    throw error;
  }
  if (table.onDemand && !raise.hasRequested) return;
  if (!raise.isOnRecord) {
    run.notify(`${table.name} already has at least that capacity, so there is nothing to raise or restore.`);
    return;
  }
  const { restoresItselfAt } = raise;
  const ending = restoresItselfAt
    ? `AWS puts the capacity back at ${utcTime(restoresItselfAt)}.`
    : 'The capacity stays raised until you restore it.';
  run.notify(`${ending} When the job is done, run: ${restoreCommand}`, restoresItselfAt ? undefined : 'capacity');
}
