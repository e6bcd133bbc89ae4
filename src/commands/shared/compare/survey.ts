// The first pass of a comparison, which notes the key and the fingerprint of every row.
import { ItemTotals } from '../../../capacity/estimate/item-totals.js';
import type { Chunk } from '../../../encode/chunk.js';
import type { EncodePlan } from '../../../encode/plan.js';
import { DigestFilter } from '../../../ledger/digest-filter.js';
import type { KeyIndex } from '../../../ledger/key-index.js';
import type { Job } from '../../../pipeline/job.js';
import { readThrough } from '../../../pipeline/passes.js';
import { Rereading } from '../../../pipeline/rereading.js';
import type { Accounts } from '../accounts.js';

export interface Survey {
  rows: Rereading;
  keys: KeyIndex;
  filter: DigestFilter;
  totals: ItemTotals;
  /** Whether the filter holds the fingerprints. See `SurveyOptions`. */
  trustsFingerprints: boolean;
}

interface SurveyOptions {
  /** An item with the fingerprint of its row needs no closer look. */
  trustsFingerprints: boolean;
  /** What `visit` needs of the rows. */
  plan?: Partial<EncodePlan>;
  /** Sees each chunk before it is noted. */
  visit(chunk: Chunk, keys: KeyIndex): void;
}

export async function surveyInput(job: Job, accounts: Accounts, options: SurveyOptions): Promise<Survey> {
  const { trustsFingerprints, plan, visit } = options;
  const rows = new Rereading(job);
  const keys = accounts.keyIndex('contents');
  const filter = new DigestFilter();
  const totals = new ItemTotals(job.table.capacities.length);

  function note(chunk: Chunk): void {
    visit(chunk, keys);
    keys.addRows(chunk);
    totals.add(chunk);
    for (let at = 0; at < chunk.index.length; at += chunk.stride) {
      filter.add(chunk.keyWordOf(at, 0), chunk.keyWordOf(at, 1));
      if (trustsFingerprints) filter.add(chunk.fingerprintWordOf(at, 0), chunk.fingerprintWordOf(at, 1));
    }
  }
  await readThrough(job, rows.first({ fingerprints: true, ...plan }), note, await accounts.ledger());
  return { rows, keys, filter, totals, trustsFingerprints };
}
