// The last step of `load --via bulk-put`: stage the rows, start DynamoDB's operation, or take over an earlier run's.
import { randomUUID } from 'node:crypto';
import { bulkPutTier } from '../../../capacity/estimate/importers.js';
import { messageOf } from '../../../errors.js';
import type { JobLock } from '../../../ledger/lock.js';
import { Boost } from '../../../pipeline/boost.js';
import type { SendingJob } from '../../../pipeline/job.js';
import type { Rereading } from '../../../pipeline/rereading.js';
import { type BulkOperation, BulkOperations, isRunning } from '../../../table/bulk-operations.js';
import { isAccessDenied } from '../../../table/service-errors.js';
import { plural } from '../../../util/text.js';
import type { Accounts } from '../../shared/accounts.js';
import type { Comparison } from '../../shared/compare/compare.js';
import { sendDifferences } from '../../shared/compare/write-differences.js';
import { bulkPutStateName, jobHash } from '../../shared/job-identity.js';
import { takeLock } from '../../shared/job-lock.js';
import { Parts } from '../../shared/parts.js';
import { Conclusion, findingsOf, outcomeOf, priceOf } from './conclusion.js';
import { follow } from './operation.js';
import { type BulkPutRecord, newStagingFolder, RecordFile, type Staged } from './record.js';
import { refuseOtherAccount, refuseUnfitLoad, tableIsBusy } from './refusals.js';
import { differencesToStage, gather, type RowsToStage, upload } from './stage-rows.js';
import { Staging } from './staging.js';

/**
 * For this long, a start call without a recorded answer is simply made again with its token. Later its comparison is too
 * old to act on, and the list of operations is sure to show whether it arrived.
 */
const REPEAT_START_MS = 10 * 60_000;
/** AWS accepts a request whose clock is off by this much. */
const CLOCK_SKEW_MS = 15 * 60_000;

/** A Scan gives its rows in another order each time, so their places would mean nothing to a later run. */
const repeatableJobOf = (job: SendingJob) =>
  job.input.sources.some(({ isLive }) => isLive) ? undefined : jobHash(job);

export class BulkPut {
  readonly #operations: BulkOperations;
  readonly #file: RecordFile;

  private constructor(
    private readonly job: SendingJob,
    private readonly accounts: Accounts,
    /** Absent in a dry run. */
    private readonly lock: JobLock | undefined,
  ) {
    this.#operations = new BulkOperations(job.target.connection, job.table, job.run.settings.giveUpAfter);
    this.#file = new RecordFile(job.run.store, job.table);
  }

  /** The refusals that need neither the rows nor the table, which may still be only planned. */
  static async refuseEarly(job: SendingJob): Promise<void> {
    refuseUnfitLoad(job);
    await refuseOtherAccount(job);
    // An empty listing shows that the bucket is there.
    await job.run.files.list(newStagingFolder(job.run.settings.staging!));
  }

  static async open(job: SendingJob, accounts: Accounts): Promise<BulkPut> {
    const lock = job.run.settings.dryRun ? undefined : await takeLock(job.run, bulkPutStateName(job.table));
    return new BulkPut(job, accounts, lock);
  }

  /**
   * Sees an earlier run of this job through to its end, and returns true if there was one. Otherwise it clears away what
   * earlier runs left, and makes sure that the table is free.
   */
  async reattach(): Promise<boolean> {
    const { job } = this;
    const record = this.lock && (await this.#file.read());
    if (record) {
      const isSameJob = record.job !== undefined && record.job === repeatableJobOf(job);
      if (isSameJob && record.outcome) {
        job.run.notify('The last run of this job had finished, except that it did not remove its staged objects.');
        job.run.track(() => record.outcome!);
        await this.#discard(record);
        return true;
      }
      const operation = await this.#operationOf(record, isSameJob).catch((error) => {
        if (isSameJob) this.#warnOfRunning();
        throw error;
      });
      if (operation && isSameJob) {
        job.run.notify(`Reattaching to the bulk operation ${operation.BulkOperationArn}.`);
        job.run.track(() => record.staged!.findings);
        await this.#seeThrough(record, operation);
        return true;
      }
      if (operation && isRunning(operation)) throw tableIsBusy(job, operation);
      await this.#discard(record);
    }
    // Without the permission to list, the start call is what finds the table busy.
    const other = await this.#operations.findRunning(job.run.signal).catch((error) => {
      if (!isAccessDenied(error)) throw error;
    });
    if (other) throw tableIsBusy(job, other);
    return false;
  }

  async #operationOf({ staged, arn }: BulkPutRecord, isSameJob: boolean): Promise<BulkOperation | undefined> {
    const { signal } = this.job.run;
    if (!staged) return undefined;
    if (arn) return this.#operations.describe(arn, signal);
    const { request, requestedAt } = staged;
    if (isSameJob && Date.now() - requestedAt < REPEAT_START_MS) return this.#operations.start(request, signal);
    return this.#operations.findByToken(request.ClientToken!, requestedAt - CLOCK_SKEW_MS, signal);
  }

  writeDifferences(comparison: Comparison, beforeWriting: () => Promise<void>): Promise<void> {
    // A raise for the comparison must not last through an operation of hours.
    Boost.of(this.job).release();
    return sendDifferences(this.job, this.accounts, comparison, (pass) =>
      this.write(differencesToStage(comparison, pass), beforeWriting),
    );
  }

  /** `beforeWriting` is called once the rows are staged, or are found to be none. A dry run only counts them. */
  async write({ pass, rows, expectedBytes }: RowsToStage, beforeWriting: () => Promise<void>): Promise<void> {
    const { job } = this;
    const { run } = job;
    const parts = run.settings.dryRun ? undefined : new Parts(run, expectedBytes);
    const gathered = await gather(job, pass, parts);
    const { items, ...sizes } = gathered;
    refuseUnfitLoad(job, sizes.textBytes);
    run.track(() => ({ bulkPut: { items, ...priceOf(job, sizes.billedBytes, sizes.textBytes) } }));
    if (!parts) return;
    if (items === 0) return beforeWriting();

    const record: BulkPutRecord = { job: repeatableJobOf(job), folder: newStagingFolder(run.settings.staging!) };
    const staging = new Staging(run.files, record.folder);
    await this.#save(record);
    let operation: BulkOperation;
    try {
      run.notify(`Staging ${plural(items, 'item')} in ${record.folder}.`);
      const names = await upload(run, parts, staging, gathered);
      await beforeWriting();
      const request = this.#requestFor(staging, sizes.textBytes);
      record.staged = { ...sizes, parts: names, request, requestedAt: Date.now(), findings: findingsOf(run) };
      await this.#save(record);
      operation = await this.#operations.start(request, run.signal);
    } catch (error) {
      if (this.#operations.mayHaveStarted) this.#warnOfRunning();
      else if (await this.lock!.confirm()) await this.#discard(record);
      throw error;
    }
    run.notify(`Started the bulk operation ${operation.BulkOperationArn}.`);
    await this.#seeThrough(record, operation, rows);
  }

  #requestFor(staging: Staging, textBytes: number): Staged['request'] {
    const { rate } = this.job.run.settings;
    return {
      TableName: this.job.table.reference,
      ClientToken: randomUUID(),
      ...staging.places,
      PerformanceTier: bulkPutTier(textBytes),
      MaxWriteRequestUnits: typeof rate === 'object' && 'units' in rate ? Math.floor(rate.units) : undefined,
    };
  }

  /** `rows` is absent in a run that has reattached, and so has not read the input. */
  async #seeThrough(record: BulkPutRecord, started: BulkOperation, rows?: Rereading): Promise<void> {
    const { run } = this.job;
    const { job, folder } = record;
    const staging = new Staging(run.files, folder);
    const conclusion = new Conclusion(this.job, this.accounts, record.staged!, started);
    let ended: BulkOperation;
    try {
      await this.#save({ ...record, arn: started.BulkOperationArn });
      ended = await follow(run, this.#operations, started, record.staged!.rows);
    } catch (error) {
      this.#warnOfRunning();
      throw error;
    }
    await conclusion.account(staging, ended, rows);
    const failure = conclusion.failure();
    // Once objects start to go, the output can no longer be read again.
    await this.#save({ job, folder, outcome: failure ? undefined : outcomeOf(run) });
    await this.#discard(record, conclusion.isUnexplained ? 'items/' : '');
    if (failure) throw failure;
  }

  #warnOfRunning(): void {
    const { run } = this.job;
    run.track(() => ({ hasChangedSomething: true }));
    const remedy = repeatableJobOf(this.job) ? ' Run the same command again to reattach to it.' : '';
    run.notify(`The bulk operation may still be running, and may write any of the unsent rows.${remedy}`, 'bulk-put');
  }

  /** A run that has lost its lock must not touch what may be its successor's. */
  async #save(record: BulkPutRecord): Promise<void> {
    if (!(await this.lock!.confirm())) throw this.lock!.failure;
    await this.#file.save(record);
  }

  async #discard({ folder }: BulkPutRecord, subfolder?: '' | 'items/'): Promise<void> {
    const { run } = this.job;
    await new Staging(run.files, folder).remove(subfolder).catch((error) => {
      run.notify(`Staged objects are left in ${folder}, for you to remove. ${messageOf(error)}`, 'bulk-put');
    });
    await this.#file.remove();
  }
}
