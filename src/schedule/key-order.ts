import { sameDigest } from '../item/digest.js';
import { KEY } from '../item/row-index.js';
import type { Row } from './row.js';

const SLOTS = 1 << 16;

const slotOf = (row: Row) => row.chunk.index[row.at + KEY]! & (SLOTS - 1);

/**
 * Keeps the rows of each key in a line behind their leader, so that two are never in flight together and an older one
 * is never sent after a newer one. A hash table linked through the rows: a Map would need a string for each key.
 */
export class KeyOrder<R extends Row> {
  readonly #slots = new Array<R | undefined>(SLOTS).fill(undefined);

  /** True if the row leads its key; otherwise it waits behind the leader. */
  add(row: R): boolean {
    const slot = slotOf(row);
    for (let leader = this.#slots[slot]; leader; leader = leader.nextInSlot) {
      if (!sameDigest(leader.chunk.index, leader.at + KEY, row.chunk.index, row.at + KEY)) continue;
      row.older = leader.newest;
      leader.newest.newer = row;
      leader.newest = row;
      return false;
    }
    row.nextInSlot = this.#slots[slot];
    this.#slots[slot] = row;
    return true;
  }

  /** Removes the rows from the leader through `last`, and returns the key's new leader, if any. */
  removeThrough(leader: R, last: R): R | undefined {
    const heir = last.newer;
    if (heir) {
      heir.older = undefined;
      heir.newest = leader.newest;
      heir.nextInSlot = leader.nextInSlot;
    }
    const slot = slotOf(leader);
    let before = this.#slots[slot]!;
    if (before === leader) this.#slots[slot] = heir ?? leader.nextInSlot;
    else {
      while (before.nextInSlot !== leader) before = before.nextInSlot!;
      before.nextInSlot = heir ?? leader.nextInSlot;
    }
    return heir;
  }

  /** Removes one row, so that those it would have superseded are sent after all. Returns the key's leader, if any. */
  removeOne(leader: R, row: R): R | undefined {
    if (row === leader) return this.removeThrough(leader, row);
    row.older!.newer = row.newer;
    if (row.newer) row.newer.older = row.older;
    else leader.newest = row.older!;
    return leader;
  }
}
