import type { EncodePlan } from '../encode/plan.js';
import { Slabs } from '../encode/slabs.js';
import type { RawChunk } from '../input/input.js';
import { readAhead } from '../input/read-ahead.js';
import { copyShared } from '../item/bytes.js';
import { strideOf } from '../item/row-index.js';
import { Chunk } from './chunk.js';
import type { WorkerPool } from './pool.js';

/** Enough that a worker never waits for the main thread. */
const CHUNKS_PER_WORKER = 2;

/** The main thread's end of encoding. */
export class Encoding {
  readonly #slabs = new Slabs();
  readonly #planIds = new Map<EncodePlan, number>();
  /** Encoded bytes for each source byte in the last chunk. */
  #expansion = 3;

  constructor(private readonly pool: WorkerPool) {}

  async one(raw: RawChunk, plan: EncodePlan): Promise<Chunk> {
    const slabs = this.#slabs;
    if (!this.#planIds.has(plan)) this.#planIds.set(plan, this.#planIds.size);
    const sourceSlab = slabs.take(raw.bytes.length);
    const bytes = Buffer.from(sourceSlab, 0, raw.bytes.length);
    copyShared(raw.bytes, bytes, 0);
    const offered = slabs.take(bytes.length * this.#expansion * 1.05);
    const records = raw.records.slice();
    const task = {
      planId: this.#planIds.get(plan)!,
      plan,
      layout: raw.layout,
      bytes,
      records,
      firstRecord: raw.from.record,
      slab: offered,
    };
    const { largerSlab, usedBytes, ...outcome } = await this.pool.runSurely('encode', task, 'usage');
    if (largerSlab) slabs.release(offered);
    this.#expansion = Math.min(usedBytes / bytes.length, 32);
    const slab = largerSlab ?? offered;
    return new Chunk(
      { slab, rows: outcome.rows, stride: strideOf(plan.schema) },
      { ...raw, bytes, records },
      outcome,
      usedBytes,
      () => {
        slabs.release(sourceSlab);
        slabs.release(slab);
      },
    );
  }

  /** In input order. */
  async *all(raws: AsyncIterable<RawChunk>, plan: EncodePlan): AsyncIterable<Chunk> {
    const rowsBySource: number[] = [];
    for await (const chunk of readAhead(raws, this.pool.size * CHUNKS_PER_WORKER, (raw) => this.one(raw, plan))) {
      chunk.firstOrdinal = rowsBySource[chunk.raw.source] ?? 0;
      rowsBySource[chunk.raw.source] = chunk.firstOrdinal + chunk.rows;
      yield chunk;
    }
  }
}
