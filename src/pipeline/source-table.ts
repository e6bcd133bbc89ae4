// A table that a run reads whole: the source of a copy, or the table of an export.
import { isTableGone } from '../capacity/calls.js';
import { DdbloadError } from '../errors.js';
import type { ScannableTable } from '../input/sources/table.js';
import { noRows } from '../summary.js';
import { PAGES_AT_ONCE, type SegmentPage } from '../table/scan.js';
import { tableOptionsFor } from '../table/service-errors.js';
import type { Table } from '../table/table.js';
import { orAbort } from '../util/abortable.js';
import type { WorkerPool } from './pool.js';
import { withProgress } from './progress.js';
import { Reader } from './reader.js';
import type { Run } from './run.js';
import type { Target } from './target.js';

/** A segment is a range of partitions. The more of them take turns, the more of the target's partitions share the load. */
const MOST_SEGMENTS = 256;
const SEGMENT_BYTES = 8 << 20;

export class SourceTable implements ScannableTable {
  #isAnnounced = false;

  private constructor(
    private readonly run: Run,
    readonly target: Target,
    readonly table: Table,
    readonly reader: Reader,
  ) {}

  static async open(run: Run, target: Target, pool: WorkerPool): Promise<SourceTable> {
    const table = await orAbort(target.describeWhenUsable(), run.signal).catch((error) => {
      if (!isTableGone(error)) throw error;
      const options = target.isSource
        ? 'its name, --source-region and --source-profile'
        : tableOptionsFor(target.place);
      const problem = `There is no table ${target.reference} in ${target.place} to read`;
      throw new DdbloadError('table', `${problem}. Check ${options}.`, { cause: error });
    });
    const reader = await Reader.open({ run, target, table, pool, client: target.tableClient(pool, table) });
    return new SourceTable(run, target, table, reader);
  }

  get identity(): string {
    return `${this.table.arn} ${this.table.id}`;
  }

  /** Even an empty segment costs a read unit, so a small budget gets few. */
  get segments(): number {
    const bySize = Math.max(PAGES_AT_ONCE, Math.ceil(this.table.sizeBytes / SEGMENT_BYTES));
    return Math.min(MOST_SEGMENTS, bySize, Math.ceil(this.reader.rate));
  }

  pages(options: Parameters<ScannableTable['pages']>[0]): AsyncIterable<SegmentPage> {
    if (!this.#isAnnounced) {
      this.reader.announce('Scan');
      this.run.notify(
        'A Scan is not a snapshot: an item that changes meanwhile may be read as it was or as it becomes.',
      );
    }
    this.#isAnnounced = true;
    return this.reader.pages({ ...options, isPlain: true, signal: AbortSignal.any([options.signal, this.run.signal]) });
  }

  /** Hands every item to `use`, as pages of lines `{"Item":{...}}`, and reports the progress. */
  readAll(use: (pages: AsyncIterable<Uint8Array>) => Promise<void>, scanned = { counts: noRows() }): Promise<void> {
    const { run, table, reader } = this;
    const pages = this.pages({ segments: this.segments, signal: run.signal });
    async function* counted() {
      for await (const { items, inScope } of pages) {
        const read = scanned.counts.read + inScope.length;
        scanned.counts = { ...scanned.counts, read, written: read };
        if (items.length > 0) yield items;
      }
    }
    const progress = {
      get counts() {
        return scanned.counts;
      },
      get shareRead() {
        return scanned.counts.read < table.itemCount ? scanned.counts.read / table.itemCount : undefined;
      },
    };
    return withProgress(run, 'scanning', progress, reader.meter, () => use(counted()));
  }
}
