import { Chunk } from '../encode/chunk.js';
import type { EncodedRows } from '../encode/encoded-rows.js';
import { DdbloadError } from '../errors.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Batch } from '../schedule/batch.js';
import type { PendingRow } from '../schedule/row.js';
import type { Answer, Settlement } from '../schedule/scheduler.js';
import type { TableClient } from '../table/client.js';
import type { Reply } from '../table/http/signed-client.js';
import { type Action, type BatchResult, isBatchWrite, isWrite } from '../table/requests/action.js';
import type { Meter } from './meter.js';
import type { Rewrites } from './rewrites.js';

export interface ReplyContext {
  action: Action;
  client: TableClient;
  ledger: Ledger;
  meter: Meter;
  /** Each row compared, or deleted with `returnsOld`: the stored item's text where that differs, and undefined where there is no item. */
  compared?(chunk: Chunk, at: number, isSame: boolean, stored: string | undefined): void;
}

/**
 * Turns each reply into an answer for the scheduler, and enters the rows that the scheduler then settles in the ledger.
 * A row that is not in a Chunk is a copy from `Rewrites`, which the ledger has counted already.
 */
export class Replies implements Settlement<EncodedRows> {
  readonly #isBatchWrite: boolean;
  /** Of the reply that was read last. There is no result when a write's condition was not met. */
  #result: BatchResult | undefined;
  #sentAt = 0;

  constructor(
    private readonly context: ReplyContext,
    private readonly rewrites: Rewrites,
  ) {
    this.#isBatchWrite = isBatchWrite(context.action);
  }

  /** The answer must go to the scheduler before the next reply is read. */
  read({ rows, sentAt }: Batch<EncodedRows>, reply: Reply<BatchResult>): Answer {
    const { action, meter, client } = this.context;
    const { latencyMs, failure } = reply;
    this.#result = reply.failure ? undefined : reply.value;
    this.#sentAt = sentAt;
    if (!failure || failure.kind === 'condition') {
      const { billed, unprocessed = [] } = this.#result ?? {};
      meter.answered(rows, unprocessed.length, latencyMs, billed);
      return { kind: 'done', latencyMs, billed, unprocessed };
    }
    if (failure.kind === 'refused') return { kind: 'refused', latencyMs, reason: failure.message };
    if (failure.kind === 'throttled') {
      meter.answered(rows, rows, latencyMs);
      return { kind: 'throttled', latencyMs, budget: client.budgetNamedBy(failure) };
    }
    const mayBeApplied = isWrite(action) && failure.mayBeApplied;
    if (mayBeApplied) meter.unanswered++;
    return { kind: 'failed', mayBeApplied };
  }

  done(row: PendingRow<EncodedRows>, place: number): void {
    const { ledger, compared } = this.context;
    const { chunk, at } = row;
    if (this.#isBatchWrite) this.rewrites.noteWritten(row, this.#sentAt);
    if (!(chunk instanceof Chunk)) return;
    const differing = this.#result?.differing;
    if (differing) compared?.(chunk, at, !differing.has(place), differing.get(place));
    const wasWritten = this.#result !== undefined && isWrite(this.context.action);
    ledger.settle(chunk, at, wasWritten ? 'written' : 'skipped');
  }

  superseded({ chunk, at }: PendingRow<EncodedRows>): void {
    if (chunk instanceof Chunk) this.context.ledger.settle(chunk, at, 'superseded');
  }

  refused({ chunk, at }: PendingRow<EncodedRows>, reason: string): void {
    if (!(chunk instanceof Chunk))
      throw new DdbloadError('table', `A row had to be written a second time, and DynamoDB refused it: ${reason}`);
    this.context.ledger.reject(chunk, at, 'service', `DynamoDB refused it: ${reason}`);
  }
}
