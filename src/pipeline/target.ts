// The run's table and the ways to reach it. This is where the SDK comes in, so it is loaded after the workers start.

import { findAbandonedRaise } from '../capacity/abandoned.js';
import type { CapacityContext } from '../capacity/context.js';
import { pricesFor } from '../capacity/prices.js';
import { DdbloadError } from '../errors.js';
import { flagWords } from '../options/catalog.js';
import { TableClient } from '../table/client.js';
import { type Connection, type ConnectionOptions, connect, regionOfArn } from '../table/connection.js';
import { describeTable, describeWhenUsable, findTable, placeOf } from '../table/describe.js';
import { DescribeTimeToLiveCommand, ScanCommand } from '../table/sdk.js';
import { explain } from '../table/service-errors.js';
import type { Table } from '../table/table.js';
import type { TableSpec } from '../table/table-spec.js';
import { orAbort } from '../util/abortable.js';
import { GIVE_UP_MS, retry } from '../util/retry.js';
import { shellWord } from '../util/text.js';
import type { WorkerPool } from './pool.js';
import type { Run } from './run.js';

/** A folder can be opened only once, so a source and a target in it share the server. */
const embeddedUrls = new WeakMap<Run, string>();

/** Undefined unless the run's tables are embedded ones. */
async function embeddedUrlOf(run: Run): Promise<string | undefined> {
  const { local, localDir, createTable, dryRun } = run.settings;
  if ((local || localDir) && !embeddedUrls.has(run)) {
    const { startEmbedded } = await import('../local/embedded.js');
    const createsFolder = createTable === true && !dryRun && run.command !== 'check';
    const server = await startEmbedded(localDir, { createsFolder, limits: run.isSeeding ? 'configured' : true });
    run.defer(() => server.stop());
    embeddedUrls.set(run, server.endpoint);
  }
  return embeddedUrls.get(run);
}

export class Target {
  #holdsItems: Promise<boolean> | undefined;

  private constructor(
    private readonly run: Run,
    readonly connection: Connection,
    readonly reference: string,
    /** An input `ddb://TABLE` is only read, and its capacity is never raised. */
    readonly isSource = false,
  ) {}

  static async open(run: Run): Promise<Target> {
    const connection = await connect(run.settings, await embeddedUrlOf(run));
    run.defer(() => connection.client.destroy());
    if (connection.embedded) run.track(() => ({ simulated: true }));
    return new Target(run, connection, run.settings.table!);
  }

  /** The table of an input `ddb://TABLE`. What the `--source-*` options leave open is as for the target. */
  static async openSource(run: Run, reference: string): Promise<Target> {
    const { settings } = run;
    const { sourceRegion, sourceProfile, sourceEndpointUrl, sourceClient } = settings;
    const isElsewhere = Boolean(sourceRegion || sourceProfile || sourceEndpointUrl || sourceClient);
    if (settings.local && !isElsewhere) {
      const remedy = 'Say where it is with --source-region, --source-profile or --source-endpoint-url';
      throw new DdbloadError('usage', `--local starts with no tables, so it has no ${reference}. ${remedy}.`);
    }
    const besideTarget: ConnectionOptions = {
      table: reference,
      region: sourceRegion ?? regionOfArn(reference) ?? settings.region ?? regionOfArn(settings.table),
      profile: sourceProfile ?? settings.profile,
      endpointUrl: sourceEndpointUrl ?? settings.endpointUrl,
      client: sourceProfile ? undefined : settings.client,
    };
    const options = sourceClient ? { table: reference, client: sourceClient } : besideTarget;
    const connection = await connect(options, isElsewhere ? undefined : await embeddedUrlOf(run));
    run.defer(() => connection.client.destroy());
    return new Target(run, connection, reference, true);
  }

  get isEmbedded(): boolean {
    return this.connection.embedded;
  }

  /** Undefined for the embedded table. */
  get region(): string | undefined {
    return this.isEmbedded ? undefined : this.connection.region;
  }

  /** The region, or the endpoint if that is not AWS's own. */
  get place(): string {
    return placeOf(this.connection);
  }

  describe(): Promise<Table> {
    return describeTable(this.connection, this.reference);
  }

  /** Waits for a table that is still being created. */
  describeWhenUsable(): Promise<Table> {
    return describeWhenUsable(this.connection, this.reference, this.run.notify, this.run.signal);
  }

  /** Undefined if there is no such table. */
  find(): Promise<Table | undefined> {
    return findTable(this.connection, this.reference);
  }

  /** Asks the table itself, since the count that it reports may be hours old. A run asks once, before it writes. */
  holdsItems(): Promise<boolean> {
    this.#holdsItems ??= this.#scanOneItem();
    return this.#holdsItems;
  }

  async #scanOneItem(): Promise<boolean> {
    const { connection, run } = this;
    const scan = new ScanCommand({ TableName: this.reference, Limit: 1, ConsistentRead: true });
    const request = () => connection.client.send(scan, { abortSignal: run.signal });
    const { Items = [], LastEvaluatedKey } = await retry(request, {
      signal: run.signal,
      limitMs: run.settings.giveUpAfter,
    }).catch((error) => {
      run.signal.throwIfAborted();
      throw explain(error, { action: 'dynamodb:Scan', table: this.reference, place: this.place });
    });
    return Items.length > 0 || LastEvaluatedKey !== undefined;
  }

  async ensure(spec: TableSpec, deletesCreated = false): Promise<{ table: Table; created: boolean }> {
    const { run, connection } = this;
    const { ensureTable, deleteTable } = await import('../table/create-table.js');
    return ensureTable(connection, this.reference, spec, run.notify, run.signal, () => {
      if (deletesCreated) run.defer(() => deleteTable(connection, { reference: this.reference }));
      else run.track(() => ({ hasChangedSomething: !run.settings.local }));
    });
  }

  /** Undefined also when the question may not be asked. */
  async ttlAttribute(): Promise<string | undefined> {
    const asked = this.connection.client.send(new DescribeTimeToLiveCommand({ TableName: this.reference }));
    const description = (await asked.catch(() => undefined))?.TimeToLiveDescription;
    return description?.TimeToLiveStatus?.startsWith('ENABL') ? description.AttributeName : undefined;
  }

  tableClient(pool: WorkerPool, table: Table): TableClient {
    return new TableClient(pool, this.connection, table, this.run.settings.giveUpAfter ?? GIVE_UP_MS);
  }

  async abandonedRaise(table: Table): Promise<string | undefined> {
    return findAbandonedRaise(await this.capacityContext(table));
  }

  /** Another ddbload command on this table, as the user would type it. */
  commandLine(...words: string[]): string {
    const { table, profile, endpointUrl, localDir, stateDir } = this.run.settings;
    const where = flagWords({ table, region: this.region, profile, endpointUrl, localDir, stateDir });
    return ['ddbload', ...words.map(shellWord), ...where].join(' ');
  }

  /** The table is described first, unless the caller has done that. */
  async capacityContext(described?: Table): Promise<CapacityContext> {
    const { connection, run } = this;
    const table = described ?? (await orAbort(this.describe(), run.signal));
    return {
      connection,
      table,
      store: run.store,
      notify: run.notify,
      prices: pricesFor(table, run.settings.prices),
      restoreCommand: this.commandLine('restore'),
    };
  }
}
