// Turns an operation into the run's counts, cost, rejects and status.
import { bulkPutDollars } from '../../../capacity/estimate/importers.js';
import { pricesFor } from '../../../capacity/prices.js';
import type { Chunk } from '../../../encode/chunk.js';
import { DdbloadError } from '../../../errors.js';
import type { SendingJob } from '../../../pipeline/job.js';
import { countThrough, encodeInput } from '../../../pipeline/passes.js';
import type { Rereading } from '../../../pipeline/rereading.js';
import type { Run } from '../../../pipeline/run.js';
import type { BulkPutFields, RowCounts, Summary } from '../../../summary.js';
import type { BulkOperation } from '../../../table/bulk-operations.js';
import { isBatchWrite } from '../../../table/requests/action.js';
import { sum } from '../../../util/numbers.js';
import { count, plural } from '../../../util/text.js';
import type { Accounts } from '../../shared/accounts.js';
import { actionOf } from '../../shared/action.js';
import { finishUndoFile } from '../../shared/compare/undo-recorder.js';
import type { Staged } from './record.js';
import { type OperationResults, readResults } from './results.js';
import type { Staging } from './staging.js';

export function priceOf(
  { run, table }: SendingJob,
  billedBytes: number,
  textBytes: number,
): Pick<BulkPutFields, 'dollars' | 'isPriceUnconfirmed'> {
  const { prices } = run.settings;
  return {
    dollars: bulkPutDollars(billedBytes, textBytes, pricesFor(table, prices)),
    isPriceUnconfirmed: prices?.bulkPutGb === undefined || undefined,
  };
}

/** The run's summary so far. */
export function outcomeOf(run: Run): Partial<Summary> {
  // A later run answers for its own raise of the read capacity.
  const { hasChangedSomething: _, capacity: __, resumable: ___, ...outcome } = run.result();
  return outcome;
}

/** The part of the summary that a run which reattaches cannot work out for itself. */
export function findingsOf(run: Run): Partial<Summary> {
  const { rows: _, rejects: __, ...findings } = outcomeOf(run);
  return findings;
}

export class Conclusion {
  #counts = { written: 0, skipped: 0, rejected: 0 };
  #outputFolder = '';

  constructor(
    private readonly job: SendingJob,
    private readonly accounts: Accounts,
    private readonly staged: Staged,
    private operation: BulkOperation,
  ) {
    job.run.track(() => {
      const { BulkOperationArn: arn, BulkOperationStatus: status } = this.operation;
      const price = priceOf(job, this.#billedBytes, staged.textBytes);
      const bulkPut = { items: staged.rows.unsent, arn, status, ...price };
      return { rows: this.#rows, bulkPut, dollars: price.dollars, hasChangedSomething: true };
    });
  }

  get #rows(): RowCounts {
    const { rows } = this.staged;
    const { written, skipped, rejected } = this.#counts;
    const unsent = rows.unsent - written - skipped - rejected;
    return { ...rows, written, skipped: rows.skipped + skipped, rejected: rows.rejected + rejected, unsent };
  }

  get #billedBytes(): number {
    const { BulkOperationUsage: usage, ProcessedItemCount = 0 } = this.operation;
    if (usage?.length) return sum(usage.map(({ BulkPutBytes = 0 }) => BulkPutBytes));
    return (this.staged.billedBytes * ProcessedItemCount) / this.staged.rows.unsent;
  }

  get #hasCompleted(): boolean {
    const status = this.operation.BulkOperationStatus;
    return status === 'COMPLETED' || status === 'COMPLETED_WITH_ERRORS';
  }

  /** The operation completed, yet its output does not account for every row. */
  get isUnexplained(): boolean {
    return this.#hasCompleted && this.#rows.unsent > 0;
  }

  /** `rows` is absent in a run that has not read the input. */
  async account(staging: Staging, ended: BulkOperation, rows?: Rereading): Promise<void> {
    const { job, staged } = this;
    const { run } = job;
    this.operation = ended;
    this.#outputFolder = `${staging.folder}output/`;
    const results = await readResults(run.files, staging, staged, ended, !isBatchWrite(actionOf(job)));
    // A refused row counts as rejected once it is listed. Until then it is unsent, and the next run sees to it.
    this.#counts = { ...results, rejected: 0 };
    if (run.signal.aborted && !this.#hasCompleted) return;
    await this.#listRejects(results, rows);
    this.#counts = results;
    if (this.#hasCompleted && !this.isUnexplained) await finishUndoFile(job, staged.findings.undoFile);
  }

  /** Reads the input once more, since a reject is listed with its line and its text. */
  async #listRejects({ faults }: OperationResults, rows?: Rereading): Promise<void> {
    const { job, accounts, staged } = this;
    // The rejects of the run that staged the rows may have gone with it.
    if (!rows) for (const fault of staged.faults) faults.add(fault);
    if (!rows || !faults.isEmpty) {
      const ledger = await accounts.ledger(undefined, false);
      const filter = (chunk: Chunk, at: number) => faults.of(chunk, at);
      if (!faults.isEmpty || staged.rows.rejected > 0)
        await countThrough(job, { chunks: rows?.again() ?? encodeInput(job), ledger, filter });
    }
    await accounts.rejects.flush();
  }

  /** What the run must end with, unless every staged row is accounted for. It warns of what may have been written. */
  failure(): unknown {
    const { run } = this.job;
    const { BulkOperationStatus: status, FailureCode, FailureMessage } = this.operation;
    if (this.#hasCompleted && !this.isUnexplained) return undefined;
    const { written, unsent } = this.#rows;
    const state = `It wrote ${count(written)} of the ${plural(this.staged.rows.unsent, 'staged row')}, and may have written some of the ${count(unsent)} that count as unsent. Nothing was rolled back.`;
    if (run.signal.aborted && status === 'CANCELLED') {
      run.notify(`The bulk operation is cancelled. ${state}`, 'bulk-put');
      return run.signal.reason;
    }
    const cause = [FailureCode, FailureMessage?.replace(/\.$/, '')].filter(Boolean).join(': ');
    const problem = this.isUnexplained
      ? `The bulk operation completed, but its output in ${this.#outputFolder} does not account for every row`
      : `The bulk operation ${status === 'CANCELLED' ? 'was cancelled' : 'failed'}${cause && ` (${cause})`}`;
    return new DdbloadError('table', `${problem}. ${state}`);
  }
}
