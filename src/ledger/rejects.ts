// Writes rejected rows as they are found, and carries the files on when a load resumes.

import type { Reject } from '../encode/chunk-notes.js';
import { positionOf, type RawChunk, recordBytes } from '../input/chunker.js';
import { standaloneHeader } from '../input/hive.js';
import type { Layout } from '../input/layout.js';
import type { RejectedRow } from '../summary.js';
import { isOnS3 } from '../util/files/location.js';
import type { Outputs } from '../util/files/outputs.js';
import {
  type FileStart,
  isUnedited,
  listLine,
  REJECTS,
  rejectedText,
  rowsFileName,
  sortFilesBeside,
} from './rejects-format.js';
import { RejectsOutput } from './rejects-output.js';
import { dialectFor, settledOptions, shapeOf } from './rejects-reload.js';

/** Rows of one shape can share a file. `options` are needed to load it. */
interface RowsKind {
  shape: string;
  options: string[];
}

/** What a checkpoint records of the files. */
export interface RejectsState {
  list: FileStart;
  rows: (FileStart & RowsKind)[];
}

/** Names the backup of a job's nth file of rejects, where the list is 0. */
export type BackupNamer = (index: number) => string;

export interface RejectsOptions {
  /** Absolute. */
  path: string;
  /** The user named the path. Otherwise it is one that no run has used. */
  isChosen: boolean;
  /** The input was not UTF-8, so the rows get a byte-order mark to show that they now are. */
  isTranscoded: boolean;
  /** Hears of each row too. A call waits for the promise of the one before it. */
  onReject?(row: RejectedRow & { text: string }): unknown;
}

/** The list has only this much of a record that the file of rows has whole. Making text of it takes four times its size. */
const MAX_LISTED_BYTES = 1 << 20;
const EXAMPLES = 20;
const LINE_BREAK = Buffer.from('\n');

export class RejectsFile {
  /** The first few of this run. */
  readonly examples: RejectedRow[] = [];
  /** Set before `start` or `resume` where the checkpoint may outlive this machine's disk. */
  backups: BackupNamer | undefined;
  #list: RejectsOutput | undefined;
  readonly #rows: (RowsKind & { output: RejectsOutput })[] = [];
  /** Files with the name of a rows file, which are not this run's to overwrite. */
  #namesTaken: string[] = [];
  #isDevice = false;
  #failure: unknown;
  /** Settles once `onReject` has dealt with every row so far. */
  #handedOver: Promise<unknown> = Promise.resolve();
  /** As of the last write that succeeded in every file. */
  #state: RejectsState;

  constructor(
    private readonly outputs: Outputs,
    private readonly options: RejectsOptions,
  ) {
    this.#state = { list: { path: options.path, bytes: 0 }, rows: [] };
  }

  get state(): RejectsState {
    return this.#state;
  }

  get paths(): { file: string; rows: string[]; options: string[] } | undefined {
    const { list, rows } = this.#state;
    if (list.bytes === 0) return undefined;
    const options = new Set(rows.flatMap((each) => each.options));
    return { file: list.path, rows: rows.map(({ path }) => path), options: [...options] };
  }

  #noteState(): void {
    const startOf = ({ path, bytes }: RejectsOutput) => ({ path, bytes });
    const rows = this.#rows.map(({ output, ...kind }) => ({ ...startOf(output), ...kind }));
    this.#state = { list: startOf(this.#list!), rows };
  }

  #newOutput(path: string, index: number): RejectsOutput {
    const needsBackup = !isOnS3(path) && !this.#isDevice;
    return new RejectsOutput(this.outputs.files, path, needsBackup ? this.backups?.(index) : undefined);
  }

  /** Removes the rows files that were written with the list at `path`, except the `kept`. */
  async #tidy(path: string, kept: string[] = []): Promise<void> {
    const { outputs } = this;
    this.#isDevice = (await outputs.files.info(path))?.kind === 'device';
    if (this.#isDevice) return;
    const { own, others } = await sortFilesBeside(outputs.files, path);
    for (const each of [...own, ...others]) outputs.reserve(each, REJECTS.flag);
    for (const each of own) if (!kept.includes(each)) await outputs.files.remove(each);
    this.#namesTaken = others.filter((each) => !kept.includes(each));
    for (const each of this.#namesTaken)
      outputs.notify(`${each} was not written by ddbload or has been edited, so it is left alone.`, 'output');
  }

  /** The path of this run's list, cleared of an earlier run's rows files so that they do not pass for this one's. */
  async #claim(): Promise<string> {
    if (!this.options.isChosen) return this.options.path;
    const path = await this.outputs.claim(this.options.path, REJECTS);
    await this.#tidy(path);
    return path;
  }

  async start(): Promise<void> {
    const path = await this.#claim();
    this.#list = this.#newOutput(path, 0);
    // A path that cannot be written should fail the run before it sends anything. The backup must wait for the first
    // reject, since an earlier run's is yet to be removed with its checkpoint.
    if (this.#isDevice) await this.#list.open();
    else if (this.options.isChosen) await (await this.outputs.files.openAppendable(path, 0)).close();
    this.#noteState();
  }

  /** Whether these files begin with what a checkpoint says was written. The list comes first. */
  async #areIntact(starts: FileStart[], mayBeEdited: boolean): Promise<boolean> {
    const { files, command } = this.outputs;
    const [list, ...rows] = starts as [FileStart, ...FileStart[]];
    if ((await files.info(list.path))?.kind === 'device') return true;
    for (const { path, bytes } of starts) if (((await files.info(path))?.size ?? -1) < bytes) return false;
    if (!mayBeEdited) return true;
    if ((await this.outputs.writerOf(list.path, REJECTS)) !== command) return false;
    for (const each of rows) if (!(await isUnedited(files, each, list))) return false;
    return true;
  }

  /** Where the rejects up to a checkpoint can still be read. */
  async #find({ list, rows }: RejectsState): Promise<{ originals?: FileStart[]; backups?: FileStart[] }> {
    const originals = [list, ...rows];
    const backups = this.backups && originals.map(({ bytes }, index) => ({ path: this.backups!(index), bytes }));
    return {
      originals: (await this.#areIntact(originals, true)) ? originals : undefined,
      backups: backups && list.bytes > 0 && (await this.#areIntact(backups, false)) ? backups : undefined,
    };
  }

  /** False if some of the rejects up to a checkpoint are gone, so that only starting again would list them all. */
  async canResume(state: RejectsState): Promise<boolean> {
    const { originals, backups } = await this.#find(state);
    return state.list.bytes === 0 || (originals ?? backups) !== undefined;
  }

  /** Goes on from a checkpoint. What was written after it is cut off, since those rows will be read again. */
  async resume(state: RejectsState): Promise<void> {
    const { originals, backups } = await this.#find(state);
    const sources = originals ?? backups;
    if (!sources) return this.start();
    const isInPlace = originals && (!this.options.isChosen || this.options.path === state.list.path);
    const earlierPaths = state.rows.map(({ path }) => path);
    if (isInPlace) await this.#tidy(state.list.path, earlierPaths);
    const open = (output: RejectsOutput, index: number) =>
      output.open({ file: sources[index]!, backup: (backups ?? sources)[index]! });

    this.#list = this.#newOutput(isInPlace ? state.list.path : await this.#claim(), 0);
    const isSourceDevice = (await this.outputs.files.info(sources[0]!.path))?.kind === 'device';
    await (isSourceDevice && !isInPlace ? this.#list.open() : open(this.#list, 0));
    for (const { path, shape, options } of this.#isDevice ? [] : state.rows) {
      const newPath = isInPlace ? path : this.#freeName(path.endsWith('.csv') ? 'csv' : 'ndjson');
      await open(this.#addRowsFile(newPath, { shape, options }), this.#rows.length);
    }
    this.#noteState();
  }

  #freeName(extension: 'csv' | 'ndjson'): string {
    const taken = [...this.#namesTaken, ...this.#rows.map(({ output }) => output.path)];
    for (let number = this.#rows.length + 1; ; number++) {
      const path = rowsFileName(this.#list!.path, number, extension);
      if (!taken.includes(path) && !this.outputs.isNamedByOther(path, REJECTS.flag)) return path;
    }
  }

  #addRowsFile(path: string, kind: RowsKind): RejectsOutput {
    const output = this.#newOutput(path, this.#rows.length + 1);
    this.#rows.push({ ...kind, output });
    return output;
  }

  #rowsFileFor(layout: Layout): RejectsOutput {
    const shape = shapeOf(layout);
    const existing = this.#rows.find((each) => each.shape === shape);
    if (existing) return existing.output;
    const path = this.#freeName(layout.kind === 'csv' ? 'csv' : 'ndjson');
    const output = this.#addRowsFile(path, { shape, options: settledOptions(layout) });
    const header = layout.kind === 'csv' && layout.header ? `${standaloneHeader(layout)}\n` : '';
    output.append(Buffer.from(this.options.isTranscoded ? `\ufeff${header}` : header));
    return output;
  }

  #noteDialect(layout: Layout, records: Buffer[]): void {
    const file = this.#rows.find(({ shape }) => shape === shapeOf(layout));
    if (!file || file.options.some((option) => option.startsWith('--dialect'))) return;
    const option = records
      .map((record) => dialectFor(layout, record.toString('latin1', 0, MAX_LISTED_BYTES)))
      .find(Boolean);
    if (option) file.options = [...file.options, option];
  }

  write(chunk: RawChunk, rejects: Reject[]): void {
    // After a write that failed half-way, the files no longer match their state.
    if (this.#failure) throw this.#failure;
    const rows = rejects.map(({ record, code, reason }) => ({
      source: chunk.name,
      line: positionOf(chunk, record).line,
      code,
      reason,
    }));
    this.examples.push(...rows.slice(0, EXAMPLES - this.examples.length));
    const texts = rejects.map(({ record }) => rejectedText(chunk.layout, recordBytes(chunk, record)));
    const listedBytes = this.#isDevice ? undefined : MAX_LISTED_BYTES;
    const lines = rows.map((row, i) => listLine(row, this.outputs.command, texts[i]!.toString('utf8', 0, listedBytes)));
    this.#handOver(rows, texts);
    // A record that a transform made several bad items of is still one row to fix.
    const distinct = texts.filter((_, i) => rejects[i]!.record !== rejects[i - 1]?.record);
    try {
      this.#list!.append(Buffer.from(lines.join('')));
      // Lines with notes are entries of an undo file, which load does not read.
      const canBeLoaded = !(chunk.layout.kind === 'json' && chunk.layout.hasNotes);
      if (!this.#isDevice && canBeLoaded)
        this.#rowsFileFor(chunk.layout).append(Buffer.concat(distinct.flatMap((text) => [text, LINE_BREAK])));
      this.#noteDialect(chunk.layout, distinct);
    } catch (error) {
      this.#failure = error;
      throw error;
    }
    this.#noteState();
  }

  #handOver(rows: RejectedRow[], texts: Buffer[]): void {
    const { onReject } = this.options;
    if (!onReject) return;
    const records = rows.map((row, i) => ({ ...row, text: texts[i]!.toString() }));
    this.#handedOver = this.#handedOver.then(async () => {
      for (const record of records) await onReject(record);
    });
    // It is thrown by the next `flush` or `close`.
    this.#handedOver.catch(() => {});
  }

  #all(): RejectsOutput[] {
    return this.#list ? [this.#list, ...this.#rows.map(({ output }) => output)] : [];
  }

  /** Makes durable all that `state` shows at the time of the call. */
  async flush(): Promise<void> {
    await Promise.all([this.#handedOver, ...this.#all().map((output) => output.flush())]);
  }

  async close(): Promise<void> {
    const results = await Promise.allSettled([this.#handedOver, ...this.#all().map((output) => output.close())]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}
