// Which run last wrote to a table, and where its undo file is. Both are kept in the state folder.
import { hash } from 'node:crypto';
import { DdbloadError } from '../errors.js';
import type { Table } from '../table/table.js';
import { within } from '../util/files/location.js';
import type { StateStore } from '../util/files/store.js';

const UNDO_FILES_KEPT = 5;

export interface LastRun {
  /** In ISO 8601. */
  startedAt: string;
  shard?: number;
  /** Absent if the run did not read the table first. */
  undoFile?: string;
  /** Set until the run has finished: a hash of its input and options. A run with the same hash goes on from it. */
  unfinishedJob?: string;
}

/** Names a table in the state folder. One that is deleted and made again gets another. */
export const tableHash = ({ arn, id }: Table): string => hash('sha256', `${arn} ${id}`).slice(0, 16);

/** Shards run side by side, so each has a record and undo files of its own. */
export class LastRuns {
  readonly #tableHash: string;
  readonly #ownName: string;

  constructor(
    private readonly store: StateStore,
    table: Table,
    private readonly shard?: number,
  ) {
    this.#tableHash = tableHash(table);
    this.#ownName = `${this.#tableHash}-${shard === undefined ? 'whole' : `shard${shard}`}`;
  }

  async #read(name: string): Promise<LastRun | undefined> {
    const text = await this.store.read(name);
    if (text === undefined) return undefined;
    try {
      return JSON.parse(text);
    } catch {
      const problem = `The record of the table's last run, ${within(this.store.location, name)}, is damaged`;
      throw new DdbloadError('state', `${problem}. Delete it. To undo that run, pass its undo file to ddbload undo.`);
    }
  }

  /** The last run of this shard, or the last without shards. */
  own(): Promise<LastRun | undefined> {
    return this.#read(`last-run-${this.#ownName}.json`);
  }

  /** Of every shard and of none, the newest first. */
  async all(): Promise<LastRun[]> {
    const names = (await this.store.list()).filter((name) => name.startsWith(`last-run-${this.#tableHash}-`));
    const runs = await Promise.all(names.map((name) => this.#read(name)));
    return runs.filter((run) => run !== undefined).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  record(run: Omit<LastRun, 'shard'>): Promise<void> {
    const text = JSON.stringify({ version: 1, ...run, shard: this.shard });
    return this.store.write(`last-run-${this.#ownName}.json`, text);
  }

  /** Keeps `undo` from taking an earlier run for the last one. */
  async recordWithoutUndo(): Promise<void> {
    const [newest] = await this.all();
    if (newest?.undoFile) await this.record({ startedAt: new Date().toISOString() });
  }

  newUndoFile(startedAt: string): string {
    return within(this.store.location, `undo-${this.#ownName}-${startedAt.replace(/[-:.]/g, '')}.ndjson.gz`);
  }

  async removeOldUndoFiles(): Promise<void> {
    const names = (await this.store.list()).filter((name) => name.startsWith(`undo-${this.#ownName}-`));
    for (const name of names.sort().slice(0, -UNDO_FILES_KEPT)) await this.store.remove(name);
  }
}
