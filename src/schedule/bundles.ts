import type { KeyOrder } from './key-order.js';
import { hashAt, Row } from './row.js';

/** Each row of a bundle has a place in a ring; places count up without end. */
const PLACES = 1 << 16;
const SLOTS = 1 << 16;

/**
 * Most rows go out once, beside their neighbours, and share a key with no other. A full batch of those is held as one
 * Row, a bundle, which is dissolved into its rows as soon as anything else befalls one of them.
 * Their keys are in hash chains, newest first, that end at the oldest bundle; so no key needs removing.
 */
export class Bundles<R extends Row> {
  readonly #newestBySlot = new Int32Array(SLOTS);
  readonly #hashes = new Int32Array(PLACES);
  readonly #earlier = new Int32Array(PLACES);
  readonly #whole: (R | undefined)[];
  /** A bundle takes 2 ** bits places. */
  readonly #bits: number;
  #oldest = PLACES;
  #next = PLACES;

  constructor(
    rows: number,
    private readonly keys: KeyOrder<R>,
  ) {
    this.#bits = Math.ceil(Math.log2(rows));
    this.#whole = new Array(PLACES >> this.#bits).fill(undefined);
  }

  /** False if one of its keys may be in the window already, or there is no room. */
  add(bundle: R): boolean {
    if (((this.#next - this.#oldest) | 0) >= PLACES) return false;
    const { index, stride } = bundle.chunk;
    bundle.place = this.#next;
    this.#next = (this.#next + (1 << this.#bits)) | 0;
    this.#whole[this.#ringOf(bundle.place)] = bundle;
    for (let at = bundle.at, place = bundle.place; at <= bundle.lastAt; at += stride, place++) {
      const hash = hashAt(index, at);
      if (this.#holder(hash) !== undefined || this.keys.mayHold(hash)) {
        this.remove(bundle);
        return false;
      }
      this.#hashes[place & (PLACES - 1)] = hash;
      this.#earlier[place & (PLACES - 1)] = this.#newestBySlot[hash & (SLOTS - 1)]!;
      this.#newestBySlot[hash & (SLOTS - 1)] = place;
    }
    return true;
  }

  #ringOf(place: number): number {
    return (place & (PLACES - 1)) >> this.#bits;
  }

  /** The bundle with a key of this hash. There is at most one, since `add` refuses a second. */
  #holder(hash: number): R | undefined {
    let place = this.#newestBySlot[hash & (SLOTS - 1)]!;
    // Each step must go further back, since a slot left alone until the count wraps holds a place that looks new.
    for (let newer = this.#next; (place - this.#oldest) >>> 0 < (newer - this.#oldest) >>> 0; ) {
      if (this.#hashes[place & (PLACES - 1)] === hash) return this.#whole[this.#ringOf(place)];
      newer = place;
      place = this.#earlier[place & (PLACES - 1)]!;
    }
    return undefined;
  }

  /** Comes before a single row is added to the key order, which must then know the older row of its key. */
  dissolveRivalOf({ hash }: R): void {
    const bundle = this.#holder(hash);
    if (bundle) this.dissolve(bundle);
  }

  /** Its rows, each the leader of its key. The bundle stays in its queue or batch, and stands for them there. */
  dissolve(bundle: R): R[] {
    if (bundle.parts) return bundle.parts;
    const { chunk, at, count } = bundle;
    this.remove(bundle);
    bundle.parts = Array.from({ length: count }, (_, i) => new Row(chunk, at + i * chunk.stride) as R);
    for (const row of bundle.parts) this.keys.add(row);
    return bundle.parts;
  }

  remove({ place }: R): void {
    this.#whole[this.#ringOf(place)] = undefined;
    while (this.#oldest !== this.#next && this.#whole[this.#ringOf(this.#oldest)] === undefined)
      this.#oldest = (this.#oldest + (1 << this.#bits)) | 0;
  }
}
