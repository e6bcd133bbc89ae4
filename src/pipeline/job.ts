// What the passes of a command work with. It is settled before the first pass, and never changes.

import type { Chunk } from '../encode/chunk.js';
import type { EncodePlan } from '../encode/plan.js';
import type { Input } from '../input/input.js';
import type { TableClient } from '../table/client.js';
import type { Table } from '../table/table.js';
import type { TableSpec } from '../table/table-spec.js';
import type { Encoding } from './encoding.js';
import type { WorkerPool } from './pool.js';
import type { Run } from './run.js';
import type { Target } from './target.js';

export interface Job {
  readonly run: Run;
  readonly pool: WorkerPool;
  readonly encoding: Encoding;
  readonly input: Input;
  readonly table: Table;
  /** Absent when --key describes the table and nothing is sent. */
  readonly target?: Target;
  /** Set while `table` is only planned, and is still to be created. */
  readonly newTable?: TableSpec;
  /** Whether this run made the table. */
  readonly created: boolean;
  readonly plan: EncodePlan;
  /** A few rows from across the input, with fingerprints. */
  readonly samples: Chunk[];
}

export interface SendingJob extends Job {
  readonly target: Target;
  readonly client: TableClient;
}
