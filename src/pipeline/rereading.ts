// What one pass learns of a row is found again in the next by the row's place, so every pass must see the same rows.
// A file gives that by itself. A transform or a Scan may not, so their rows are kept on disk and made only once.
import { deserialize, serialize } from 'node:v8';
import { Chunk } from '../encode/chunk.js';
import type { EncodePlan } from '../encode/plan.js';
import type { RowSet } from '../ledger/row-set.js';
import { BufferPool } from '../util/buffer-pool.js';
import { ScratchFile } from '../util/files/scratch-file.js';
import type { Job } from './job.js';

/** A chunk on disk is its description, and then its encoded rows. */
interface StoredChunk {
  position: number;
  descriptionBytes: number;
  encodedBytes: number;
}

/** Encoded chunks in a temporary file. */
class Recording {
  readonly #chunks: StoredChunk[] = [];
  readonly #buffers = new BufferPool((bytes) => new SharedArrayBuffer(bytes));

  constructor(private readonly file: ScratchFile) {}

  add({ raw: { cursorAt: _, ...raw }, notes, stride, firstOrdinal, memory, usedBytes }: Chunk): void {
    const description = serialize({ raw, notes, stride, firstOrdinal });
    this.#chunks.push({ position: this.file.size, descriptionBytes: description.length, encodedBytes: usedBytes });
    this.file.append(description);
    this.file.append(new Uint8Array(memory, 0, usedBytes));
  }

  async *play(): AsyncIterable<Chunk> {
    for (const { position, descriptionBytes, encodedBytes } of this.#chunks) {
      const description = Buffer.allocUnsafeSlow(descriptionBytes);
      const memory = this.#buffers.take(encodedBytes);
      await this.file.readInto(description, position);
      await this.file.readInto(new Uint8Array(memory, 0, encodedBytes), position + descriptionBytes);
      const { raw, notes, stride, firstOrdinal } = deserialize(description);
      // No later run can resume in a temporary file, so the cursor says nothing.
      const withCursor = { ...raw, cursorAt: () => ({}) };
      const release = () => this.#buffers.release(memory);
      const chunk = new Chunk({ memory, rows: notes.rows, stride }, withCursor, notes, encodedBytes, release);
      chunk.firstOrdinal = firstOrdinal;
      yield chunk;
    }
  }
}

/** The rows of a job's input, for several passes. The input must have been made rereadable. */
export class Rereading {
  #recording: Recording | undefined;

  /** `plan` is what every pass needs of the rows. */
  constructor(
    private readonly job: Job,
    private readonly plan: EncodePlan = job.plan,
  ) {}

  get isRecorded(): boolean {
    return this.plan.shaping.transform !== undefined || this.job.input.sources.some(({ isLive }) => isLive);
  }

  /** `extras` is what only this pass needs. It must be read to its end before the next. */
  async *first(extras: Partial<EncodePlan> = {}): AsyncIterable<Chunk> {
    const { run, input, encoding } = this.job;
    if (this.isRecorded) this.#recording = new Recording(await ScratchFile.open(run.scratch));
    for await (const chunk of encoding.all(input.chunks(), { ...this.plan, ...extras, isLastPass: this.isRecorded })) {
      this.#recording?.add(chunk);
      yield chunk;
    }
  }

  /**
   * The rows in `unwanted` may be left out and counted as skipped, which saves encoding them. Any `extras`
   * must have been among those of the first pass.
   */
  again(unwanted?: RowSet, extras: Partial<EncodePlan> = {}): AsyncIterable<Chunk> {
    const { input, encoding } = this.job;
    return this.#recording?.play() ?? encoding.all(input.chunks(), { ...this.plan, ...extras }, unwanted);
  }
}
