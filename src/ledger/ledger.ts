import type { Chunk } from '../encode/chunk.js';
import type { Reject } from '../encode/chunk-notes.js';
import type { RejectCode } from '../encode/item/row-error.js';
import { DdbloadError } from '../errors.js';
import { type Cursor, cursorAfter, recordCount } from '../input/chunker.js';
import type { RowCounts } from '../summary.js';
import { count } from '../util/text.js';
import { isExceeded, type Limit } from './limit.js';
import type { RejectsFile } from './rejects.js';

/** The place in the input before which every row is settled, and the counts of those rows. */
export interface LowWaterMark {
  /** The input's own, and absent at its start. */
  cursor?: Cursor;
  rows: number;
  rejected: number;
}

/** Why a row is rejected. */
export type Fault = Pick<Reject, 'code' | 'reason'>;

/** Why a row is not sent. */
export type UnsentReason = 'skipped' | 'superseded' | Fault;

interface LedgerOptions {
  rejects?: RejectsFile;
  maxErrors?: Limit;
  /** Where an earlier run had got to. */
  from?: LowWaterMark;
  /** An earlier pass has listed the rows that cannot be encoded. */
  isRereading?: boolean;
}

interface Entry {
  chunk: Chunk;
  /** Not yet written to the rejects file. One that is only listed does not count as rejected. */
  faults: (Reject & { isRejected: boolean })[];
  /** Its written rows that must be written once more. The mark does not pass a pinned chunk. */
  pins: number;
  /** Its memory has been handed back, so its rows and source bytes can no longer be read. */
  isReleased: boolean;
  // How much of the chunk is behind the mark.
  records: number;
  rows: number;
  skipped: number;
}

/** About what a chunk still takes once its memory is handed back: its objects, and a few words for each record. */
const releasedWeightOf = (chunk: Chunk): number => 2000 + chunk.raw.records.byteLength + chunk.rows;

/** Accounts for every row, and moves the low-water mark. Rejects are written as the mark passes them, so in order and once. */
export class Ledger {
  /** What the chunks in the window weigh. */
  heldBytes = 0;
  /** Of the whole input; unknown for a stream. */
  shareRead: number | undefined;
  /** The rejected rows that were valid, and that DynamoDB refused. */
  refusedRows = 0;
  /** By attribute: the rows that lacked a part of its template. */
  readonly templatesLeftOut = new Map<string, number>();
  readonly #entries = new Map<Chunk, Entry>();
  #read: number;
  #written = 0;
  #superseded = 0;
  #skipped: number;
  #rejected: number;
  readonly #mark: LowWaterMark;

  constructor(private readonly options: LedgerOptions = {}) {
    const { from = { rows: 0, rejected: 0 } } = options;
    this.#mark = structuredClone(from);
    this.#read = from.rows;
    this.#rejected = from.rejected;
    this.#skipped = from.rows - from.rejected;
  }

  get counts(): RowCounts {
    return {
      read: this.#read,
      written: this.#written,
      superseded: this.#superseded,
      skipped: this.#skipped,
      rejected: this.#rejected,
      unsent: this.#read - this.#written - this.#superseded - this.#skipped - this.#rejected,
    };
  }

  admit(chunk: Chunk): void {
    const { rejects, skipped } = chunk.notes;
    skipped.sort((a, b) => a - b);
    this.#entries.set(chunk, {
      chunk,
      faults: (this.options.isRereading ? [] : rejects).map((reject) => ({ ...reject, isRejected: true })),
      pins: 0,
      isReleased: false,
      records: 0,
      rows: 0,
      skipped: 0,
    });
    this.heldBytes += chunk.weight;
    this.shareRead = chunk.raw.shareRead;
    this.#read += chunk.rows + rejects.length + skipped.length;
    this.#rejected += rejects.length;
    this.#skipped += skipped.length;
    for (const [name, rows] of chunk.notes.templatesLeftOut ?? []) {
      this.templatesLeftOut.set(name, (this.templatesLeftOut.get(name) ?? 0) + rows);
    }
  }

  /** A row that is settled as `unsent` is done with in this pass, and its outcome is for another stage to learn. */
  settle(chunk: Chunk, at: number, outcome: Exclude<keyof RowCounts, 'read'>): void {
    chunk.settled[at / chunk.stride] = 1;
    chunk.unsettled--;
    if (outcome === 'written') this.#written++;
    else if (outcome === 'skipped') this.#skipped++;
    else if (outcome === 'superseded') this.#superseded++;
    else if (outcome === 'rejected') this.#rejected++;
  }

  reject(chunk: Chunk, at: number, code: RejectCode, reason: string): void {
    this.#entries.get(chunk)!.faults.push({ record: chunk.recordOf(at), code, reason, isRejected: true });
    if (code === 'service') this.refusedRows++;
    this.settle(chunk, at, 'rejected');
  }

  settleUnsent(chunk: Chunk, at: number, why: UnsentReason): void {
    if (typeof why === 'string') this.settle(chunk, at, why);
    else this.reject(chunk, at, why.code, why.reason);
  }

  /** Lists a row in the rejects file without counting it as rejected. */
  note(chunk: Chunk, at: number, code: RejectCode, reason: string): void {
    this.#entries.get(chunk)!.faults.push({ record: chunk.recordOf(at), code, reason, isRejected: false });
  }

  /** Keeps the mark from passing any more of this chunk until `unpin`. Call it before the row in question is settled. */
  pin(chunk: Chunk): void {
    this.#entries.get(chunk)!.pins++;
  }

  unpin(chunk: Chunk): void {
    this.#entries.get(chunk)!.pins--;
  }

  /** Frees the finished chunks, and moves the mark past those at the front of the window. Throws once there are too many rejects. */
  retire(): void {
    if (isExceeded(this.options.maxErrors, this.#rejected, this.#read, this.shareRead)) this.#tooManyErrors();
    let isAtFront = true;
    for (const entry of this.#entries.values()) {
      const { chunk } = entry;
      isAtFront &&= chunk.unsettled === 0 && entry.pins === 0;
      if (isAtFront) {
        this.#advance(entry, recordCount(chunk.raw));
        this.#release(entry);
        this.#entries.delete(chunk);
        this.heldBytes -= releasedWeightOf(chunk);
      } else if (chunk.unsettled === 0 && entry.faults.length === 0) {
        // A slow row must not stall the window. Only a reject still to be written needs the source bytes.
        this.#release(entry);
      }
    }
  }

  #release(entry: Entry): void {
    if (entry.isReleased) return;
    entry.isReleased = true;
    this.heldBytes -= entry.chunk.weight - releasedWeightOf(entry.chunk);
    entry.chunk.release();
  }

  /** Once all is read, a limit given as a share is exact. */
  finish(): void {
    this.shareRead = 1;
    this.retire();
  }

  #tooManyErrors(): never {
    throw new DdbloadError(
      'limit',
      `Stopped after ${count(this.#rejected)} rejected rows. Fix the cause, or raise --max-errors.`,
    );
  }

  /** Moves the mark to the first record with a row that is not settled, and returns what lies behind it. */
  mark(): LowWaterMark {
    for (const entry of this.#entries.values()) {
      const { chunk } = entry;
      if (entry.pins > 0) break;
      const row = chunk.settled.indexOf(0, entry.rows);
      this.#advance(entry, row < 0 ? recordCount(chunk.raw) : chunk.recordOf(row * chunk.stride));
      if (row >= 0) break;
    }
    return structuredClone(this.#mark);
  }

  #advance(entry: Entry, records: number): void {
    const { chunk } = entry;
    const mark = this.#mark;
    if (records === entry.records) return;
    // First, since it can fail: the mark must never pass a reject that is not on disk.
    const rejected = this.#writeFaults(entry, records);
    const before = entry.rows + entry.skipped;
    if (records === recordCount(chunk.raw)) entry.rows = chunk.rows;
    while (entry.rows < chunk.rows && chunk.recordOf(entry.rows * chunk.stride) < records) entry.rows++;
    while (chunk.notes.skipped[entry.skipped]! < records) entry.skipped++;
    const unencoded = chunk.notes.rejects.filter(({ record }) => record >= entry.records && record < records).length;
    mark.rows += entry.rows + entry.skipped - before + unencoded;
    mark.rejected += rejected;
    mark.cursor = cursorAfter(chunk.raw, records);
    entry.records = records;
  }

  /** Returns how many of them count as rejected. */
  #writeFaults(entry: Entry, beforeRecord: number): number {
    const due = entry.faults.filter(({ record }) => record < beforeRecord).sort((a, b) => a.record - b.record);
    if (due.length === 0) return 0;
    this.options.rejects?.write(entry.chunk.raw, due);
    entry.faults = entry.faults.filter(({ record }) => record >= beforeRecord);
    return due.filter(({ isRejected }) => isRejected).length;
  }

  /** When a run stops early: writes the rejects beyond the mark too. A resumed run cuts them off and finds them again. */
  flush(): void {
    for (const entry of this.#entries.values()) this.#writeFaults(entry, Number.POSITIVE_INFINITY);
  }
}
