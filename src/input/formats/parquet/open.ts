// Reads the footer, and cuts row groups into runs of rows that are decoded one at a time.
import { type ColumnMetaData, parquetMetadataAsync, parquetSchema, type RowGroup } from 'hyparquet';
import { DdbloadError } from '../../../errors.js';
import { sum } from '../../../util/numbers.js';
import type { ByteSource } from '../../source.js';
import { readRange } from '../../sources/stream.js';
import { type ByteAccess, ChunkReader, type ColumnPages, chunkRange } from './chunk-reader.js';
import { decompressInPlace, type ParquetPage } from './page.js';
import { namedRangeIndex, type RangeColumn } from './pandas-index.js';
import { type ParquetSchema, schemaOf, unreadable } from './schema.js';

/** A run of rows as plain data. Neighbouring groups share pages, so a group is cloned and never transferred. */
export interface ParquetGroup {
  file: string;
  /** Counted from 0 in the file. */
  firstRow: number;
  rows: number;
  schema: ParquetSchema;
  rangeIndex?: RangeColumn;
  /** One for each leaf of the schema. */
  columns: ColumnPages[];
  /** It has too many columns, or its pages are too large, to be copied to the workers. */
  isLarge: boolean;
}

export interface ParquetFile {
  columns: string[];
  rows: number;
  groups(fromRow: number): AsyncIterable<ParquetGroup>;
}

const MB = 1024 * 1024;
/** The bounds on how much DynamoDB JSON one group should make. */
const GROUP_BYTES = { least: 4 * MB, most: 16 * MB };
/** A worker must build a decoder for every column of every group. */
const MOST_COLUMNS_IN_WORKERS = 256;
/** Of a row group's stored bytes, about how many are fetched ahead. */
const READ_AHEAD_BYTES = 32 * MB;
/** A page cannot be decoded in parts, so one page of every column must fit in memory at once. */
const MAX_OPEN_PAGE_BYTES = 128 * MB;
/** Beyond its name and stored bytes, what a value adds to a line: its tag, and the growth of a number into digits. */
const VALUE_TEXT_BYTES = 20;

/** A small row group is fetched in one request, and a large one a window of each column at a time. */
async function accessTo(source: ByteSource, chunks: ColumnMetaData[]): Promise<ByteAccess> {
  const ranges = chunks.map(chunkRange);
  const first = Math.min(...ranges.map(({ start }) => start));
  const last = Math.max(...ranges.map(({ end }) => end));
  if (last - first > READ_AHEAD_BYTES) {
    const windowBytes = Math.ceil(READ_AHEAD_BYTES / chunks.length);
    return { read: (start, end) => readRange(source, start, end), windowBytes };
  }
  const bytes = await readRange(source, first, last);
  return { read: async (start, end) => bytes.subarray(start - first, end - first), windowBytes: bytes.length };
}

/** An estimate of the text that a whole column of a row group becomes. */
function textBytes({ chunk, leaf }: ChunkReader, { dictionary }: ColumnPages): number {
  const dictionaryEntry = dictionary?.entries ? dictionary.uncompressedSize / dictionary.entries : 0;
  const added = leaf.element.name.length + VALUE_TEXT_BYTES + dictionaryEntry;
  return Number(chunk.total_uncompressed_size) + Number(chunk.num_values) * added;
}

/** The memory that a column's current pages take: decompressed, with a level and an index for each entry. */
function openBytes({ dictionary, pages }: ColumnPages): number {
  const bytesOf = (page?: ParquetPage) => (page ? page.uncompressedSize + 2 * page.entries : 0);
  return bytesOf(dictionary) + bytesOf(pages[0]);
}

/** One column at a time, so that a wide file does not take a connection for each, and is refused before all is read. */
async function pagesOf(file: string, readers: ChunkReader[], from: number, to: number): Promise<ColumnPages[]> {
  const columns: ColumnPages[] = [];
  let bytes = 0;
  for (const reader of readers) {
    const column = await reader.pagesOf(from, to);
    columns.push(column);
    bytes += openBytes(column);
    if (bytes > MAX_OPEN_PAGE_BYTES) {
      const problem = `One page of each column of ${file} takes over ${MAX_OPEN_PAGE_BYTES / MB} MB together`;
      throw new DdbloadError('input', `${problem}. Write it with smaller row groups or pages.`);
    }
    if (bytes <= GROUP_BYTES.most) continue;
    if (column.dictionary) await decompressInPlace(column.dictionary);
    await decompressInPlace(column.pages[0]!);
  }
  return columns;
}

/** How many rows a group should have. It decodes anew the pages that it shares with its neighbours, so it must span about a page. */
function planGroup(readers: ChunkReader[], current: ColumnPages[], groupRows: number) {
  const pageBytes = sum(current.map(openBytes));
  const rowBytes = sum(readers.map((reader, index) => textBytes(reader, current[index]!))) / groupRows;
  if (pageBytes <= GROUP_BYTES.most && readers.length <= MOST_COLUMNS_IN_WORKERS) {
    return { rows: Math.ceil(Math.max(pageBytes, GROUP_BYTES.least) / rowBytes), isLarge: false };
  }
  const bytesInHand = (column: ColumnPages) =>
    (column.dictionary?.uncompressedSize ?? 0) + column.pages[0]!.uncompressedSize;
  const shareInHand =
    sum(current.map(bytesInHand)) / sum(readers.map(({ chunk }) => Number(chunk.total_uncompressed_size)));
  return { rows: shareInHand > 0.5 ? groupRows : Math.ceil(shareInHand * groupRows), isLarge: true };
}

async function* split(source: ByteSource, schema: ParquetSchema, rowGroup: RowGroup, from: number) {
  const groupRows = Number(rowGroup.num_rows);
  const chunks = schema.leaves.map(({ index }) => {
    const { meta_data, file_path } = rowGroup.columns[index]!;
    if (!meta_data || file_path) throw new Error('a column is stored elsewhere');
    return meta_data;
  });
  const access = await accessTo(source, chunks);
  const readers = chunks.map((chunk, index) => new ChunkReader(chunk, schema.leaves[index]!, groupRows, access));
  for (let row = from; row < groupRows; ) {
    const plan = planGroup(readers, await pagesOf(source.name, readers, row, row + 1), groupRows);
    const rows = Math.min(plan.rows, groupRows - row);
    yield { row, rows, isLarge: plan.isLarge, columns: await pagesOf(source.name, readers, row, row + rows) };
    row += rows;
  }
}

async function readFooter(source: ByteSource, unused?: string[]) {
  const byteLength = source.size!;
  const slice = async (start: number, end = byteLength) => (await readRange(source, start, end)).buffer;
  try {
    const metadata = await parquetMetadataAsync({ byteLength, slice }, { geoparquet: false });
    const schema = schemaOf(source.name, parquetSchema(metadata), unused);
    return { rowGroups: metadata.row_groups, schema, rangeIndex: namedRangeIndex(metadata, schema.columns) };
  } catch (error) {
    throw unreadable(source.name, error);
  }
}

/** The source must have a size, and be readable by range. */
export async function openParquet(source: ByteSource, unused?: string[]): Promise<ParquetFile> {
  const { rowGroups, schema, rangeIndex } = await readFooter(source, unused);
  return {
    columns: rangeIndex ? [...schema.columns, rangeIndex.name] : schema.columns,
    rows: sum(rowGroups.map((rowGroup) => Number(rowGroup.num_rows))),
    async *groups(fromRow) {
      let end = 0;
      try {
        for (const rowGroup of rowGroups) {
          const start = end;
          end += Number(rowGroup.num_rows);
          const from = Math.max(fromRow, start);
          if (from >= end) continue;
          for await (const { row, ...group } of split(source, schema, rowGroup, from - start)) {
            yield { file: source.name, firstRow: start + row, schema, rangeIndex, ...group };
          }
        }
      } catch (error) {
        throw unreadable(source.name, error);
      }
    },
  };
}
