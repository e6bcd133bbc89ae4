import { ScanCommand } from '../dynamodb/sdk.js';
import { explain } from '../dynamodb/service-errors.js';
import { DdbloadError } from '../errors.js';
import type { SendingJob } from '../job/job.js';

/** A bench overwrites and deletes keys of its own making, and others must not see that. */
export async function refuseRealTable({ table, target }: SendingJob): Promise<void> {
  const refuse = (fault: string) => {
    throw new DdbloadError(
      'guard',
      `${table.name} ${fault}, so bench will not write to it. Use an empty table, or --create-table with a new name.`,
    );
  };
  if (table.hasStream) refuse('has a stream');
  if (table.replicaRegions.length > 0) refuse('has replicas');
  // The reported count may be hours old.
  const scan = new ScanCommand({ TableName: table.reference, Limit: 1, ConsistentRead: true });
  const { Items = [] } = await target.connection.client.send(scan).catch((error) => {
    throw explain(error, { action: 'dynamodb:Scan', table: table.reference, place: target.place });
  });
  if (Items.length > 0 || table.itemCount > 0) refuse(Items.length > 0 ? 'has items' : 'reports items');
}
