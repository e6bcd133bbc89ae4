// The main thread's end of one table's requests. A run may have several clients, each with its own table, endpoint,
// region and credentials, and all on one pool of workers.
import { type DdbloadError, messageOf } from '../errors.js';
import { orAbort } from '../util/abortable.js';
import { type RetryOptions, retry } from '../util/retry.js';
import type { Connection } from './connection.js';
import { describeTable, placeOf, takesGzip } from './describe.js';
import type { Credentials, Endpoint, EndpointAccess } from './http/endpoint.js';
import { type Failure, INTERNAL_FAILURE, type Reply } from './http/signed-client.js';
import { Line } from './line.js';
import { isLoopbackUrl } from './network.js';
import { ProgressWatch } from './progress-watch.js';
import { type Action, type BatchResult, isBatchWrite, type RequestTable } from './requests/action.js';
import { packBatches, type RowRef } from './requests/batches.js';
import { conditionalWrite } from './requests/expressions.js';
import type { ScanPage, ScanPageRequest, ScanTask } from './requests/scan-page.js';
import type { SendTask, TableTask } from './requests/task.js';
import { explain } from './service-errors.js';
import { isEmulator, type Table } from './table.js';

/** The SDK's provider refreshes credentials minutes ahead of their expiry, so asking this often is enough. */
const CREDENTIALS_EVERY_MS = 1000;
/** A Date header is exact to a second, and the service allows five minutes. */
const SKEW_WORTH_CORRECTING_MS = 60_000;
const GET = { verb: 'compare' } as const;

/** Makes one attempt at a page when the caller's budget allows, and learns from its reply. */
export type Pace = (attempt: () => Promise<Reply<ScanPage>>, signal: AbortSignal) => Promise<Reply<ScanPage>>;

/** What a client needs of the run's worker pool. */
interface Workers {
  run(name: 'send', task: SendTask): Promise<Reply<BatchResult>[]>;
  run(name: 'scan', task: ScanTask): Promise<Reply<ScanPage>>;
}

let clientsMade = 0;

export class TableClient {
  readonly line: Line;
  readonly #id = clientsMade++;
  readonly #target: RequestTable;
  readonly #endpoint: Endpoint;
  readonly #watch: ProgressWatch;
  #credentials: Credentials | undefined;
  #refreshing: Promise<unknown> | undefined;
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #areCredentialsStale = false;
  #clockOffsetMs: number;

  constructor(
    private readonly pool: Workers,
    private readonly connection: Connection,
    /** As just described through this connection, which is how its endpoint is known. */
    table: Table,
    giveUpMs: number,
  ) {
    const globalIndexes = table.capacities.flatMap(({ index }) => index ?? []);
    this.#target = { table: table.reference, key: table.key, globalIndexes };
    this.#endpoint = connection.endpoint()!;
    this.#clockOffsetMs = connection.client.config.systemClockOffset;
    this.#watch = new ProgressWatch(giveUpMs);
    this.line = new Line({
      isLocal: isEmulator(table) || isLoopbackUrl(this.#endpoint.origin),
      takesGzip: () => takesGzip(connection, table.reference),
    });
  }

  describe(): Promise<Table> {
    return describeTable(this.connection, this.#target.table);
  }

  /**
   * Writes or reads each batch once, and gives a reply for each. It never rejects: the caller passes every reply to
   * `review`, and decides when to send failed rows again. A batch that is still unsent at `sendBefore` fails instead.
   */
  send(action: Action, rows: RowRef[][], sendBefore?: number): Promise<Reply<BatchResult>[]> {
    const batches = packBatches(rows);
    return this.#call(rows.length, (task) => this.pool.run('send', { ...task, action, batches, sendBefore }));
  }

  /** Reads the items of up to 100 rows, which must have fingerprints. It retries what may clear. */
  get(rows: RowRef[], signal: AbortSignal, attempts?: number): Promise<BatchResult> {
    return this.#untilAnswered(GET, () => this.send(GET, [rows]), { signal, attempts });
  }

  /** Reads one page of a Scan, and retries what may clear. `pace` wraps each attempt. See scan.ts for a whole table. */
  scanPage(page: ScanPageRequest, signal: AbortSignal, pace: Pace = (attempt) => attempt()): Promise<ScanPage> {
    const attempt = async () => {
      const [reply] = await this.#call(1, async (task) => [await this.pool.run('scan', { ...task, page })]);
      return reply!;
    };
    return this.#untilAnswered('scan', async () => [await pace(attempt, signal)], { signal });
  }

  #untilAnswered<T>(
    action: Action | 'scan',
    request: () => Promise<Reply<T>[]>,
    options: RetryOptions & { signal: AbortSignal },
  ): Promise<T> {
    let mayClear = false;
    const attempt = async () => {
      mayClear = false;
      const reply = (await orAbort(request(), options.signal))[0]!;
      this.review(reply, action, performance.now());
      if (!reply.failure) return reply.value;
      mayClear = reply.failure.kind !== 'refused';
      throw this.#explain(reply.failure, action);
    };
    // The limit on time is --give-up-after, which `review` applies.
    return retry(attempt, { ...options, limitMs: Number.POSITIVE_INFINITY, shouldRetry: () => mayClear });
  }

  /** A failed credential look-up and a crashed worker are failed requests like any other. */
  async #call<T>(requests: number, run: (task: TableTask) => Promise<Reply<T>[]>): Promise<Reply<T>[]> {
    const startedAt = performance.now();
    const failAll = (name: string, error: unknown, mayBeApplied: boolean): Reply<T>[] => {
      const failure: Failure = { kind: 'transient', name, message: messageOf(error), mayBeApplied };
      return new Array(requests).fill({ latencyMs: performance.now() - startedAt, failure });
    };
    try {
      const refreshing = this.#refreshCredentials();
      if (!this.#credentials || this.#areCredentialsStale) await refreshing;
    } catch (error) {
      return failAll('CredentialsProviderError', error, false);
    }
    // The embedded database is at no distance, so its line is never judged.
    if (!this.connection.embedded) this.line.sending(startedAt);
    const access: EndpointAccess = {
      endpoint: this.#endpoint,
      credentials: this.#credentials!,
      clockOffsetMs: this.#clockOffsetMs,
      timeoutMs: this.#watch.timeoutMs,
      compression: this.line.compression,
    };
    return run({ clientId: this.#id, access, target: this.#target }).catch((error) =>
      failAll(INTERNAL_FAILURE, error, true),
    );
  }

  #refreshCredentials(): Promise<unknown> | undefined {
    const isDue = !this.#credentials || performance.now() >= this.#refreshedAt + CREDENTIALS_EVERY_MS;
    if (this.#refreshing || !isDue) return this.#refreshing;
    this.#refreshing = this.connection.client.config
      .credentials({ forceRefresh: this.#areCredentialsStale })
      .then(({ accessKeyId, secretAccessKey, sessionToken }) => {
        this.#credentials = { accessKeyId, secretAccessKey, sessionToken };
        this.#areCredentialsStale = false;
      })
      .finally(() => {
        this.#refreshing = undefined;
        this.#refreshedAt = performance.now();
      });
    // While the old credentials work, nobody waits for this.
    this.#refreshing.catch(() => {});
    return this.#refreshing;
  }

  /** Corrects the clock or the credentials from a reply, and throws if the reply ends the run. */
  review(reply: Reply<unknown>, action: Action | 'scan', now: number): void {
    const { failure } = reply;
    if (failure?.kind === 'fatal') throw this.#explain(failure, action);
    if (failure) {
      const { clockOffsetMs = this.#clockOffsetMs, kind } = failure;
      if (Math.abs(clockOffsetMs - this.#clockOffsetMs) > SKEW_WORTH_CORRECTING_MS) this.#clockOffsetMs = clockOffsetMs;
      else if (kind === 'credentials' || kind === 'clock') this.#areCredentialsStale = true;
    }
    this.line.observe(reply);
    this.#watch.observe(reply, now);
  }

  #explain({ name, message, status, requestId }: Failure, action: Action | 'scan'): DdbloadError {
    // In the shape of the SDK's errors, so that one function words both.
    const error = Object.assign(new Error(message), { name, $metadata: { httpStatusCode: status, requestId } });
    const operation = `dynamodb:${this.#operationOf(action)}`;
    return explain(error, { action: operation, table: this.#target.table, place: placeOf(this.connection) });
  }

  #operationOf(action: Action | 'scan'): string {
    if (action === 'scan') return 'Scan';
    if (action.verb === 'compare') return 'BatchGetItem';
    return isBatchWrite(action) ? 'BatchWriteItem' : conditionalWrite(action, this.#target).name;
  }

  /** The budget that a throttling error names: 0 for the table, and then its global indexes. */
  budgetNamedBy({ resource }: Failure): number | undefined {
    if (resource === undefined) return undefined;
    const [, index = ''] = resource.split('/index/');
    return 1 + this.#target.globalIndexes.indexOf(index);
  }
}
