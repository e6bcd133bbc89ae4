import { RowSet } from '../ledger/row-set.js';
import type { Chunk } from '../pipeline/chunk.js';
import type { Accounts } from './accounts.js';
import type { Job } from './job.js';
import { readThrough } from './passes.js';

/** A first pass over the input, which finds the last row of each key. */
export async function findLastRows(job: Job, accounts: Accounts, visit?: (chunk: Chunk) => void): Promise<RowSet> {
  const keys = accounts.keyIndex('positions');
  const note = (chunk: Chunk) => {
    keys.addRows(chunk);
    visit?.(chunk);
  };
  await readThrough(job, job.plan, note, accounts.ledger());
  const lastRows = new RowSet();
  accounts.countDuplicates(keys.scan((entries, lastRow) => lastRows.addEntry(entries, lastRow)));
  keys.close();
  return lastRows;
}
