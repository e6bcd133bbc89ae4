// How changes of capacity appear in messages.

import type { CapacityMove } from '../summary.js';
import { capacityName } from '../table/table.js';
import { sum } from '../util/numbers.js';
import { count, dollars } from '../util/text.js';
import type { Prices } from './prices.js';
import { type CapacitySetting, isOfReads, isProvisioned, type SettingKind } from './setting.js';

/** A setting that is, or will be, above its original. */
export interface Excess extends Pick<CapacitySetting, 'index' | 'kind' | 'units'> {
  original: number;
}

export function hourlyCost(excesses: Excess[], prices: Prices): number {
  const priceOf: Record<SettingKind, number> = { wcu: prices.wcuHour, rcu: prices.rcuHour, maxWrites: 0, maxReads: 0 };
  return sum(excesses.map(({ kind, units, original }) => (units - original) * priceOf[kind]));
}

export const unitOf = (kind: SettingKind = 'wcu'): string => (isOfReads({ kind }) ? 'RCU' : 'WCU');

export function settingName({ index, kind = 'wcu' }: { index?: string; kind?: SettingKind }): string {
  return capacityName({ index }) + (isProvisioned({ kind }) ? '' : "'s on-demand maximum");
}

/** Such as `raised (table at 900 WCU instead of 5), which costs $0.58 an hour extra`. */
export function raisedText(excesses: Excess[], prices: Prices): string {
  const settings = excesses.map(
    (each) => `${settingName(each)} at ${count(each.units)} ${unitOf(each.kind)} instead of ${count(each.original)}`,
  );
  return `raised (${settings.join(', ')}), which costs ${dollars(hourlyCost(excesses, prices))} an hour extra`;
}

/** A change as the summary has it. */
export const moveOf = (
  { index, kind }: Pick<CapacitySetting, 'index' | 'kind'>,
  from: number,
  to: number,
): CapacityMove => ({
  index,
  ...(kind !== 'wcu' && { kind }),
  from,
  to,
});

export const listMoves = (moves: CapacityMove[]): string =>
  moves
    .map((move) => `${settingName(move)} from ${count(move.from)} to ${count(move.to)} ${unitOf(move.kind)}`)
    .join(', ');

/** Rounded up to the minute, so that the moment has passed when the clock shows it. */
export const utcTime = (epochMs: number): string =>
  `${new Date(Math.ceil(epochMs / 60_000) * 60_000).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
