// The two ways through an input: reading it, and sending it.

import type { Chunk } from '../encode/chunk.js';
import type { EncodePlan } from '../encode/plan.js';
import type { Cursor } from '../input/chunker.js';
import { Ledger } from '../ledger/ledger.js';
import type { Progress } from '../summary.js';
import { untilAborted } from '../util/abortable.js';
import { Dispatcher, type Sending } from './dispatcher.js';
import type { Job, SendingJob } from './job.js';
import { policyFor } from './policy.js';
import { withProgress } from './progress.js';

/** The job's input as encoded chunks, from its start or from a cursor. */
export const encodeInput = (job: Job, plan: EncodePlan = job.plan, from?: Cursor): AsyncIterable<Chunk> =>
  job.encoding.all(job.input.chunks(from), job.input.isRereadable ? plan : { ...plan, isLastPass: true });

/** Each chunk is gone once `visit` returns. The rows that it leaves unsettled count as skipped. It may return 'stop'. */
export function readThrough(
  { run, pool }: Job,
  chunks: AsyncIterable<Chunk>,
  visit: (chunk: Chunk) => unknown,
  ledger = new Ledger(),
): Promise<void> {
  pool.shareEncoding();
  return withProgress(run, 'reading', ledger, undefined, async () => {
    for await (const chunk of untilAborted(chunks, run.signal)) {
      ledger.admit(chunk);
      const verdict = visit(chunk);
      for (let row = 0; chunk.unsettled > 0; row++)
        if (!chunk.settled[row]) ledger.settle(chunk, row * chunk.stride, 'skipped');
      ledger.retire();
      if (verdict === 'stop') return;
    }
    ledger.finish();
  });
}

export interface Pass extends Omit<Sending, 'policy' | 'client'> {
  phase: Progress['phase'];
  chunks: AsyncIterable<Chunk>;
  /** In place of the run's own. */
  signal?: AbortSignal;
}

export function sendThrough(job: Pick<SendingJob, 'run' | 'client' | 'table' | 'pool'>, pass: Pass): Promise<void> {
  const { run, client, table, pool } = job;
  const { phase, chunks, signal = run.signal, ledger, meter, action } = pass;
  const policy = policyFor(action, table.key.length > 1, pool.size, run.settings.maxInFlight);
  return withProgress(run, phase, ledger, meter, async () => {
    await new Dispatcher({
      ...pass,
      policy,
      client,
      sendBefore: () => run.lock?.heldUntil() ?? Number.POSITIVE_INFINITY,
    }).run(chunks, signal, run.hurry);
    ledger.finish();
  });
}

/** Accounts for the rows as `sendThrough` would, for a dry run. Those that it would send count as skipped. */
export function countThrough(
  job: Job,
  { chunks, ledger, filter }: Pick<Pass, 'chunks' | 'ledger' | 'filter'>,
): Promise<void> {
  function settle(chunk: Chunk): void {
    for (let at = 0; at < chunk.index.length; at += chunk.stride)
      ledger.settleUnsent(chunk, at, filter?.(chunk, at) ?? 'skipped');
  }
  return readThrough(job, chunks, settle, ledger);
}
