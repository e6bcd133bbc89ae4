// Follows a bulk operation to its end, and cancels it if the user interrupts.
import { DdbloadError } from '../../../errors.js';
import { withProgress } from '../../../pipeline/progress.js';
import type { Run } from '../../../pipeline/run.js';
import type { RowCounts } from '../../../summary.js';
import { type BulkOperation, type BulkOperations, isRunning } from '../../../table/bulk-operations.js';
import { pause } from '../../../util/retry.js';

/** The pause between two questions grows with the wait. */
const PAUSE_MS = { first: 100, longest: 2000, growth: 1.5 };

/** For progress alone: `done` of the unsent rows are shown as written. */
export const shownAsWritten = (rows: RowCounts, done: number): RowCounts => {
  const written = Math.min(done, rows.unsent);
  return { ...rows, written, unsent: rows.unsent - written };
};

/**
 * Returns the operation as it ended. If this throws, the operation may still be running. The SDK's waiter is of no use
 * here, since it takes an end with errors for a success, and asks again after a denial.
 */
export async function follow(
  run: Run,
  operations: BulkOperations,
  started: BulkOperation,
  rows: RowCounts,
): Promise<BulkOperation> {
  const arn = started.BulkOperationArn!;
  let operation = started;
  const progress = { counts: rows, shareRead: 1 };

  async function refresh(signal: AbortSignal): Promise<void> {
    const described = await operations.describe(arn, signal);
    if (!described) throw new DdbloadError('table', `DynamoDB no longer knows the bulk operation ${arn}.`);
    operation = described;
    progress.counts = shownAsWritten(rows, operation.ProcessedItemCount ?? 0);
  }

  async function waitForEnd(signal: AbortSignal): Promise<void> {
    const { first, longest, growth } = PAUSE_MS;
    for (let pauseMs = first; isRunning(operation); pauseMs = Math.min(longest, pauseMs * growth)) {
      await pause(pauseMs, signal);
      signal.throwIfAborted();
      await refresh(signal);
    }
  }

  async function cancel(): Promise<void> {
    run.notify('Cancelling the bulk operation, and waiting for it to end.');
    try {
      await operations.cancel(arn, run.hurry);
    } catch (error) {
      // An operation that has just ended, or is being cancelled already, cannot be cancelled.
      await refresh(run.hurry);
      if (operation.BulkOperationStatus === 'IN_PROGRESS') throw error;
    }
    await waitForEnd(run.hurry);
  }

  return withProgress(run, 'writing', progress, undefined, async () => {
    try {
      await waitForEnd(run.signal);
    } catch (error) {
      // Only the user cancels. After any other failure, the next run finds the operation again.
      if (!run.controls.signal?.aborted) throw error;
      await cancel();
    }
    return operation;
  });
}
