// A table export to S3, or a local copy of one, is read through its manifests, so that nothing can be missing unseen.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { DdbloadError } from '../../errors.js';
import { readAhead } from '../../util/read-ahead.js';
import { count } from '../../util/text.js';
import type { JsonLayout } from '../layout.js';
import type { ByteSource } from '../source.js';
import { inNaturalOrder, SUMMARY } from './listing.js';
import { readRange } from './stream.js';

const FILE_LIST = 'manifest-files.json';
const CHANGES: JsonLayout = { kind: 'json', values: 'dynamodb', wrapper: [], isIncremental: true };
const LOOK_UPS_AT_ONCE = 16;

export interface TableExport {
  folder: string;
  files: ByteSource[];
  tableId?: string;
  tableArn?: string;
  /** For an incremental export, the first moment that it covers, in epoch milliseconds. */
  from?: number;
  /** The moment at which it leaves the table. NaN if the summary of a full export does not say. */
  to: number;
}

/** Looks for a file that is not in the listing. */
type FindFile = (name: string) => Promise<ByteSource | undefined>;

interface Summary {
  itemCount: number;
  outputFormat?: string;
  exportType?: string;
  tableId?: string;
  tableArn?: string;
  exportTime?: string;
  exportFromTime?: string;
  exportToTime?: string;
}

interface DataFile {
  itemCount: number;
  md5Checksum: string;
  dataFileS3Key: string;
}

const damaged = (name: string, fault: string) =>
  new DdbloadError('input', `${name} ${fault}. Copy the whole export again.`);

const readWhole = (file: ByteSource) => readRange(file, 0, file.size!);

/** The summary is one object and the file list has one a line; both carry item counts. */
function parseEntry<T extends { itemCount: number }>(name: string, text: string, strings: (keyof T)[] = []): T {
  try {
    const entry = JSON.parse(text) as T;
    if (Number.isInteger(entry.itemCount) && strings.every((key) => typeof entry[key] === 'string')) return entry;
  } catch {
    // Reported below, like any other wrong shape.
  }
  throw damaged(name, 'is not a manifest of a DynamoDB export');
}

function checkSupported(name: string, { outputFormat = 'DYNAMODB_JSON' }: Summary): void {
  if (outputFormat !== 'DYNAMODB_JSON') {
    const format = outputFormat === 'ION' ? 'Amazon Ion' : outputFormat;
    throw new DdbloadError(
      'input',
      `${name} describes an export in ${format}, which is not read. Export as DynamoDB JSON.`,
    );
  }
}

const isUnset = (value: unknown): boolean =>
  !value || (typeof value === 'object' && Object.values(value).every(isUnset));

/** An export can select items and attributes. The summary's field for that is not documented, so any likely name counts. */
function omissionsOf(summary: Summary): Pick<ByteSource, 'missingRows' | 'missingAttributes'> {
  const selection = Object.entries(summary).filter(
    ([name, value]) => /filter|projection|keyCondition/i.test(name) && !isUnset(value),
  );
  if (selection.length === 0) return {};
  const described = JSON.stringify(selection, (_, value) => (isUnset(value) ? undefined : value));
  const isProjected = /projection/i.test(described);
  const isFiltered = !isProjected || /filterExpression|keyCondition/i.test(described);
  return {
    missingRows: isFiltered ? 'is part of a filtered export' : undefined,
    missingAttributes: isProjected ? 'is part of an export of only some attributes' : undefined,
  };
}

function withChecksum(file: ByteSource, { itemCount, md5Checksum: md5 }: DataFile): ByteSource {
  async function* readChecked() {
    const hash = createHash('md5');
    for await (const block of file.read()) {
      hash.update(block);
      yield block;
    }
    if (hash.digest('base64') !== md5) throw damaged(file.name, 'does not have the checksum that its manifest gives');
  }
  return {
    ...file,
    exported: { itemCount },
    read: (start = 0, end = Infinity) => (start === 0 && end >= file.size! ? readChecked() : file.read(start, end)),
  };
}

function periodOf(name: string, summary: Summary): Pick<TableExport, 'from' | 'to'> {
  const { exportType, exportTime = '', exportFromTime = '', exportToTime = '' } = summary;
  if (exportType !== 'INCREMENTAL_EXPORT') return { to: Date.parse(exportTime) };
  const [from, to] = [Date.parse(exportFromTime), Date.parse(exportToTime)];
  if (from < to) return { from, to };
  throw damaged(name, 'describes an incremental export, but not the time that it covers');
}

/** S3 has no `..`, so it is used only where the name does not show the parent. */
const parentOf = (folder: string): string =>
  /(^|[\\/])\.{0,2}[\\/]?$/.test(folder.replace(/[\\/]$/, '')) ? `${folder}../` : folder.replace(/[^\\/]+[\\/]$/, '');

/** The export that has its summary in `folder`, with its data files picked from `files`. */
export async function readExport(folder: string, files: ByteSource[], findFile: FindFile): Promise<TableExport> {
  const byName = new Map(files.map((file) => [file.name, file]));
  function required(path: string): ByteSource {
    const file = byName.get(folder + path);
    if (!file) throw damaged(folder + path, 'is part of the export, but is missing');
    return file;
  }
  async function readManifest(path: string): Promise<string> {
    const bytes = await readWhole(required(path));
    // The service writes .md5, and its guide says .checksum. Copies often have neither.
    for (const extension of ['.md5', '.checksum']) {
      const checksum = byName.get(folder + path.replace('.json', extension));
      if (checksum && String(await readWhole(checksum)).trim() !== createHash('md5').update(bytes).digest('base64')) {
        throw damaged(folder + path, `does not have the checksum that ${basename(checksum.name)} gives`);
      }
    }
    return String(bytes);
  }

  const summary = parseEntry<Summary>(folder + SUMMARY, await readManifest(SUMMARY));
  checkSupported(folder + SUMMARY, summary);
  const entries = (await readManifest(FILE_LIST))
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => parseEntry<DataFile>(folder + FILE_LIST, line, ['md5Checksum', 'dataFileS3Key']));
  const listed = entries.reduce((sum, entry) => sum + entry.itemCount, 0);
  if (listed !== summary.itemCount) {
    const fault = `counts ${count(summary.itemCount)} items, but the files in ${FILE_LIST} hold ${count(listed)}`;
    throw damaged(folder + SUMMARY, fault);
  }
  // Each file holds the keys of one partition, and no key comes twice.
  const shared = { group: folder + SUMMARY, ...omissionsOf(summary) };
  const period = periodOf(folder + SUMMARY, summary);
  async function dataFile(entry: DataFile): Promise<ByteSource> {
    // The keys say where the export was first written, and it may have been moved since.
    const path = `data/${basename(entry.dataFileS3Key)}`;
    if (period.from === undefined) return { ...withChecksum(required(path), entry), ...shared };
    // Incremental exports share one data folder, which lies beside their own.
    const name = parentOf(folder) + path;
    const file = byName.get(folder + path) ?? byName.get(name) ?? (await findFile(name));
    if (!file) throw damaged(name, 'is part of the export, but is missing');
    return { ...withChecksum(file, entry), ...shared, layout: CHANGES, isIncremental: true };
  }
  const dataFiles: ByteSource[] = [];
  for await (const file of readAhead(entries, LOOK_UPS_AT_ONCE, dataFile)) dataFiles.push(file);
  return { folder, files: inNaturalOrder(dataFiles), tableId: summary.tableId, tableArn: summary.tableArn, ...period };
}
