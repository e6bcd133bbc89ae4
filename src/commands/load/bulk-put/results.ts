// Reads an ended operation's output, and works out what became of each staged row.
import { createInterface } from 'node:readline';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Chunk } from '../../../encode/chunk.js';
import type { Fault } from '../../../ledger/ledger.js';
import { RowSet } from '../../../ledger/row-set.js';
import type { BulkOperation } from '../../../table/bulk-operations.js';
import type { Files } from '../../../util/files/files.js';
import { ORIGIN_BYTES, originAt } from '../../shared/parts.js';
import type { RowFault, Staged } from './record.js';
import type { Staging } from './staging.js';

interface ManifestLine {
  inputSourceArn: string;
  fileProcessingStatus: string;
  /** The first and the last line of each, from 0. */
  processedRanges?: [number, number][];
}

interface ReportLine {
  /** Without an index, the rest of the object was abandoned. */
  itemLocation: { inputSourceArn: string; itemIndex?: number };
  errorMessages?: string[];
}

/** What the output says of one part. */
interface PartReport {
  processed: [first: number, last: number][];
  errors: Map<number, string>;
  failedConditions: Set<number>;
  abandonedFor?: string;
}

/** The rows to reject, by their place in the input. */
export class RowFaults {
  readonly #single = new Map<string, Fault>();
  /** An abandoned part may have a million rows, all with one reason. */
  readonly #abandoned = new Map<string, RowSet>();

  get isEmpty(): boolean {
    return this.#single.size === 0 && this.#abandoned.size === 0;
  }

  add({ source, ordinal, code, reason }: RowFault): void {
    this.#single.set(`${source} ${ordinal}`, { code, reason });
  }

  addAbandoned(source: number, ordinal: number, cause: string): void {
    if (!this.#abandoned.has(cause)) this.#abandoned.set(cause, new RowSet());
    this.#abandoned.get(cause)!.add(source, ordinal);
  }

  of(chunk: Chunk, at: number): Fault | undefined {
    for (const [cause, rows] of this.#abandoned) {
      if (!rows.has(chunk, at)) continue;
      const reason = `not written, because Bulk Put Items abandoned the object that it was staged in (${cause})`;
      return { code: 'service', reason };
    }
    return this.#single.get(`${chunk.source} ${chunk.ordinalOf(at)}`);
  }
}

/** Of the staged rows. Those in none of the counts are not known to be written. */
export interface OperationResults {
  written: number;
  /** Their condition did not hold. */
  skipped: number;
  rejected: number;
  faults: RowFaults;
}

async function* linesOf<T>(files: Files, location: string): AsyncIterable<T> {
  const bytes = Readable.from(files.read(location));
  // A failure of either stream reaches the loop below through the last one.
  const input = location.endsWith('.gz') ? pipeline(bytes, createGunzip(), () => {}) : bytes;
  for await (const line of createInterface({ input })) if (line.trim()) yield JSON.parse(line);
}

/** By the name of the part. Undefined unless the output lists every row that the operation counts as failed. */
async function readOutput(files: Files, staging: Staging, failedRows: number) {
  const reports = new Map<string, PartReport>();
  function reportOf(arn: string): PartReport {
    const part = arn.slice(arn.lastIndexOf('/') + 1);
    if (!reports.has(part)) reports.set(part, { processed: [], errors: new Map(), failedConditions: new Set() });
    return reports.get(part)!;
  }
  let errorLines = 0;
  for (const location of await staging.list('output/')) {
    const name = location.slice(staging.folder.length);
    if (name.endsWith('/manifest-files.json')) {
      for await (const line of linesOf<ManifestLine>(files, location)) {
        const isWhole = line.fileProcessingStatus === 'FULLY_PROCESSED';
        const report = reportOf(line.inputSourceArn);
        report.processed = isWhole ? [[0, Number.POSITIVE_INFINITY]] : (line.processedRanges ?? []);
      }
    } else if (name.endsWith('.json.gz')) {
      const isOfConditions = name.includes('/condition-check-failures/');
      for await (const { itemLocation, errorMessages = [] } of linesOf<ReportLine>(files, location)) {
        const { inputSourceArn, itemIndex } = itemLocation;
        const report = reportOf(inputSourceArn);
        const reason = errorMessages.join('; ') || 'DynamoDB gave no reason';
        if (!isOfConditions) errorLines++;
        if (typeof itemIndex !== 'number') report.abandonedFor = reason;
        else if (isOfConditions) report.failedConditions.add(itemIndex);
        else report.errors.set(itemIndex, reason);
      }
    }
  }
  return errorLines >= failedRows ? reports : undefined;
}

function addPart(
  results: OperationResults,
  { processed, errors, failedConditions, abandonedFor }: PartReport,
  origins: Buffer,
) {
  const lines = origins.length / ORIGIN_BYTES;
  const isProcessed = new Uint8Array(lines);
  for (const [first, last] of processed) isProcessed.fill(1, first, last + 1);
  // Where an object was abandoned, the last line that DynamoDB counted may be the one at fault.
  if (abandonedFor && isProcessed.includes(1)) isProcessed[isProcessed.lastIndexOf(1)] = 0;
  for (let line = 0; line < lines; line++) {
    const error = errors.get(line);
    if (error) {
      const [source, ordinal] = originAt(origins, line);
      results.faults.add({ source, ordinal, code: 'service', reason: error });
      results.rejected++;
    } else if (failedConditions.has(line)) results.skipped++;
    else if (isProcessed[line]) results.written++;
    else if (abandonedFor) {
      results.faults.addAbandoned(...originAt(origins, line), abandonedFor);
      results.rejected++;
    }
  }
}

/** A row counts as written only if DynamoDB says that it processed the row, and reports nothing against it. */
export async function readResults(
  files: Files,
  staging: Staging,
  staged: Staged,
  operation: BulkOperation,
  hasConditions: boolean,
): Promise<OperationResults> {
  const { BulkOperationStatus: status, ProcessedItemCount = 0, FailedItemCount = 0 } = operation;
  const results = { written: 0, skipped: 0, rejected: 0, faults: new RowFaults() };
  if (status === 'COMPLETED' && ProcessedItemCount === staged.rows.unsent && !hasConditions)
    return { ...results, written: ProcessedItemCount };

  const reports = await readOutput(files, staging, FailedItemCount);
  for (const part of staged.parts) {
    const report = reports?.get(part);
    if (report) addPart(results, report, await staging.readOrigins(part));
  }
  return results;
}
