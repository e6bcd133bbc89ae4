// Keeps runs out of each other's way.
import { DdbloadError } from '../../errors.js';
import { JobLock } from '../../ledger/lock.js';
import type { SendingJob } from '../../pipeline/job.js';
import { awaitLateWrites } from '../../pipeline/late-writes.js';
import type { Run } from '../../pipeline/run.js';
import { bulkPutStateName, jobName } from './job-identity.js';

/** The lock is a run's first use of the state folder, which the user may never have heard of. */
function blameStateDir(error: unknown): never {
  if (error instanceof DdbloadError && error.cause)
    error.message += ' This is the state folder, which --state-dir sets.';
  throw error;
}

/** Holds the lock of this name until the run ends, and fails the run if it is lost. */
export async function takeLock(run: Run, name: string): Promise<JobLock> {
  const lock = new JobLock(run.files, run.stateDir, name, (error) => run.fail(error));
  await lock.acquire(run.signal).catch(blameStateDir);
  run.defer(() => lock.release());
  return lock;
}

/**
 * Keeps other runs of this job out until this one ends, and keeps this one from sending if it loses the lock.
 * Undefined for a run that writes nothing, or whose input or table no other run could find again.
 */
export async function lockJob(job: SendingJob): Promise<JobLock | undefined> {
  const { run, input } = job;
  const { local, dryRun } = run.settings;
  if (!input.isDurable || input.sources.length === 0 || local || dryRun) return undefined;
  run.lock = await takeLock(run, jobName(job));
  return run.lock;
}

/** Writes of an earlier run may still be on their way to the table. This waits for them, or refuses if that could take hours. */
export async function awaitEarlierRuns(job: Pick<SendingJob, 'run' | 'table' | 'target'>): Promise<void> {
  const { run, table } = job;
  const writesDirectly = run.command !== 'verify' && !run.settings.via;
  // Not every run needs a state folder. One that does will report a fault in it.
  const readRecord = () => run.store.read(`${bulkPutStateName(table)}.json`).catch(() => undefined);
  const [bulkPutRecord] = await Promise.all([writesDirectly && readRecord(), awaitLateWrites(job)]);
  if (bulkPutRecord) await (await import('../load/bulk-put/refusals.js')).refuseWhileOperationRuns(job);
}
