// Works out two things from the top of a JSON file: what holds its records, and how their values are spelled.
import { JsonCursor } from '../../../encode/item/json-cursor.js';
import { RowError } from '../../../encode/item/row-error.js';
import { LF } from '../../../util/bytes.js';
import { BEGINNING } from '../../chunker.js';
import { isSought, noticeOf } from '../../dialects.js';
import type { JsonLayout, Reading } from '../../layout.js';
import type { Head } from '../../peek.js';
import { BrokenInput, lineSplitter, RECORD_WORDS, type Splitter } from '../../records.js';
import type { Detect, Detected } from '../text-format.js';
import { jsonLineSplitter } from './lines.js';
import { plainSpelling, type ValueSpelling } from './mongo.js';
import { Outline } from './outline.js';
import { hasDataPipelineTag, ITEM_WRAPPERS, isDynamoItem, isObject, isRow, isTagged, mostly, unwrap } from './rows.js';
import { type Container, JsonSplitter } from './splitter.js';
import {
  type FoundRows,
  findRows,
  isScanOutput,
  isServiceOutput,
  noticesForOneRow,
  pandasRefusal,
} from './wrappers.js';

const SAMPLE_RECORDS = 10;
const TOP_BYTES = 1 << 16;

// The ways in which a file can begin.
const BRACKET_ALONE_ON_ITS_LINE = /^\s*[[{][ \t]*\r?\n/;
const ANY_ARRAY = /^\s*\[/;
const ARRAY_OF_OBJECTS = /^\s*\[\s*([{\]]|$)/;
const ARRAY_OF_ARRAYS_OF_VALUES = /^\s*\[\s*\[\s*[^\s{]/;
const TWO_OBJECTS_ON_FIRST_LINE = /^[^\n]*\}\s*,?\s*\{\s*"/;
const COMMA_ENDS_FIRST_LINE = /^[^\n]*,[ \t]*\r?\n/;
const BARE_CARRIAGE_RETURN = /^[^\n]*\r[^\n]/;
const LINE_THAT_IS_NO_OBJECT = /[^}\s][ \t\r]*\n|\n[ \t]*[^{\s]/;
const COMMENT_OR_FENCE = /^\s*(\/\/|\/\*|#|```)/;
const CONTROL_CHARACTER_AFTER_NAME = /^[^\n{]+\cC\{"/;

/** The first records, with undefined for each that does not parse. */
function sampleOf({ bytes, isWhole }: Head, splitter: Splitter): unknown[] {
  // Only a last line needs the end of the file to end it. A missing bracket is for the real pass to report.
  const { words, count } = splitter.split(bytes, isWhole && !(splitter instanceof JsonSplitter));
  const values: unknown[] = [];
  for (let at = 0; at < Math.min(count, SAMPLE_RECORDS) * RECORD_WORDS; at += RECORD_WORDS) {
    try {
      values.push(JSON.parse(bytes.toString('utf8', words[at], words[at + 1])));
    } catch {
      values.push(undefined);
    }
  }
  return values;
}

/** Whether the text is the start of a valid value that has gone on past its first line. */
function breaksOffInLaterLine(bytes: Buffer): boolean {
  const json = new JsonCursor().reset(bytes, 0, bytes.length);
  json.nextByte();
  const start = json.at;
  try {
    json.skip();
    return false;
  } catch (error) {
    if (!(error instanceof RowError)) throw error;
    // The cursor stops before a token that the end of the text has cut.
    const rest = bytes.toString('latin1', json.at).trimEnd();
    return (
      bytes.toString('latin1', start, json.at).trimEnd().includes('\n') && !rest.includes('\n') && !/[{}]/.test(rest)
    );
  }
}

/** Read by lines, such a value would be lost, and any child of it that has a line to itself would pass for a row. */
function hasValueOverSeveralLines({ bytes }: Head, top: string): boolean {
  if (!LINE_THAT_IS_NO_OBJECT.test(top)) return false;
  try {
    const { words, count, consumed } = new JsonSplitter('none').split(bytes, false);
    for (let at = 0; at < count * RECORD_WORDS; at += RECORD_WORDS) {
      if (bytes.subarray(words[at], words[at + 1]).includes(LF)) return true;
    }
    return count === 0 && breaksOffInLaterLine(bytes.subarray(consumed));
  } catch (error) {
    if (error instanceof BrokenInput) return false;
    throw error;
  }
}

/** Lines are preferred wherever most of them are rows, since there a broken record costs only itself. */
function containerOf(head: Head, top: string): Container | 'lines' {
  const isPrettyPrinted = BRACKET_ALONE_ON_ITS_LINE.test(top);
  if (isPrettyPrinted || hasValueOverSeveralLines(head, top)) return ANY_ARRAY.test(top) ? 'array' : 'none';
  if (mostly(sampleOf(head, lineSplitter), isObject)) return 'lines';
  if (ARRAY_OF_OBJECTS.test(top)) return 'array';
  const signsThatLinesAreNotRecords = [TWO_OBJECTS_ON_FIRST_LINE, COMMA_ENDS_FIRST_LINE, BARE_CARRIAGE_RETURN];
  return signsThatLinesAreNotRecords.some((sign) => sign.test(top)) ? 'none' : 'lines';
}

function spellingOf(sample: unknown[], top: string, reading: Reading): ValueSpelling {
  const records = sample.filter((record) => isObject(record) && !('DeleteRequest' in record));
  if (records.some((record) => isTagged(unwrap(record, ['Metadata', 'WriteTimestampMicros'])))) {
    throw new BrokenInput(
      'this is one data file of an incremental export; name the folder with its manifests, which give the order',
      0,
    );
  }
  const wrapperAround = (isItem: (value: unknown) => boolean) =>
    ITEM_WRAPPERS.find((wrapper) => mostly(records, (record) => isItem(unwrap(record, wrapper))));
  const typed = (wrapper: string[]): JsonLayout => ({ kind: 'json', values: 'dynamodb', wrapper });
  const wrapper = wrapperAround((item) => isDynamoItem(item, reading));
  if (wrapper) return { layout: typed(wrapper), notices: [] };
  const lowerCase = wrapperAround((item) => isDynamoItem(item, reading, hasDataPipelineTag));
  if (lowerCase && isSought('dataPipeline', reading)) {
    return { layout: { ...typed(lowerCase), variant: 'data-pipeline' }, notices: [noticeOf('dataPipeline')] };
  }
  if (reading.format !== 'dynamodb-json') return plainSpelling(top, reading);
  return { layout: typed(wrapperAround(isObject) ?? []), notices: [] };
}

/** The text's own values are the rows. */
function detectBare(head: Head, top: string, reading: Reading): Detected & { sample: unknown[] } {
  const container = containerOf(head, top);
  const mayBeRow = (record: unknown) => (reading.required.length > 0 ? isRow(record, reading) : isObject(record));
  // In NDJSON such a line costs only itself. Above a document, it hides what holds the rows.
  if (COMMENT_OR_FENCE.test(top) && (container !== 'lines' || !sampleOf(head, lineSplitter).some(mayBeRow))) {
    const problem = 'the file begins with a comment or a Markdown fence, which is not JSON';
    throw new BrokenInput(`${problem}; remove it, or skip it with --skip-lines`, 0);
  }
  const splitter = () => (container === 'lines' ? jsonLineSplitter : new JsonSplitter(container));
  const sample = sampleOf(head, splitter());
  return {
    ...spellingOf(sample, top, reading),
    sample,
    splitter,
    canStartAtAnyRecord: container === 'lines',
    start: BEGINNING,
    needsMore: sample.length === 0 && !head.isWhole,
  };
}

const NO_RECORDS: Splitter = {
  runaway: '',
  split(bytes, isLast) {
    return Object.assign(lineSplitter.split(bytes, isLast), { count: 0 });
  },
};

function detectInside({ rowsAt, rows, notices }: FoundRows, head: Head, top: string, reading: Reading): Detected {
  const splitter = () => (rowsAt ? new JsonSplitter(rowsAt) : NO_RECORDS);
  const parsed = sampleOf(head, splitter()).filter(isObject);
  const spelling = spellingOf(parsed.length > 0 ? parsed : rows, top, reading);
  return {
    ...spelling,
    notices: [...notices, ...spelling.notices],
    splitter,
    canStartAtAnyRecord: false,
    start: BEGINNING,
    needsMore: rowsAt !== undefined && parsed.length === 0 && !head.isWhole,
  };
}

function refuseUnreadLayouts(top: string, reading: Reading): void {
  if (ARRAY_OF_ARRAYS_OF_VALUES.test(top) && reading.rowsAt === undefined) throw pandasRefusal('values');
  if (!CONTROL_CHARACTER_AFTER_NAME.test(top)) return;
  const format = "Data Pipeline's older format, with control characters between names and values";
  throw new BrokenInput(`this is ${format}, which ddbload does not read; export the table as DynamoDB JSON`, 0);
}

/** `whole` is the outline of all the text, once that has been looked through. */
function detectWith(whole: Outline | undefined, head: Head, reading: Reading): Detected {
  const top = head.bytes.toString('latin1', 0, TOP_BYTES);
  refuseUnreadLayouts(top, reading);
  const bare = detectBare(head, top, reading);
  const hasManyRows =
    bare.sample.length > 1 && !isScanOutput(bare.sample[0]) && bare.sample.some((record) => isRow(record, reading));
  if (reading.rowsAt === undefined && (hasManyRows || ANY_ARRAY.test(top))) return bare;
  const outline = whole ?? new Outline().feed(head.bytes);
  if (!whole && !head.isWhole && !isSettledByItsTop(outline, reading)) return { ...bare, lookThrough };
  const found = findRows(outline, reading);
  if (found) return detectInside(found, head, top, reading);
  const mayBeFollowed = outline.isComplete && !whole && !head.isWhole;
  return mayBeFollowed ? bare : { ...bare, notices: [...bare.notices, ...noticesForOneRow(outline, reading)] };
}

async function lookThrough(text: AsyncIterable<Buffer>): Promise<Detect> {
  const whole = new Outline();
  for await (const block of text) if (whole.feed(block).isFollowed) break;
  return (head, reading) => detectWith(whole, head, reading);
}

export const detect: Detect = (head, reading) => detectWith(undefined, head, reading);

/** Whether the rest of the text need not be seen before its rows are read. It saves a pass, and lets a stream flow. */
function isSettledByItsTop(outline: Outline, reading: Reading): boolean {
  if (reading.rowsAt !== undefined) return findRows(outline, reading)!.rows.length > 0;
  const { value } = outline;
  if (!isObject(value) || outline.isFollowed || isRow(value, reading)) return true;
  if (outline.isComplete && reading.required.length === 0) return true;
  return isServiceOutput(outline, reading);
}
