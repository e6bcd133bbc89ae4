import type { Run } from '../../pipeline/run.js';
import { Writer } from '../../pipeline/writer.js';
import { Accounts } from '../shared/accounts.js';
import { compareWithTable } from '../shared/compare/compare.js';
import { isKnownToBeEmpty } from '../shared/compare/when.js';
import { differingRows, writeDifferences } from '../shared/compare/write-differences.js';
import { lockJob } from '../shared/job-lock.js';
import { createTable, openSendingJob } from '../shared/open-job.js';
import { checkOutputNames } from '../shared/output-names.js';
import { checkCapacityEarly, planNewTable, provideCapacity } from '../shared/raising.js';
import { refuseWrongKey } from '../shared/wrong-key.js';
import { Deletion } from './deletion.js';

export const initial = () => ({ added: 0, changed: 0, unchanged: 0, deleted: 0, wcuSaved: 0 });

export async function stages(run: Run): Promise<undefined> {
  const { input, deleteMissing, dryRun } = run.settings;
  const planned = await openSendingJob(run, { input: input!, rereads: true });
  await checkCapacityEarly(planned);
  if (planned.newTable) await checkOutputNames(planned);
  const deletion = deleteMissing ? await Deletion.open(planned) : undefined;
  const isEmpty = await isKnownToBeEmpty(planned);
  (await refuseWrongKey(planned, { indexesKeysFirst: true }))?.discard();

  const writingPlan = await planNewTable(planned);
  const job = await createTable(planned);
  await lockJob(job);
  const accounts = new Accounts(job);
  const observers = deletion ? [deletion] : [];
  const comparison = await compareWithTable(job, accounts, { isEmpty, observers, missingItems: deletion });
  await deletion?.prepare(comparison);
  const writer = dryRun ? undefined : await Writer.open(job);
  await provideCapacity(
    job,
    { ...differingRows(comparison), deletes: comparison.changes.deleted },
    writer,
    writingPlan,
  );
  if (!writer) {
    await writeDifferences(job, accounts, comparison);
    return;
  }

  await comparison.undo?.save(job);
  await writeDifferences(job, accounts, comparison, writer);
  await deletion?.delete(writer, comparison.undo);
  await comparison.undo?.finish(job);
}
