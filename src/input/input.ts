import { orAbort } from '../util/abortable.js';
import { sum } from '../util/numbers.js';
import { readAhead } from '../util/read-ahead.js';
import type { Notify, WarningCode } from '../util/text.js';
import { type Cursor, cursorAfter, type RawChunk, recordCount, slice } from './chunker.js';
import { ContentCheck, type ContentProof } from './content.js';
import type { Reading } from './layout.js';
import { openSource } from './open.js';
import type { OpenContext, OpenSource, Source } from './source.js';

/** The cursor of a whole input. Checkpoints store it, so its fields must keep their names. */
interface InputCursor {
  /** The first of the sources that are being read together. All before it are finished. */
  group: number;
  /** The sources' own cursors, by their place in the input, for those of the group that have been started. */
  positions: Record<number, Cursor>;
  /** Records before the cursor, in all sources. */
  records: number;
  /** Absent from the first release's checkpoints. */
  content?: ContentProof;
}

const START: InputCursor = { group: 0, positions: {}, records: 0 };

/** Sources opened before their turn: their headers are checked before any write, and S3's latency is hidden. */
const OPEN_AHEAD = 16;
const SAMPLE_RECORDS = 200;
const SAMPLE_SOURCES = 4;
/** Keeps a chunk of very short rows from holding up its worker, or filling the window alone. */
const MAX_CHUNK_RECORDS = 8192;

/** Takes one value from each in turn. */
async function* interleave<T>(streams: AsyncIterable<T>[]): AsyncIterable<T> {
  const turns = streams.map((stream) => stream[Symbol.asyncIterator]());
  try {
    while (turns.length > 0) {
      const step = await turns[0]!.next();
      const stream = turns.shift()!;
      if (step.done) continue;
      turns.push(stream);
      yield step.value;
    }
  } finally {
    await Promise.all(turns.map((stream) => stream.return?.()));
  }
}

/** Turns a source's cursors into those of the whole input, which stood at `before` when this chunk began. */
function inputCursors(before: InputCursor, { source, from, cursorAt }: RawChunk): RawChunk['cursorAt'] {
  return (record): InputCursor => ({
    ...before,
    positions: { ...before.positions, [source]: cursorAt(record) },
    records: before.records + record - from.record,
  });
}

/** All the sources of a run, as one sequence of chunks. */
export class Input {
  /** Whether every source could be found again by a later run. */
  readonly isDurable: boolean;
  /** Why the rows are known to be only parts of items, as a clause that names the source. */
  readonly missingAttributes: string | undefined;
  /** Why rows are known to be missing, as a clause that names the source. It is final once the input has been read through. */
  missingRows: string | undefined;

  readonly #content: ContentCheck;
  /** Opened for a look, and kept for their turn. */
  readonly #unread = new Map<number, OpenSource>();
  readonly #unclosed = new Set<OpenSource>();
  #settled: Partial<Reading> = {};
  #isClosed = false;

  constructor(
    readonly sources: Source[],
    private readonly context: Omit<OpenContext, 'sourceIndex' | 'inputOf'>,
    private readonly notify: Notify,
    /** The notices that have been given. An archive's input shares them, since it is made anew for each pass. */
    private readonly said = new Set<string>(),
  ) {
    this.isDurable = this.isRereadable;
    this.#content = new ContentCheck(sources);
    const projected = sources.find(({ missingAttributes }) => missingAttributes);
    this.missingAttributes = projected && `${projected.name} ${projected.missingAttributes}`;
    if (sources.length === 0) this.missingRows = 'the input is empty';
    for (const { name, size, missingRows } of sources) {
      if (size === 0) this.missingRows ??= `${name} is empty`;
      if (missingRows) this.missingRows ??= `${name} ${missingRows}`;
    }
  }

  /** Opens the first sources and keeps them ready. */
  async inspect(): Promise<OpenSource[]> {
    const first = this.sources.slice(0, OPEN_AHEAD).map(async (_, source) => {
      const opened = await this.#open(source);
      this.#unread.set(source, opened);
      return opened;
    });
    // Waiting for all of them makes the error that of the first bad source, not the quickest.
    await Promise.allSettled(first);
    const inOrder = await Promise.all(first);
    for (const [source, opened] of inOrder.entries()) this.#sayNotices(source, opened);
    return inOrder;
  }

  /** A few rows from several places. They are read again in their turn. A `shareRead` of 1 marks the whole input. */
  async samples(): Promise<RawChunk[]> {
    const chunks: RawChunk[] = [];
    const { limit = Number.POSITIVE_INFINITY } = this.context.reading;
    const isSpread = limit === Number.POSITIVE_INFINITY;
    for (const opened of await this.inspect()) {
      if (chunks.length >= (isSpread ? SAMPLE_SOURCES : 1)) break;
      for (const chunk of await opened.samples(isSpread)) {
        const records = Math.min(recordCount(chunk), SAMPLE_RECORDS, limit);
        const isAll = chunk.shareRead === 1 && records === recordCount(chunk) && this.sources.length === 1;
        if (records > 0) chunks.push({ ...slice(chunk, 0, records), shareRead: isAll ? 1 : undefined });
      }
    }
    return chunks;
  }

  get isRereadable(): boolean {
    return this.sources.every(({ version }) => version !== undefined);
  }

  /** Lets the input be read more than once, by saving any stream to disk. */
  makeRereadable(signal: AbortSignal): Promise<void> {
    return orAbort(this.#spoolStreams(), signal);
  }

  async #spoolStreams(): Promise<void> {
    for (const [index, source] of this.sources.entries()) {
      if (source.version !== undefined) continue;
      const opened = await this.#open(index);
      this.sources[index] = (await opened.spool?.()) ?? source;
      this.#close(opened);
    }
  }

  /** From now on, reads as if the user had given these options. The input must be rereadable. */
  settle(options: Partial<Reading>): void {
    this.#settled = options;
    for (const opened of this.#unread.values()) this.#close(opened);
    this.#unread.clear();
  }

  /** How many records of the whole input come before one of its chunks. */
  recordsBefore(chunk: RawChunk): number {
    return (chunk.cursorAt(chunk.from.record) as InputCursor).records;
  }

  /** From now on, cursors carry what `holdsContentOf` needs. It costs a second reading of local files. */
  trackContent(): void {
    this.#content.start();
  }

  /** False if the cursor was made for other bytes, though the sources' versions are the same. */
  async holdsContentOf(cursor: Cursor | undefined): Promise<boolean> {
    const { content } = (cursor ?? START) as InputCursor;
    return content === undefined || this.#content.matches(content);
  }

  /** Every record, or those after a cursor that one of the chunks gave. A chunk's cursor covers all chunks before it. */
  async *chunks(from: Cursor = START): AsyncIterable<RawChunk> {
    let cursor = from as InputCursor;
    const { limit = Number.POSITIVE_INFINITY } = this.context.reading;
    if (cursor.records >= limit) return;
    const shareOfInput = this.#shareCounter(cursor.group);
    for await (const { whole, opened, group } of this.#everyChunk(cursor)) {
      const wanted = Math.min(recordCount(whole), limit - cursor.records);
      for (let first = 0; first < wanted; first += MAX_CHUNK_RECORDS) {
        const records = Math.min(MAX_CHUNK_RECORDS, wanted - first);
        const part = records === recordCount(whole) ? whole : slice(whole, first, first + records);
        const positions = group === cursor.group ? cursor.positions : {};
        const before = { group, positions, records: cursor.records, content: this.#content.proof };
        const chunk = { ...part, cursorAt: inputCursors(before, part) };
        cursor = cursorAfter(chunk, records) as InputCursor;
        const share = Math.max(shareOfInput(part.source, opened.shareRead(part)), cursor.records / limit);
        chunk.shareRead = share > 0 ? share : undefined;
        yield chunk;
      }
      if (cursor.records >= limit) return;
    }
  }

  /** Given how much of one source is read, the function says how much of the input is: 0 if a size is unknown. */
  #shareCounter(finishedSources: number): (source: number, share: number) => number {
    const sizes = this.sources.map(({ size }) => size ?? Number.NaN);
    const total = sum(sizes);
    const read = sizes.map((size, source) => (source < finishedSources ? size : 0));
    let bytesRead = sum(read);
    return (source, share) => {
      const bytes = share * sizes[source]!;
      bytesRead += bytes - read[source]!;
      read[source] = bytes;
      return total > 0 ? bytesRead / total : 0;
    };
  }

  async *#everyChunk({ group: first, positions }: InputCursor) {
    const { sources } = this;
    const open = async (source: number) => ({ source, opened: await this.#open(source) });
    const remaining = [...sources.keys()].slice(first);
    let together: { source: number; opened: OpenSource }[] = [];
    for await (const next of readAhead(remaining, OPEN_AHEAD, open, ({ opened }) => this.#close(opened))) {
      together.push(next);
      const groupName = sources[next.source]!.group;
      const groupGoesOn = groupName !== undefined && groupName === sources[next.source + 1]?.group;
      if (groupGoesOn && together.length < OPEN_AHEAD) continue;
      const group = together[0]!.source;
      yield* interleave(together.map(({ source, opened }) => this.#chunksOf(source, group, opened, positions[source])));
      together = [];
    }
  }

  async *#chunksOf(source: number, group: number, opened: OpenSource, cursor?: Cursor) {
    this.#sayNotices(source, opened);
    try {
      for await (const whole of opened.chunks(cursor)) yield { whole, opened, group };
    } finally {
      this.#close(opened);
    }
    const { name } = this.sources[source]!;
    // What stands below the rows shows only at the end.
    this.#sayNotices(source, opened);
    if (opened.missingRows === undefined) return;
    this.missingRows ??= `${name} ${opened.missingRows}`;
    this.#sayOnce(opened.missingRows, `${name} ${opened.missingRows}.`, 'input');
  }

  async #open(sourceIndex: number): Promise<OpenSource> {
    const source = this.sources[sourceIndex]!;
    const isOnlySource = this.sources.length === 1 && !this.context.isInArchive;
    const context = { ...this.context, reading: { ...this.context.reading, ...this.#settled, isOnlySource } };
    const inputOf: OpenContext['inputOf'] = (members, reading) =>
      new Input(members, { ...context, reading, isInArchive: true }, this.notify, this.said);
    const opened = this.#unread.get(sourceIndex) ?? (await openSource(source, { ...context, sourceIndex, inputOf }));
    this.#unread.delete(sourceIndex);
    this.#unclosed.add(opened);
    if (this.#isClosed) this.#close(opened);
    return opened;
  }

  /** Sources open in any order, so this is called in their turn, and a notice names the first file that it is true of. */
  #sayNotices(source: number, { notices }: OpenSource): void {
    for (const notice of notices) this.#sayOnce(notice, `${this.sources[source]!.name}: ${notice}.`);
  }

  /** Files that were saved alike get one notice between them. */
  #sayOnce(subject: string, message: string, warning?: WarningCode): void {
    if (this.said.has(subject)) return;
    this.said.add(subject);
    this.notify(message, warning);
  }

  #close(opened: OpenSource): void {
    if (this.#unclosed.delete(opened)) opened.close();
  }

  close(): void {
    this.#isClosed = true;
    this.#content.close();
    for (const opened of this.#unclosed) this.#close(opened);
  }
}
