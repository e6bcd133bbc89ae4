// `--warm`: raises the warm throughput of an on-demand table. That is charged and cannot be lowered, so it has no record
// and no restore, and nothing but that option leads here.
import { DdbloadError } from '../errors.js';
import { capacityName, type Table } from '../table/table.js';
import { poll, retry } from '../util/retry.js';
import { count, dollars } from '../util/text.js';
import { describeAgain, explainQuota, isOvertaken, stillUpdating, UPDATE_LIMIT_MS, updateTable } from './calls.js';
import type { CapacityContext } from './context.js';
import { capacityDollars } from './estimate/costs.js';
import type { Prices } from './prices.js';
import { listMoves } from './wording.js';

/** `targets` has the WCU for each of the table's capacities. Those that are warm enough are left out. */
function warmMoves({ capacities }: Table, targets: number[]) {
  return capacities
    .map(({ index, warmWrites }, budget) => ({ index, from: warmWrites, to: Math.ceil(targets[budget] ?? 0) }))
    .filter(({ from, to }) => to > from);
}

/** What a user must know before the raise. Undefined if the table is warm enough. */
export function warmNotice(table: Table, targets: number[], prices: Prices): string | undefined {
  const moves = warmMoves(table, targets);
  if (moves.length === 0) return undefined;
  const cost = dollars(capacityDollars(table, { warm: targets }, 0, prices));
  return `--warm raises the warm throughput of the ${listMoves(moves)}. That is charged, about ${cost} once, and cannot be lowered again.`;
}

/** Refuses a raise that would be paid for and could not be used. `lifted` has the targets of a --boost. */
export function checkWarm(table: Table, targets: number[], lifted: number[] = []): void {
  if (!table.onDemand) {
    throw new DdbloadError('usage', `--warm is for on-demand tables, and ${table.name} is provisioned. Use --boost.`);
  }
  const capped = table.capacities.find(
    ({ maxWrites, warmWrites }, budget) =>
      maxWrites && targets[budget]! > Math.max(warmWrites, maxWrites, lifted[budget] ?? 0),
  );
  if (!capped) return;
  const wanted = targets[0];
  const name = capped.index ? `the ${capacityName(capped)}` : table.name;
  const problem = `--warm ${wanted} would be charged, but ${name} has an on-demand maximum of ${count(capped.maxWrites!)} WCU`;
  throw new DdbloadError('capacity', `${problem}. Add --boost ${wanted} to lift that for the run, or ask for less.`);
}

/** Resolves once the service has accepted the raise, which then takes minutes to land. False if none was needed. */
export async function warmUp(context: CapacityContext, targets: number[], signal: AbortSignal): Promise<boolean> {
  const { table, prices, notify } = context;
  const notice = warmNotice(table, targets, prices);
  if (!notice) {
    notify(`${table.name} already has the warm throughput that --warm asks for.`);
    return false;
  }
  notify(notice, 'capacity');

  let waits = 0;
  async function request(): Promise<boolean> {
    // The service refuses a value below the present one, which traffic or another shard may have raised.
    const now = await describeAgain(context);
    const warmNow = (index?: string) => now.capacities.find((each) => each.index === index)?.warmWrites ?? Infinity;
    const updates = warmMoves(table, targets)
      .filter(({ index, to }) => to > warmNow(index))
      .map(({ index, to }) => ({ IndexName: index, WarmThroughput: { WriteUnitsPerSecond: to } }));
    signal.throwIfAborted();
    try {
      if (updates.length > 0) await updateTable(context, updates);
      return true;
    } catch (error) {
      if (!isOvertaken(error)) throw explainQuota(error);
      if (++waits === 2) notify(`Waiting for an update of ${table.name} to finish before raising its warm throughput.`);
      return false;
    }
  }
  if (!(await poll(() => retry(request, { signal }), UPDATE_LIMIT_MS, signal))) throw stillUpdating(table);
  notify('The load starts now, and speeds up when the warm throughput is there, which can take some minutes.');
  return true;
}
