// Where a run's bad rows and repeated keys are accounted for.

import { DdbloadError } from '../../errors.js';
import type { Checkpoint } from '../../ledger/checkpoint.js';
import { KeyIndex } from '../../ledger/key-index.js';
import { Ledger } from '../../ledger/ledger.js';
import { isExceeded, type Limit } from '../../ledger/limit.js';
import { RejectsFile, type RejectsOptions } from '../../ledger/rejects.js';
import type { Job } from '../../pipeline/job.js';
import type { StageResult } from '../../pipeline/run.js';
import { absolute, within, withSuffix } from '../../util/files/location.js';
import { defaultOutputDir } from '../../util/files/store.js';
import { count } from '../../util/text.js';
import { collisionError, failsOnRepeatedKey } from './rekeying.js';

type Certainty = 'exact' | 'lower bound';

export const MAX_ERRORS = { count: 100 } satisfies Limit;

/** A path that no earlier run has used, so that nothing is overwritten. */
export function outputName({ table, run }: Job, kind: 'rejects' | 'deleted'): string {
  const { shard } = run.settings;
  const time = new Date().toISOString().replace(/[-:.]/g, '');
  const tableName = table.name.replace(/[^\w.-]/g, '_').slice(0, 80);
  const shardName = shard ? `-shard${shard.index}` : '';
  return within(defaultOutputDir(), `ddbload-${kind}-${tableName}-${time}${shardName}.ndjson`);
}

export function rejectsPathOf(job: Job): string {
  const { rejects, shard } = job.run.settings;
  const path = absolute(rejects ?? outputName(job, 'rejects'));
  // Shards that take their index from the engine all have the same command line.
  return rejects && shard?.isAuto && !rejects.startsWith('/dev/') ? withSuffix(path, `-shard${shard.index}`) : path;
}

function rejectsFileFor(job: Job): RejectsFile {
  const { rejects, encoding = 'utf-8' } = job.run.settings;
  return new RejectsFile(job.run.outputs, {
    path: rejectsPathOf(job),
    isChosen: rejects !== undefined,
    isTranscoded: encoding !== 'utf-8',
    onReject: rejectHandlerOf(job),
  });
}

/** A row that the caller could not take would be lost, so that ends the run at once. */
function rejectHandlerOf({ run }: Job): RejectsOptions['onReject'] {
  const { onReject } = run.controls;
  if (!onReject) return undefined;
  return async (row) => {
    try {
      await onReject(row);
    } catch (error) {
      run.fail(error);
      throw error;
    }
  };
}

/** A shard reads the other shards' rows too, but a share is of its own. */
function ownShare(limit: Limit | undefined, { plan }: Job): Limit | undefined {
  return limit && 'share' in limit && limit.share < 1 ? { share: limit.share / (plan.shard?.count ?? 1) } : limit;
}

export class Accounts {
  readonly rejects: RejectsFile;
  /** Rows whose key an earlier row had. */
  duplicateKeys = 0;
  #duplicatesAre: Certainty = 'exact';
  #areKeysIncomplete = false;
  #ledger: Ledger | undefined;
  /** From the first pass, since later ones pass over rows unread. */
  #templatesLeftOut: Map<string, number> | undefined;

  /** With `maxErrors` null, only the user's own limit applies. */
  constructor(
    private readonly job: Job,
    private readonly maxErrors: Limit | null = MAX_ERRORS,
  ) {
    const { run } = job;
    this.rejects = rejectsFileFor(job);
    run.defer(() => this.#closeRejects());
    run.track(() => this.#result());
  }

  async #closeRejects(): Promise<void> {
    try {
      // The file of a run that has lost its lock may be its successor's by now.
      if (!this.job.run.lock?.failure) this.#ledger?.flush();
    } finally {
      await this.rejects.close();
    }
  }

  #result(): StageResult {
    const { paths, examples } = this.rejects;
    return {
      ...(this.#ledger && { rows: this.#ledger.counts }),
      ...(paths && { rejects: { ...paths, examples } }),
      ...(this.#templatesLeftOut?.size ? { templatesLeftOut: Object.fromEntries(this.#templatesLeftOut) } : {}),
      duplicateKeys: this.duplicateKeys,
      ...((this.#duplicatesAre === 'lower bound' || this.#areKeysIncomplete) && { duplicateKeysIsLowerBound: true }),
    };
  }

  /**
   * Starts the count for a pass, from what an earlier run had done if it is `resumed`. The summary shows the last one.
   * A pass that only lists rejects after the writing has nothing to stop, and so has no limit on them.
   */
  async ledger(resumed?: Checkpoint, hasLimit = true): Promise<Ledger> {
    const { run } = this.job;
    const isRereading = this.#ledger !== undefined;
    if (resumed) {
      await this.rejects.resume(resumed.rejects);
      this.duplicateKeys = resumed.duplicateKeys;
      this.#duplicatesAre = 'lower bound';
    } else if (!isRereading) await this.rejects.start();
    const limit = ownShare(run.settings.maxErrors, this.job) ?? this.maxErrors ?? undefined;
    const maxErrors = hasLimit ? limit : undefined;
    this.#ledger = new Ledger({ from: resumed?.mark, rejects: this.rejects, maxErrors, isRereading });
    this.#templatesLeftOut ??= this.#ledger.templatesLeftOut;
    return this.#ledger;
  }

  keyIndex(detail: ConstructorParameters<typeof KeyIndex>[1]): KeyIndex {
    const { run } = this.job;
    const onIncomplete = () => {
      this.#areKeysIncomplete = true;
    };
    // A count that only informs is not worth failing for, if there is no room for it on disk.
    const onlyInforms = detail === 'keys' && run.settings.maxDuplicates === undefined;
    const index = new KeyIndex(run.scratch, detail, onlyInforms ? onIncomplete : undefined);
    run.defer(() => index.close());
    return index;
  }

  /** The counts are of a transform's items, so one that returns nothing would pass for an empty input. */
  warnIfTransformGaveNothing(): void {
    const { run, plan, samples } = this.job;
    if (!plan.shaping.transform || samples.length === 0 || this.#ledger?.counts.read !== 0) return;
    run.notify(
      'The transform returned no item for any row of the input. Check that its function returns the item.',
      'input',
    );
  }

  /** Records how many rows are known to repeat a key, and throws if that is too many. */
  countDuplicates(found: number, certainty: Certainty = 'exact'): void {
    const { run, table } = this.job;
    const { counts, shareRead } = this.#ledger!;
    this.#duplicatesAre = certainty;
    this.duplicateKeys = Math.max(this.duplicateKeys, found);
    if (found > 0 && failsOnRepeatedKey(this.job)) throw collisionError(this.job, found);
    if (!isExceeded(ownShare(run.settings.maxDuplicates, this.job), this.duplicateKeys, counts.read, shareRead)) return;
    const key = table.key.map(({ name }) => name).join(', ');
    const problem = `${count(this.duplicateKeys)} rows repeat a key (${key}), which is more than --max-duplicates allows`;
    throw new DdbloadError('limit', `${problem}. Check that this key tells the rows apart.`);
  }
}
