import { REJECTS } from '../../ledger/rejects-format.js';
import type { SendingJob } from '../../pipeline/job.js';
import { rejectsPathOf } from './accounts.js';
import { chosenUndoFile } from './compare/undo-recorder.js';
import { REPORT } from './report.js';

/** Each output checks its name when it is opened. For a new table that is too late: a refusal would leave the table behind. */
export async function checkOutputNames(job: SendingJob): Promise<void> {
  const { settings, outputs } = job.run;
  if (settings.rejects) await outputs.check(rejectsPathOf(job), REJECTS);
  if (settings.report) await outputs.check(settings.report, REPORT);
  await chosenUndoFile(job);
}
