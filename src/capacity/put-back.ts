// Undoes what records describe, in the reverse order of the raise, and says what came of it.

import type { CapacityMove, RestoreOutcome } from '../summary.js';
import { count } from '../util/text.js';
import type { CapacityContext } from './context.js';
import { Lowering, type LoweringOptions, type PendingDecrease } from './lowering.js';
import { changesOf, originalOf, type RaiseRecord } from './record.js';
import { lowerMinimums, restoreScaling, type ScalingOutcome } from './restore-scaling.js';
import { type Excess, hourlyCost, listMoves, moveOf, raisedText, settingName, unitOf, utcTime } from './wording.js';

/** Where the table could not be read at rest, the last raise is taken to be in force. */
function excessOf(records: RaiseRecord[], { setting, from }: PendingDecrease): Excess {
  const units = from ?? changesOf(records, setting)[0]!.raised.at(-1) ?? setting.units;
  return { ...setting, units, original: originalOf(records, { ...setting, units }) };
}

function whatRemains(
  context: CapacityContext,
  records: RaiseRecord[],
  stuck: PendingDecrease[],
  { stillHeld, lowersAt }: ScalingOutcome,
) {
  const excesses = stuck.map((decrease) => excessOf(records, decrease));
  const dollarsPerHour = hourlyCost(excesses, context.prices);
  const { name } = context.table;
  const sentences: string[] = [];
  if (stuck.length > 0) {
    const causes = [...new Set(stuck.map(({ failure }) => failure))].join('; ');
    sentences.push(`${name} is still ${raisedText(excesses, context.prices)}: ${causes}.`);
  }
  if (lowersAt) sentences.push(`Auto scaling is scheduled to lower it by ${utcTime(lowersAt)}.`);
  if (stillHeld) sentences.push(`Auto scaling of ${name} still has the raised minimum or maximum. ${stillHeld}`);
  const wait = stuck.some(({ outOfDecreases }) => outOfDecreases) ? ' --wait' : '';
  return { message: `${sentences.join(' ')} Run: ${context.restoreCommand}${wait}`, dollarsPerHour };
}

/** Says where each setting has ended up, and returns those that were lowered. */
function announce({ notify }: CapacityContext, records: RaiseRecord[], decreases: PendingDecrease[]): CapacityMove[] {
  const restored: CapacityMove[] = [];
  for (const { setting, from, keptForOthers, done } of decreases) {
    const { kind, units } = setting;
    if (!done || units === 0) continue;
    const [name, value] = [settingName(setting), `${count(units)} ${unitOf(kind)}`];
    const isOriginal = changesOf(records, setting).some(({ original }) => original === units);
    if (!isOriginal && !keptForOthers) {
      notify(`Someone else, or auto scaling, set the ${name} to ${value} during the run, so that is kept.`, 'capacity');
      continue;
    }
    if (!isOriginal) {
      const problem = `Other traffic now needs more than the original capacity, so the ${name} stays at ${value}`;
      notify(`${problem}. Auto scaling takes over from there.`, 'capacity');
    }
    if (from) restored.push(moveOf(setting, from, units));
  }
  if (restored.length > 0) notify(`Restored the ${listMoves(restored)}.`);
  return restored;
}

/** Never throws, and leaves the records where they are. They are no longer needed once it `isFinished`. */
export async function putBack(
  context: CapacityContext,
  records: RaiseRecord[],
  options: LoweringOptions,
): Promise<{ outcome: RestoreOutcome; isFinished: boolean }> {
  await lowerMinimums(context, records);
  const lowering = new Lowering(context, records, options);
  await lowering.run();
  const stuck = lowering.decreases.filter(({ failure }) => failure);
  const scaling = await restoreScaling(
    context,
    records,
    stuck.map(({ setting }) => setting),
  );

  const restored = announce(context, records, lowering.decreases);
  if (stuck.length > 0 || scaling.stillHeld) {
    return { outcome: { restored, stillRaised: whatRemains(context, records, stuck, scaling) }, isFinished: false };
  }
  if (scaling.leftOver) {
    const problem = `The scheduled restore of ${context.table.name} is no longer needed but could not be removed.`;
    context.notify(`${problem} ${scaling.leftOver} Then run: ${context.restoreCommand}`, 'capacity');
  }
  return { outcome: { restored }, isFinished: !scaling.leftOver };
}
