import { DdbloadError, messageOf } from '../../errors.js';
import { Ledger } from '../../ledger/ledger.js';
import type { SendingJob } from '../../pipeline/job.js';
import { encodeInput } from '../../pipeline/passes.js';
import type { Writer } from '../../pipeline/writer.js';
import { count } from '../../util/text.js';
import { withOwnInput } from '../shared/open-job.js';
import type { BenchItems } from './items.js';

/** How long an interrupted bench goes on deleting. */
const CLEAN_UP_MS = 10_000;

/** A bench overwrites and deletes keys of its own making, and others must not see that. */
export async function refuseRealTable({ table, target }: SendingJob): Promise<void> {
  const refuse = (fault: string) => {
    throw new DdbloadError(
      'guard',
      `${table.name} ${fault}, so bench will not write to it. Use an empty table, or --create-table with a new name.`,
    );
  };
  if (table.hasStream) refuse('has a stream');
  if (table.replicaRegions.length > 0) refuse('has replicas');
  if (await target.holdsItems()) refuse('has items');
  if (table.itemCount > 0) refuse('had items when DynamoDB last counted them');
}

/** It runs after an interruption too, while the capacity is still raised; only a second signal cuts it short. */
export async function deleteItems(job: SendingJob, writer: Writer, items: BenchItems): Promise<void> {
  const { run, table } = job;
  const chunks = encodeInput(withOwnInput(job, items.written(), { keysOnly: true }));
  // A put that got no answer could bring its item back, so that key is deleted again once this can no longer happen.
  const limitMs = CLEAN_UP_MS + writer.lateWriteMs;
  const signal = run.signal.aborted ? AbortSignal.any([run.hurry, AbortSignal.timeout(limitMs)]) : run.hurry;
  await writer
    .write({
      phase: 'deleting',
      action: { verb: 'delete' },
      chunks,
      ledger: new Ledger(),
      signal,
    })
    .catch((error) => {
      throw new DdbloadError(
        'table',
        `Up to ${count(items.keysUsed)} bench items are left in ${table.name}: ${messageOf(error)}`,
      );
    });
}
