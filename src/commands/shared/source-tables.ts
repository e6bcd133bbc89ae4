// The tables that a run's input names.

import type { Shaping } from '../../encode/shape/shaping.js';
import { DdbloadError } from '../../errors.js';
import type { WorkerPool } from '../../pipeline/pool.js';
import type { Run } from '../../pipeline/run.js';
import type { SourceTable } from '../../pipeline/source-table.js';
import type { Table } from '../../table/table.js';
import { keepsEveryKey } from './rekeying.js';

export class SourceTables {
  readonly #opened: SourceTable[] = [];

  constructor(
    private readonly run: Run,
    private readonly pool: () => WorkerPool,
  ) {}

  readonly open = async (reference: string): Promise<SourceTable> => {
    const pool = this.pool();
    const { Target } = await import('../../pipeline/target.js');
    const { SourceTable } = await import('../../pipeline/source-table.js');
    const opened = await SourceTable.open(this.run, await Target.openSource(this.run, reference), pool);
    this.#opened.push(opened);
    const { boostReads } = this.run.settings;
    if (boostReads) {
      const remedy = `To scan it faster, first raise its reads alone: ddbload boost --boost-reads ${boostReads} --for 1h -t ${opened.table.name}`;
      this.run.notify(`--boost-reads does not raise the source ${opened.table.name}. ${remedy}.`, 'capacity');
    }
    return opened;
  };

  get first(): SourceTable | undefined {
    return this.#opened[0];
  }

  /** The source table that the run would change under its own Scan, if there is one. */
  rewrittenBy(target: Table, shaping: Shaping): SourceTable | undefined {
    const { settings, outputs } = this.run;
    if (!['load', 'sync'].includes(outputs.command)) return undefined;
    // An item that is deleted once it has been read cannot come again.
    if (settings.mode === 'delete' && keepsEveryKey(target, shaping)) return undefined;
    return this.#opened.find(({ table }) => table.arn === target.arn && table.id === target.id);
  }

  /** Call it once the input has been found. */
  refuseUnusedOptions(): void {
    const { sourceRegion, sourceProfile, sourceEndpointUrl } = this.run.settings;
    if (this.#opened.length > 0 || !(sourceRegion || sourceProfile || sourceEndpointUrl)) return;
    throw new DdbloadError('usage', 'The --source-* options are for an input ddb://TABLE, and there is none.');
  }
}
