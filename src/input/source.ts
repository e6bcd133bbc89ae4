// What a run reads from. A source supplies either bytes, which a format turns into records, or records of its own.
import type { Shard } from '../encode/plan.js';
import type { Table } from '../table/table.js';
import type { Scratch } from '../util/files/scratch.js';
import type { Cursor, RawChunk } from './chunker.js';
import type { JsonLayout, Layout, PathColumn, Reading } from './layout.js';

interface SourceFacts {
  /** As shown in messages and rejects: a path as the user spelled it, an s3:// address, or "stdin". */
  name: string;
  /** In stored bytes, before any decompression. Absent for a stream. */
  size?: number;
  /** Names this content (absolute place, size, time of change or ETag). Absent if it can be read only once. */
  version?: string;
  /**
   * Neighbouring sources of one group are read at the same time, which spreads the writes over the table's partitions.
   * Their rows then have no order, so no key may come twice in a group.
   */
  group?: string;
  /** Set if it is known to lack rows. It says why, in words that follow the name: "is a filtered export". */
  missingRows?: string;
  /** Set if its rows are known to be only parts of items. It says why, in words that follow the name. */
  missingAttributes?: string;
  /** The table whose items it holds. They come in no order. */
  table?: Table;
  /** A second reading may give other rows, or the same ones in another order. */
  isLive?: true;
  /** Its records are the puts and deletes of an incremental export. */
  isIncremental?: true;
  /** The columns in the names of its folders; see hive.ts. */
  pathColumns?: PathColumn[];
  /** Set on the data files of a table export: what the manifest promises. */
  exported?: { itemCount: number };
}

/** A file, an S3 object or a stream. */
export interface ByteSource extends SourceFacts {
  /**
   * The stored bytes from `start` up to `end` (exclusive). Failures are DdbloadErrors that name the source.
   * With `mayReuse`, a block holds only until the next is asked for.
   */
  read(start?: number, end?: number, mayReuse?: boolean): AsyncIterable<Uint8Array>;
  /** It can be read again, but only from its start to its end, as a member of an archive can. */
  isSequential?: true;
  /** Set where other content can have the same `version`. It changes with every write, but also with a mere copy. */
  changeStamp?: string;
  /** Set if its lines are DynamoDB JSON that this program made, so that nothing needs detecting. */
  layout?: JsonLayout;
}

/** A source that makes its own chunks, as a Scan does. It is opened once for each pass. */
export interface RowSource extends SourceFacts {
  open(context: OpenContext): Promise<OpenSource>;
  /** The part of it that one shard reads, for a source that can be divided. */
  partFor?(shard: Shard): RowSource;
}

export type Source = ByteSource | RowSource;

export interface OpenContext {
  /** The source's place in the input, which each of its chunks carries. */
  sourceIndex: number;
  reading: Reading;
  scratch: Scratch;
  /** Runs the decoder of a binary format in a worker. */
  decode(task: DecodeTask): Promise<Uint8Array[]>;
  /** Reads the members of an archive as an input of their own. */
  inputOf(members: Source[], reading: Reading): ArchiveInput;
  /** Set while one of those is opened. */
  isInArchive?: true;
}

/** The part of `Input` that an archive needs. */
export interface ArchiveInput {
  readonly missingRows: string | undefined;
  inspect(): Promise<OpenSource[]>;
  samples(): Promise<RawChunk[]>;
  chunks(cursor?: Cursor): AsyncIterable<RawChunk>;
  recordsBefore(chunk: RawChunk): number;
  close(): void;
}

export interface DecodeTask {
  format: string;
  /** Plain data that the format's decoder understands. */
  part: unknown;
}

/** A source that is ready to be read, once. */
export interface OpenSource {
  layout: Layout;
  /** For formats that name their columns up front. `missing` are those required and not there. */
  columns?: { names: string[]; missing: string[] };
  /** Choices made on the user's behalf. */
  notices: string[];
  /** Like the source's own `missingRows`, for what shows only once all of it has been read. */
  missingRows?: string;
  /** Some records, without using them up: the first ones and, if `spread`, others from further in. */
  samples(spread: boolean): Promise<RawChunk[]>;
  /** Every record, or those after a cursor that one of this source's chunks gave. No chunk is empty. */
  chunks(cursor?: Cursor): AsyncIterable<RawChunk>;
  /** How much of the source lies before the end of `chunk`, from 0 to 1. */
  shareRead(chunk: RawChunk): number;
  /** Copies a source that can be read only once to one that can be read again. */
  spool?(): Promise<Source>;
  /** The run calls this however it ends. A second call does nothing. */
  close(): void;
}
