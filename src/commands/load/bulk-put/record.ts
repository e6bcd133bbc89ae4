// What the state folder knows of a table's load through Bulk Put Items, so that a later run can take it over.
// Each step is recorded before it is taken: the staging folder before the first upload, and the request before the start.
import { randomUUID } from 'node:crypto';
import { DdbloadError } from '../../../errors.js';
import type { Fault } from '../../../ledger/ledger.js';
import type { RowCounts, Summary } from '../../../summary.js';
import type { BulkPutRequest } from '../../../table/bulk-operations.js';
import type { Table } from '../../../table/table.js';
import { within } from '../../../util/files/location.js';
import type { StateStore } from '../../../util/files/store.js';
import { bulkPutStateName } from '../../shared/job-identity.js';

const VERSION = 1;

export const newStagingFolder = (prefix: string): string => within(prefix, `ddbload-${randomUUID()}/`);

/** All that is in a record's folder gets removed, so a damaged record must not name any other. */
const isStagingFolder = (folder: string) => /^s3:\/\/.+\/ddbload-[0-9a-f-]{36}\/$/.test(folder);

export interface RowFault extends Fault {
  source: number;
  ordinal: number;
}

/** What a run knew when it had staged its rows. */
export interface Staged {
  request: BulkPutRequest;
  /** In milliseconds. */
  requestedAt: number;
  /** The names of the parts. */
  parts: string[];
  /** The staged rows count as unsent. */
  rows: RowCounts;
  textBytes: number;
  /** An estimate, for when DynamoDB reports no usage. */
  billedBytes: number;
  /** The valid rows that the comparison rejected. */
  faults: RowFault[];
  /** What the comparison found, which cannot be found again once the operation has changed the table. */
  findings: Partial<Summary>;
}

export interface BulkPutRecord {
  /** A hash of the input and the options. Absent if no later run may take this one over. */
  job?: string;
  folder: string;
  staged?: Staged;
  arn?: string;
  /** Set in place of the last two once the load has succeeded, and only the folder is left to remove. */
  outcome?: Partial<Summary>;
}

export class RecordFile {
  private readonly name: string;

  constructor(
    private readonly store: StateStore,
    table: Table,
  ) {
    this.name = `${bulkPutStateName(table)}.json`;
  }

  async read(): Promise<BulkPutRecord | undefined> {
    const text = await this.store.read(this.name);
    if (text === undefined) return undefined;
    try {
      const { version, ...record } = JSON.parse(text);
      if (version === VERSION && isStagingFolder(record.folder)) return record;
    } catch {
      // Reported below.
    }
    const problem = `${within(this.store.location, this.name)} is damaged, or from a newer ddbload`;
    throw new DdbloadError('state', `${problem}. Upgrade, or remove it once the table has no bulk operation running.`);
  }

  save(record: BulkPutRecord): Promise<void> {
    return this.store.write(this.name, JSON.stringify({ version: VERSION, ...record }));
  }

  remove(): Promise<void> {
    return this.store.remove(this.name);
  }
}
