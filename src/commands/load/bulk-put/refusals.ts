// What Bulk Put Items cannot take, other than combinations of options.
import { obstacleToBulkPut } from '../../../capacity/estimate/importers.js';
import { DdbloadError } from '../../../errors.js';
import { flagWords } from '../../../options/catalog.js';
import type { Job, SendingJob } from '../../../pipeline/job.js';
import { type BulkOperation, BulkOperations, isRunning } from '../../../table/bulk-operations.js';
import { findTable } from '../../../table/describe.js';
import { isAccessDenied } from '../../../table/service-errors.js';
import { hasIncrementalExport } from '../../shared/incremental.js';
import { RecordFile } from './record.js';

type TableJob = Pick<SendingJob, 'run' | 'table' | 'target'>;

function cannotLoad(obstacle: string): DdbloadError {
  const problem = `Bulk Put Items cannot do this load: ${obstacle}`;
  return new DdbloadError('usage', `${problem}. Leave out --via and --staging to write the rows directly.`);
}

/** `textBytes` is the size of the rows as DynamoDB JSON, as far as it is known. */
export function refuseUnfitLoad({ run, table, input }: Job, textBytes = 0): void {
  if (hasIncrementalExport(input.sources)) throw cannotLoad('it cannot delete, which an incremental export needs');
  const obstacle = obstacleToBulkPut(table, textBytes, run.settings.mode);
  if (obstacle) throw cannotLoad(obstacle);
}

/** Only an ARN can lead to another account. A bare name always means the caller's own, so the two must agree. */
export async function refuseOtherAccount({ table, target }: TableJob): Promise<void> {
  if (!table.arn || table.reference === table.name) return;
  const own = await findTable(target.connection, table.name).catch((error) => {
    if (!isAccessDenied(error)) throw error;
  });
  if (own?.arn !== table.arn) throw cannotLoad("it takes only callers from the table's own account");
}

export function tableIsBusy({ run, table, target }: TableJob, { BulkOperationArn: arn }: BulkOperation): DdbloadError {
  const { profile, endpointUrl } = run.settings;
  const place = flagWords({ region: target.region, profile, endpointUrl }).join(' ');
  const problem = `A bulk operation is still writing to ${table.name}`;
  const remedy = `Wait for it to end, or stop it with: aws dynamodb cancel-bulk-operation --bulk-operation-arn ${arn} ${place}`;
  return new DdbloadError('table', `${problem}. ${remedy}`);
}

/**
 * For a run that writes directly. The operation of a run that was killed goes on, and could write over newer rows. Once it
 * has ended, nothing may reattach to it, because its counts no longer say what the table holds.
 */
export async function refuseWhileOperationRuns(job: TableJob): Promise<void> {
  const { run, target, table } = job;
  const file = new RecordFile(run.store, table);
  const record = await file.read();
  if (!record?.staged && !record?.outcome) return;
  if (record.staged) {
    const operations = new BulkOperations(target.connection, table, run.settings.giveUpAfter);
    const { arn } = record;
    const operation = await (arn ? operations.describe(arn, run.signal) : operations.findRunning(run.signal));
    if (operation && isRunning(operation)) throw tableIsBusy(job, operation);
  }
  // The next load through Bulk Put Items removes the folder.
  if (!run.settings.dryRun) await file.save({ folder: record.folder });
}
