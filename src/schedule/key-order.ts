import type { PendingRow } from './row.js';

/** The table starts small enough to stay in the processor's cache, and doubles when it is half full. */
const FIRST_SLOTS = 1 << 14;
/** A slot holds a key's hash and its leader's place in `#leaders`. Place 0 marks a free slot. */
const [HASH, PLACE, SLOT_WORDS] = [0, 1, 2];

/**
 * Keeps the rows of each key in a line behind their leader, so that two are never in flight together and an older one
 * is never sent after a newer one. It is a hash table with linear probing: a Map would need a string for each key, and
 * with the hashes in a typed array a look-up seldom touches another row.
 */
export class KeyOrder<Row extends PendingRow> {
  #slots = new Int32Array(FIRST_SLOTS * SLOT_WORDS);
  readonly #leaders: (Row | undefined)[] = [undefined];
  readonly #freePlaces: number[] = [];

  /** True if the row leads its key; otherwise it waits behind the leader. */
  add(row: Row): boolean {
    const slot = this.#slotOf(row);
    const leader = this.#leaderIn(slot);
    if (leader) {
      row.older = leader.newest;
      leader.newest.newer = row;
      leader.newest = row;
      return false;
    }
    const place = this.#freePlaces.pop() ?? this.#leaders.length;
    this.#leaders[place] = row;
    this.#slots[slot + HASH] = row.hash;
    this.#slots[slot + PLACE] = place;
    if (2 * place * SLOT_WORDS > this.#slots.length) this.#grow();
    return true;
  }

  /** The leader of this row's key, if the key has rows here. */
  leaderOf(row: Row): Row | undefined {
    return this.#leaderIn(this.#slotOf(row));
  }

  #leaderIn(slot: number): Row | undefined {
    return this.#leaders[this.#slots[slot + PLACE]!];
  }

  /** Where the slot of the row's key starts, or else the free slot where it belongs. */
  #slotOf(row: Row): number {
    const slots = this.#slots;
    const mask = slots.length - SLOT_WORDS;
    let slot = row.hash & mask;
    for (; slots[slot + PLACE] !== 0; slot = (slot + SLOT_WORDS) & mask) {
      if (slots[slot + HASH] !== row.hash) continue;
      const leader = this.#leaderIn(slot)!;
      if (leader === row || row.chunk.hasSameKey(row.at, leader.chunk, leader.at)) break;
    }
    return slot;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(2 * old.length);
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      const leader = this.#leaders[old[from + PLACE]!];
      if (!leader) continue;
      const slot = this.#slotOf(leader);
      this.#slots[slot + HASH] = leader.hash;
      this.#slots[slot + PLACE] = old[from + PLACE]!;
    }
  }

  /** Removes the rows from the leader through `last`, and returns the key's new leader, if any. */
  removeThrough(leader: Row, last: Row): Row | undefined {
    const slot = this.#slotOf(leader);
    const place = this.#slots[slot + PLACE]!;
    const nextLeader = last.newer;
    this.#leaders[place] = nextLeader;
    if (nextLeader) {
      nextLeader.older = undefined;
      nextLeader.newest = leader.newest;
    } else {
      this.#freePlaces.push(place);
      this.#free(slot);
    }
    return nextLeader;
  }

  /** A search stops at a free slot, so the later keys that have probed past this one move up into the gap. */
  #free(freed: number): void {
    const slots = this.#slots;
    const mask = slots.length - SLOT_WORDS;
    let gap = freed;
    for (let slot = (gap + SLOT_WORDS) & mask; slots[slot + PLACE] !== 0; slot = (slot + SLOT_WORDS) & mask) {
      const home = slots[slot + HASH]! & mask;
      if (((slot - home) & mask) < ((slot - gap) & mask)) continue;
      slots[gap + HASH] = slots[slot + HASH]!;
      slots[gap + PLACE] = slots[slot + PLACE]!;
      gap = slot;
    }
    slots[gap + PLACE] = 0;
  }

  /** Removes one row, so that those it would have superseded are sent after all. Returns the key's leader, if any. */
  removeOne(leader: Row, row: Row): Row | undefined {
    if (row === leader) return this.removeThrough(leader, row);
    row.older!.newer = row.newer;
    if (row.newer) row.newer.older = row.older;
    else leader.newest = row.older!;
    return leader;
  }
}
