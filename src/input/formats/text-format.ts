// What all text formats share: a format says what it sees in the top of a file, and the reading is done here.
import { DdbloadError } from '../../errors.js';
import { asBuffer, LF } from '../../util/bytes.js';
import { count } from '../../util/text.js';
import {
  cut,
  type FileCursor,
  locate,
  type Position,
  type RawChunk,
  recordCount,
  slice,
  toRawChunk,
} from '../chunker.js';
import type { Reading } from '../layout.js';
import { type Head, peek } from '../peek.js';
import { BrokenInput, MAX_RECORD_BYTES, type Splitter } from '../records.js';
import type { ByteSource, OpenContext, OpenSource } from '../source.js';
import { readRange } from '../sources/stream.js';
import { openText, peekStored, skipBytes, type Text } from '../text.js';

/** What the head of a source shows about the rest. */
export interface Detected extends Pick<OpenSource, 'layout' | 'columns' | 'notices'> {
  /** Where the first record may be. */
  start: Position;
  splitter(): Splitter;
  /** False where the splitter must have seen the text before a record, such as the bracket that opens an array. */
  canStartAtAnyRecord: boolean;
  /** The head holds no whole record, so the layout is only a guess. */
  needsMore?: boolean;
  /** Applied in order. */
  filters?: ChunkFilter[];
  /** Set if only all of the text can show where the records are. It returns the detection to use from then on. */
  lookThrough?(text: AsyncIterable<Buffer>): Promise<Detect>;
}

/** Passes on the chunks, less any last records that are no rows, and adds notices of what it saw. `readAgain` gives all chunks anew. */
export type ChunkFilter = (
  chunks: AsyncIterable<RawChunk>,
  notices: string[],
  readAgain?: () => AsyncIterable<RawChunk>,
) => AsyncIterable<RawChunk>;

/** A filter that changes nothing, and adds the notice once a chunk shows its cause. */
export function noticeOnSight(isShown: (bytes: Buffer) => boolean, notice: string): ChunkFilter {
  return async function* (chunks, notices) {
    for await (const chunk of chunks) {
      if (!notices.includes(notice) && isShown(chunk.bytes)) notices.push(notice);
      yield chunk;
    }
  };
}

export type Detect = (head: Head, reading: Reading, name: string) => Detected;

/** Worth opening a second time, to be read in the way that suits a long run. */
const LARGE_BYTES = 8 << 20;
const PROBE_BYTES = 1 << 15;
const PROBES = [0.25, 0.5, 0.75, 1];

async function* storedFrom(source: ByteSource, start: number): AsyncIterable<Buffer> {
  for await (const block of source.read(start, undefined, true)) yield asBuffer(block);
}

/** Saves the text of a stream to disk. A byte-order mark keeps --encoding from being applied to it a second time. */
async function spoolText(source: ByteSource, text: Text, { scratch }: OpenContext): Promise<ByteSource> {
  async function* marked() {
    yield Buffer.from('\ufeff');
    yield* text.all;
  }
  return (await import('../sources/spool.js')).spool(source, marked(), scratch);
}

/** Gives the errors of `step` the source's name, and a line counted from `line`. */
function located<T>(source: ByteSource, line: number, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw locate(error, source.name, line);
  }
}

/** Runs a step that sees only the text below the first `lines`, and counts those in its errors. */
export function below<T>(lines: number, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw error instanceof BrokenInput ? new BrokenInput(error.message, lines + error.lines) : error;
  }
}

/** Detects in what follows the first `lines` of the head, which end at `offset`. */
export function detectBelow(head: Head, offset: number, lines: number, detect: (rest: Head) => Detected): Detected {
  const found = below(lines, () => detect({ bytes: head.bytes.subarray(offset), isWhole: head.isWhole }));
  const { start, lookThrough } = found;
  return {
    ...found,
    start: { ...start, offset: start.offset + offset, line: start.line + lines },
    lookThrough: lookThrough && ((all) => lookThrough(skipBytes(all, offset))),
  };
}

/** Where the text goes on after --skip-lines, or undefined if the head ends before that. */
function offsetAfter({ bytes }: Head, lines: number): number | undefined {
  const lineBreak = lines === 0 || bytes.includes(LF) ? '\n' : '\r';
  let offset = 0;
  for (let line = 0; line < lines; line++) {
    offset = bytes.indexOf(lineBreak, offset) + 1;
    if (offset === 0) return undefined;
  }
  return offset;
}

function detectAfterSkipping(text: Text, detect: Detect, reading: Reading, name: string): Detected | undefined {
  const { skipLines = 0 } = reading;
  if (skipLines === 0) return detect(text, reading, name);
  const offset = offsetAfter(text, skipLines);
  const canReadOn = !text.isWhole && text.bytes.length <= MAX_RECORD_BYTES;
  if (canReadOn && (offset === undefined || text.bytes.length - offset < PROBE_BYTES)) return undefined;
  if (offset === undefined) throw new BrokenInput('--skip-lines goes past the end of the file, or its first 16 MB', 0);
  return detectBelow(text, offset, skipLines, (rest) => detect(rest, reading, name));
}

function checkItemCount({ name, exported }: ByteSource, records: number): void {
  if (!exported || records === exported.itemCount) return;
  const counts = `${count(records)} items where the export's manifest says ${count(exported.itemCount)}`;
  throw new DdbloadError('input', `${name} has ${counts}. Copy the export again.`);
}

function openDetected(source: ByteSource, text: Text, detected: Detected, context: OpenContext): OpenSource {
  const { layout, columns, notices, start, splitter, canStartAtAnyRecord } = detected;
  const origin = { source: context.sourceIndex, name: source.name, layout };
  const { storedAt } = text;
  const size = source.size ?? Number.POSITIVE_INFINITY;

  /** A probe may start inside a quoted cell; its rows then fail or name keys that do not exist, which harms no sample. */
  async function probe(share: number): Promise<RawChunk> {
    const end = Math.floor(size * share);
    const block = await readRange(source, Math.max(0, end - PROBE_BYTES), end);
    const bytes = block.subarray(block.indexOf(LF) + 1);
    return toRawChunk(origin, bytes, splitter().split(bytes, false), start);
  }

  function textFrom({ offset }: Position): AsyncIterable<Buffer> {
    const isWorthSeeking = offset > start.offset || size > LARGE_BYTES;
    if (storedAt === undefined || !isWorthSeeking) return skipBytes(text.all, offset);
    text.close();
    return storedFrom(source, storedAt + offset);
  }

  async function* readAgain(): AsyncIterable<RawChunk> {
    const again = await openText(source, await peekStored(source), context.reading.encoding);
    try {
      yield* cut(skipBytes(again.all, start.offset), splitter(), start, origin);
    } finally {
      again.close();
    }
  }

  function rowsOf(chunks: AsyncIterable<RawChunk>): AsyncIterable<RawChunk> {
    const again = source.version === undefined ? undefined : readAgain;
    return (detected.filters ?? []).reduce((rows, filter) => filter(rows, notices, again), chunks);
  }

  const opened: OpenSource = {
    layout,
    columns,
    notices,
    async samples(spread) {
      const bytes = text.bytes.subarray(start.offset);
      const found = located(source, start.line, () => splitter().split(bytes, text.isWhole));
      const canProbe = spread && canStartAtAnyRecord && storedAt !== undefined && size > 2 * text.bytes.length;
      const further = canProbe ? await Promise.all(PROBES.map(probe)) : [];
      return [{ ...toRawChunk(origin, bytes, found, start), shareRead: text.isWhole ? 1 : undefined }, ...further];
    },
    async *chunks(cursor?: FileCursor) {
      const from = cursor && canStartAtAnyRecord ? cursor : start;
      const firstWanted = cursor ? cursor.record + cursor.skip : 0;
      const records = splitter();
      let recordsSeen = from.record;
      for await (const chunk of rowsOf(cut(textFrom(from), records, from, origin))) {
        const unwanted = firstWanted - recordsSeen;
        recordsSeen += recordCount(chunk);
        if (unwanted <= 0) yield chunk;
        else if (unwanted < recordCount(chunk)) yield slice(chunk, unwanted, recordCount(chunk));
      }
      checkItemCount(source, recordsSeen);
      opened.missingRows = records.missingRows;
    },
    shareRead: ({ from, bytes }) => Math.min(1, (from.offset + bytes.length) / text.expansion() / size),
    spool: () => spoolText(source, text, context),
    close: text.close,
  };
  return opened;
}

/** A source is opened again for each pass, and needs looking through only once. */
const lookedThrough = new WeakMap<ByteSource, Detect>();

/** Shows all the text to `lookThrough` before any record is read. A stream is saved to disk for that. */
async function openAfterLooking(
  source: ByteSource,
  text: Text,
  lookThrough: NonNullable<Detected['lookThrough']>,
  context: OpenContext,
): Promise<OpenSource> {
  const file = source.version === undefined ? await spoolText(source, text, context) : source;
  const reopen = async () => openText(file, await peekStored(file), context.reading.encoding);
  const detect = lookedThrough.get(file) ?? (await lookThrough((file === source ? text : await reopen()).all));
  lookedThrough.set(file, detect);
  text.close();
  const again = await reopen();
  return openTextFormat(file, again, detect, context).catch((error) => {
    again.close();
    throw error;
  });
}

/** Reads on until the head holds a whole record, or is longer than any record may be. */
export async function openTextFormat(
  source: ByteSource,
  text: Text,
  detect: Detect,
  context: OpenContext,
): Promise<OpenSource> {
  const detected = located(source, 1, () => detectAfterSkipping(text, detect, context.reading, source.name));
  if (detected?.lookThrough) return openAfterLooking(source, text, detected.lookThrough, context);
  const { length } = text.bytes;
  if (detected && (!detected.needsMore || length > MAX_RECORD_BYTES))
    return openDetected(source, text, detected, context);
  const longer = await peek(text.all, 4 * length + 1, (head) => head.length > length);
  return openTextFormat(source, { ...text, ...longer, close: text.close }, detect, context);
}
