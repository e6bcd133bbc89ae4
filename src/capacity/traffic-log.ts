// The units that ddbload has consumed on a table in the last minutes, so that they are not taken for an application's.
// Each run keeps a small file in the state folder, for the runs that follow it and the shards beside it.
import type { Shard } from '../encode/plan.js';
import { isKnownDead, type Owner, thisProcess } from '../ledger/owner.js';
import type { Access } from '../schedule/budgets.js';
import { minuteOf, TRAFFIC_MINUTES, type UnitsByMinute } from '../schedule/other-traffic.js';
import { capacityName, type Table } from '../table/table.js';
import type { StateStore } from '../util/files/store.js';
import { newRunId } from './record.js';
import { shortHash } from './setting.js';

/** By minute, and then by the name of the table or index. */
type Minutes = Record<string, Record<string, number>>;

interface RunUsage {
  version: 1;
  shard?: Shard;
  /** Absent once the run has ended. */
  owner?: Owner;
  /** Epoch milliseconds. */
  savedAt: number;
  minutes: Minutes;
}

/** A run that has saved nothing for this long has stopped. */
const SILENT_MS = 30_000;
/** Each shard reads the others' files once a minute. Those beyond this many are taken to be like itself. */
const MOST_FILES_READ = 64;

const isRecent = (minute: number) => minute >= minuteOf(Date.now()) - TRAFFIC_MINUTES;

const isRunning = ({ owner, savedAt }: RunUsage) =>
  owner !== undefined && Date.now() < savedAt + SILENT_MS && !isKnownDead(owner);

/** No method throws: without these files a run is only slower for some minutes. */
export class TrafficLog {
  readonly #prefix: string;
  readonly #ownName: string;
  readonly #minutes: Minutes = {};
  #saving: Promise<void> | undefined;

  constructor(
    private readonly store: StateStore,
    private readonly table: Table,
    access: Access,
    private readonly shard?: Shard,
  ) {
    // Metrics go by name, so they outlive a table that is deleted and made again.
    this.#prefix = `usage-${shortHash(table.arn)}-${access}-`;
    this.#ownName = `${this.#prefix}${newRunId()}.json`;
  }

  /** `units` is in the order of the table's capacities. */
  add(units: number[], epochMs: number): void {
    for (const [i, added] of units.entries()) {
      if (added === 0) continue;
      const name = capacityName(this.table.capacities[i]!);
      const byName = this.#minutes[minuteOf(epochMs)] ?? {};
      this.#minutes[minuteOf(epochMs)] = { ...byName, [name]: (byName[name] ?? 0) + added };
    }
  }

  save(state: 'running' | 'ended'): Promise<void> {
    for (const minute of Object.keys(this.#minutes)) if (!isRecent(Number(minute))) delete this.#minutes[minute];
    const owner = state === 'running' ? thisProcess() : undefined;
    const usage: RunUsage = { version: 1, shard: this.shard, owner, savedAt: Date.now(), minutes: this.#minutes };
    const write = () => this.store.write(this.#ownName, JSON.stringify(usage)).catch(() => {});
    // A first save also clears out the files that have grown too old.
    this.#saving = (this.#saving ?? this.#otherRuns()).then(write);
    return this.#saving;
  }

  /** Undefined for a file that is too old to matter, which is removed, or that cannot be read. */
  async #read(name: string): Promise<RunUsage | undefined> {
    try {
      const usage: RunUsage = JSON.parse((await this.store.read(name)) ?? '');
      if (usage.version !== 1) return undefined;
      if (isRecent(minuteOf(usage.savedAt))) return usage;
      await this.store.remove(name);
    } catch {
      // Another run may have removed it.
    }
    return undefined;
  }

  async #otherRuns(): Promise<RunUsage[]> {
    const listed = await this.store.list().catch(() => []);
    const names = listed.filter((name) => name.startsWith(this.#prefix) && name !== this.#ownName).sort();
    const runs = await Promise.all(names.slice(-MOST_FILES_READ).map((name) => this.#read(name)));
    return runs.filter((run) => run !== undefined);
  }

  /**
   * For each capacity, the units of this run, of its fellow shards and of runs that have ended. Another job that is
   * still running is left out: it needs its room, like an application.
   */
  async ownUnits(): Promise<UnitsByMinute[]> {
    const { shard } = this;
    const isFellow = (run: RunUsage) => shard !== undefined && run.shard?.count === shard.count;
    const runs = (await this.#otherRuns()).filter((run) => isFellow(run) || !isRunning(run));
    const fellows = runs.filter(isFellow).map((run) => run.shard!.index);
    // A shard with another state folder is taken to have consumed as much as this one.
    const unseenShards = shard ? shard.count - new Set([shard.index, ...fellows]).size : 0;
    const isThisShard = (run: RunUsage) => isFellow(run) && run.shard!.index === shard!.index;
    const parts = [
      { minutes: this.#minutes, weight: 1 + unseenShards },
      ...runs.map((run) => ({ minutes: run.minutes, weight: isThisShard(run) ? 1 + unseenShards : 1 })),
    ];
    return this.table.capacities.map((capacity) => {
      const total: UnitsByMinute = new Map();
      for (const { minutes, weight } of parts) {
        for (const [minute, byName] of Object.entries(minutes)) {
          const units = (byName[capacityName(capacity)] ?? 0) * weight;
          if (units > 0) total.set(Number(minute), (total.get(Number(minute)) ?? 0) + units);
        }
      }
      return total;
    });
  }
}
