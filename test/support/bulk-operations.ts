// A fake of DynamoDB's bulk operations, in front of a database. It reads the staged objects from S3, puts their items
// into the table, and writes its manifest and reports to S3, as the documentation says that DynamoDB does.
import { randomUUID } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { DynamoDB } from '@aws-sdk/client-dynamodb';
import type { S3 } from '@aws-sdk/client-s3';
import { onTestFinished } from 'vitest';
import { toNdjson } from './cli.js';
import type { Faulty, Request } from './faulty.js';
import type { Json } from './wire.js';

const ACCOUNT = '111122223333';
const FIELDS = ['Item', 'ConditionExpression', 'ExpressionAttributeNames', 'ExpressionAttributeValues'];

const isRunning = ({ BulkOperationStatus: status }: Json) => status === 'IN_PROGRESS' || status === 'CANCELLING';
const refusal = (name: string) => ({ status: 400, body: { __type: `x#${name}`, message: name } });

export class FakeBulkOperations {
  readonly operations: Json[] = [];
  objectsRead = 0;
  /** Every line that has been read. */
  readonly lines: Json[] = [];
  /** What goes wrong with a line, given its item and how many lines came before it. */
  fault: (item: Json, linesBefore: number) => 'refuse' | 'abandon' | 'fail' | undefined | false = () => undefined;
  /** An operation waits once it has processed this many lines, until that changes or it is cancelled. */
  pauseAfter = Number.POSITIVE_INFINITY;
  /** The output that is lost. */
  withholds: RegExp | undefined;
  /** Is called once a start call has taken effect, and before it is answered. */
  onStart: () => void = () => {};
  readonly #work: Promise<void>[] = [];

  constructor(
    front: Faulty,
    private readonly database: DynamoDB,
    private readonly s3: S3,
  ) {
    front.answer = (request) => this.#answer(request);
    onTestFinished(async () => {
      for (const operation of this.operations.filter(isRunning)) operation.BulkOperationStatus = 'CANCELLING';
      await this.ended();
    });
  }

  async ended(): Promise<void> {
    await Promise.all(this.#work);
  }

  #answer({ operation: name, json }: Request): { status: number; body: Json } | undefined {
    const ok = (body: Json) => ({ status: 200, body });
    const operation = this.operations.find(({ BulkOperationArn }) => BulkOperationArn === json.BulkOperationArn);
    switch (name) {
      case 'StartBulkPutItems': {
        const repeated = this.operations.find(({ ClientToken }) => ClientToken === json.ClientToken);
        if (repeated && repeated.request !== JSON.stringify(json))
          return refusal('IdempotentParameterMismatchException');
        if (!repeated && this.operations.some(isRunning)) return refusal('ResourceInUseException');
        return ok({ BulkOperationDescription: repeated ?? this.#start(json) });
      }
      case 'DescribeBulkOperation':
        return operation ? ok({ BulkOperationDescription: operation }) : refusal('ResourceNotFoundException');
      case 'CancelBulkOperation':
        if (operation.BulkOperationStatus !== 'IN_PROGRESS') return refusal('ValidationException');
        operation.BulkOperationStatus = 'CANCELLING';
        return ok(operation);
      case 'ListBulkOperations': {
        const at = Number(json.NextToken ?? 0);
        const NextToken = at + 1 < this.operations.length ? String(at + 1) : undefined;
        return ok({ BulkOperationsSummaryList: this.operations.slice(at, at + 1), NextToken });
      }
      default:
        return undefined;
    }
  }

  #start(request: Json): Json {
    const operation = {
      ...request,
      request: JSON.stringify(request),
      BulkOperationArn: `arn:aws:dynamodb:us-east-1:${ACCOUNT}:bulk-operation/${randomUUID()}`,
      BulkOperationStatus: 'IN_PROGRESS',
      TableDetails: [{ TableName: request.TableName }],
      StartTime: Date.now() / 1000,
      ProcessedItemCount: 0,
      FailedItemCount: 0,
      BulkOperationUsage: [{ BulkPutBytes: 0 }],
    };
    this.operations.push(operation);
    this.#work.push(this.#run(operation));
    this.onStart();
    return operation;
  }

  /** Returns the line of the object's manifest. */
  async #readObject(operation: Json, Key: string, reports: Record<string, Json[]>): Promise<Json> {
    const Bucket = operation.InputS3Configuration.S3Bucket;
    const inputSourceArn = `arn:aws:s3:::${Bucket}/${Key}`;
    const packed = await (await this.s3.getObject({ Bucket, Key })).Body!.transformToByteArray();
    const lines = gunzipSync(packed).toString().trimEnd().split('\n');
    const report = (kind: string, message: string, itemIndex?: number) =>
      reports[kind]!.push({ itemLocation: { inputSourceArn, itemIndex }, errorMessages: [message] });
    this.objectsRead++;
    let done = 0;
    for (; done < lines.length; done++) {
      while (operation.ProcessedItemCount >= this.pauseAfter && operation.BulkOperationStatus === 'IN_PROGRESS')
        await new Promise((resolve) => setTimeout(resolve, 10));
      if (operation.BulkOperationStatus === 'CANCELLING' || operation.FailureCode) break;
      const line = JSON.parse(lines[done]!);
      const hasUnknownField = Object.keys(line).some((field) => !FIELDS.includes(field));
      const fault = hasUnknownField ? 'abandon' : this.fault(line.Item, operation.ProcessedItemCount);
      this.lines.push(line);
      if (fault === 'fail') {
        Object.assign(operation, { FailureCode: 'InternalServerError', FailureMessage: 'It broke.' });
        break;
      }
      operation.ProcessedItemCount++;
      if (fault) operation.FailedItemCount++;
      if (fault === 'abandon') {
        report('errors', 'Unable to parse the object');
        break;
      }
      if (fault === 'refuse') {
        report('errors', 'Item collection is too large', done);
        continue;
      }
      try {
        await this.database.putItem({ TableName: operation.TableName, ...line });
        operation.BulkOperationUsage[0].BulkPutBytes += 1024;
      } catch (error) {
        if ((error as Error).name !== 'ConditionalCheckFailedException') throw error;
        report('condition-check-failures', 'The conditional request failed', done);
      }
    }
    const fileProcessingStatus = done === lines.length ? 'FULLY_PROCESSED' : 'PARTIALLY_PROCESSED';
    return { inputSourceArn, fileProcessingStatus, processedRanges: done > 0 ? [[0, done - 1]] : [] };
  }

  async #run(operation: Json): Promise<void> {
    const { InputS3Configuration: input, OutputS3Configuration: output } = operation;
    const { Contents = [] } = await this.s3.listObjectsV2({ Bucket: input.S3Bucket, Prefix: input.S3KeyPrefix });
    const reports: Record<string, Json[]> = { errors: [], 'condition-check-failures': [] };
    const manifest = [];
    for (const { Key } of Contents) manifest.push(await this.#readObject(operation, Key!, reports));

    const root = `${output.S3KeyPrefix}AWSDynamoDB/BulkOperation/${ACCOUNT}:${operation.BulkOperationArn.split('/')[1]}`;
    const put = (Key: string, Body: Buffer) =>
      this.withholds?.test(Key) || this.s3.putObject({ Bucket: output.S3Bucket, Key, Body });
    await put(`${root}/manifest-files.json`, Buffer.from(toNdjson(manifest)));
    for (const [kind, lines] of Object.entries(reports))
      if (lines.length > 0) await put(`${root}-0/output/${kind}/output-00000.json.gz`, gzipSync(toNdjson(lines)));

    if (operation.FailureCode) operation.BulkOperationStatus = 'FAILED';
    else if (operation.BulkOperationStatus === 'CANCELLING') operation.BulkOperationStatus = 'CANCELLED';
    else operation.BulkOperationStatus = operation.FailedItemCount > 0 ? 'COMPLETED_WITH_ERRORS' : 'COMPLETED';
  }
}
