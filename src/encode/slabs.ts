const SMALLEST = 1 << 12;

export const slabSize = (bytes: number): number => Math.max(SMALLEST, 2 ** Math.ceil(Math.log2(bytes)));

/**
 * Shared memory, used again and again. It would be freed only once every thread that has seen it had collected its
 * garbage, so fresh slabs would pile up.
 */
export class Slabs {
  readonly #free = new Map<number, SharedArrayBuffer[]>();

  take(bytes: number): SharedArrayBuffer {
    const size = slabSize(bytes);
    return this.#free.get(size)?.pop() ?? this.#free.get(size * 2)?.pop() ?? new SharedArrayBuffer(size);
  }

  release(slab: SharedArrayBuffer): void {
    const free = this.#free.get(slab.byteLength);
    if (free) free.push(slab);
    else this.#free.set(slab.byteLength, [slab]);
  }
}
