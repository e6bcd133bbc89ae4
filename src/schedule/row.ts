import { KEY } from '../item/row-index.js';
import type { Lane } from './lanes.js';

/** All that the scheduler knows of a chunk; see row-index.ts. */
export interface Indexed {
  index: Int32Array;
}

/** A row in the window. Of the rows of one key only the oldest, their leader, is ever in a queue or a batch. */
export class Row<Chunk extends Indexed = Indexed> {
  /** The neighbouring rows of the same key. */
  older: this | undefined = undefined;
  newer: this | undefined = undefined;
  // The rest is kept up only on a leader.
  newest: this = this;
  /** The row of its key that is being sent in its turn. */
  sending: this = this;
  nextInSlot: this | undefined = undefined;
  nextInQueue: this | undefined = undefined;
  lane: Lane<this> | undefined = undefined;
  attempts = 0;
  /** A word of its key's digest. */
  readonly hash: number = 0;

  constructor(
    readonly chunk: Chunk,
    /** Where its words start in the chunk's index. */
    readonly at: number,
  ) {
    this.hash = chunk.index[at + KEY]! >> 1;
  }
}

/** First in, first out, linked through the rows themselves. */
export class Queue<R extends Row> {
  first: R | undefined;
  #last: R | undefined;
  length = 0;

  push(row: R): void {
    row.nextInQueue = undefined;
    if (this.length++ === 0) this.first = row;
    else this.#last!.nextInQueue = row;
    this.#last = row;
  }

  /** For a row that has had a turn already: it is older than those waiting, and holds the checkpoint back. */
  pushFront(row: R): void {
    row.nextInQueue = this.first;
    if (this.length++ === 0) this.#last = row;
    this.first = row;
  }

  shift(): R | undefined {
    const row = this.first;
    if (!row) return undefined;
    this.first = row.nextInQueue;
    row.nextInQueue = undefined;
    if (--this.length === 0) this.#last = undefined;
    return row;
  }
}
