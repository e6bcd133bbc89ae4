// The one raise of a run. Its reader and its writer share it, so that there is one record and one restore.
import type { RaiseTargets } from '../capacity/plan.js';
import type { Raise } from '../capacity/raise.js';
import type { Allowance } from '../schedule/budgets.js';
import type { RestoreOutcome } from '../summary.js';
import type { Job, SendingJob } from './job.js';
import type { Run } from './run.js';

type BoostedJob = Pick<SendingJob, 'run' | 'target' | 'table'>;

interface AcceptedRaise extends Pick<Raise, 'originals' | 'originalReads'> {
  /** Resolves once the raise is in force. It need not be awaited. */
  landed: Promise<void>;
}

const othersIn = ({ traffic }: Partial<Allowance> = {}) => (traffic === 'unknown' ? undefined : traffic?.now);

const boosts = new WeakMap<Run, Boost>();

/**
 * Refuses what a raise would be refused for before it asks the service: a quota, no decrease left to undo it, a global
 * table, another run's raise. It changes nothing, and takes a planned table too.
 */
export async function checkRaise(
  { run, table, target, newTable }: Pick<Job, 'run' | 'table' | 'target' | 'newTable'>,
  targets: RaiseTargets,
): Promise<void> {
  if (!target || !(targets.writes || targets.reads)) return;
  const { Raise } = await import('../capacity/raise.js');
  const raise = new Raise(await target.capacityContext(table), { acceptWait: run.settings.acceptRestoreWait });
  await (newTable ? raise.checkPlanned(targets) : raise.check(targets, run.signal));
}

export class Boost {
  #raise: Raise | undefined;
  #restored: RestoreOutcome | undefined;
  readonly #allowances: { writes?: Allowance; reads?: Allowance } = {};

  private constructor(private readonly job: BoostedJob) {
    const { run } = job;
    run.defer(async () => {
      this.#restored = await this.#raise?.restore(run.signal);
    });
    run.track(() => ({ capacity: this.#restored }));
  }

  /** Cleanups that are deferred after the run's first call still have the raised capacity. */
  static of(job: BoostedJob): Boost {
    if (!boosts.has(job.run)) boosts.set(job.run, new Boost(job));
    return boosts.get(job.run)!;
  }

  /** Whether the run has looked at the table's records itself, and taken over any abandoned raise. */
  get hasBegun(): boolean {
    return this.#raise !== undefined;
  }

  /** Resolves once the raise is accepted. The restore leaves room for the other traffic that `allowance` shows by then. */
  async raise(targets: RaiseTargets, allowance: Allowance): Promise<AcceptedRaise> {
    const { run, target, table } = this.job;
    const { Raise } = await import('../capacity/raise.js');
    const context = await target.capacityContext(table);
    const allowances = this.#allowances;
    allowances[targets.writes ? 'writes' : 'reads'] = allowance;
    const otherTraffic = () => ({ writes: othersIn(allowances.writes), reads: othersIn(allowances.reads)?.[0] });
    this.#raise ??= new Raise(context, { acceptWait: run.settings.acceptRestoreWait, otherTraffic });
    const raise = this.#raise;
    await raise.to(targets, run.signal);
    run.signal.throwIfAborted();
    const landed = raise.landed(run.signal);
    landed.catch(() => {});
    return { originals: raise.originals, originalReads: raise.originalReads, landed };
  }

  /** Asks for the restore without waiting for it. A container has little time after SIGTERM. */
  release(): void {
    void this.#raise?.restore(this.job.run.signal);
  }
}
