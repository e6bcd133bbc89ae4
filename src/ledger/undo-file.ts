// The format of an undo file: gzip of JSON lines. The first line is the header. Each other line is the write that puts
// one key back, with the fingerprints of what the run may have left there, the final one last:
//   {"PutRequest":{"Item":{...}},"Left":["3f0c..."]}
//   {"DeleteRequest":{"Key":{...}},"Left":["3f0c..."]}
// A run that was resumed adds to its file, and then the last line of a key counts.
import { gzipSync } from 'node:zlib';
import { FINGERPRINT_CHARACTERS } from '../encode/item/fingerprint-text.js';
import { DdbloadError } from '../errors.js';
import type { JsonLayout } from '../input/layout.js';
import { type ByteWriter, LF, type Span } from '../util/bytes.js';
import type { OutputKind } from '../util/files/outputs.js';
import { Literal } from '../util/literal.js';

const VERSION = 1;
const HEADER_START = '{"ddbload":"undo",';
const PUT_START = new Literal('{"PutRequest":{"Item":');
const DELETE_START = new Literal('{"DeleteRequest":{"Key":');
const LEFT_START = new Literal('},"Left":["');
const BETWEEN_STATES = new Literal('","');
const LINE_END = new Literal('"]}');

export interface UndoHeader {
  table: string;
  /** Changes when a table is re-created, and differs between tables of one name. */
  tableId: string;
  /** In ISO 8601. */
  startedAt: string;
  input: string;
  /** A hash of the input and the options. A run with the same hash may add to the file. */
  job?: string;
}

export interface UndoEntry {
  /** In DynamoDB JSON, as is `before`. */
  key: Span | string;
  /** Undefined if the run added the item. */
  before: Span | string | undefined;
  /** At least one fingerprint. */
  left: (Span | string)[];
}

export const UNDO_LAYOUT: JsonLayout = {
  kind: 'json',
  values: 'marshalled',
  wrapper: ['PutRequest', 'Item'],
  hasNotes: true,
};

export const UNDO_FILE: OutputKind = {
  flag: '--undo-file',
  contents: 'an undo file',
  writerOf: (start, command) => (start.slice(0, 64).includes(HEADER_START) ? command : undefined),
};

/** The header is stored in its gzip member uncompressed, so that an undo file can be told by its first bytes. */
export const packHeader = (header: UndoHeader): Buffer =>
  gzipSync(`${JSON.stringify({ ddbload: 'undo', version: VERSION, ...header })}\n`, { level: 0 });

export function parseHeader(line: string, location: string): UndoHeader {
  if (!line.startsWith(HEADER_START))
    throw new DdbloadError('input', `${location} is not an undo file. To write its rows, use ddbload load.`);
  const header = JSON.parse(line);
  if (header.version !== VERSION)
    throw new DdbloadError('input', `${location} is from a newer ddbload. Upgrade to undo that run.`);
  return header;
}

function write(out: ByteWriter, opening: Literal, text: Span | string): void {
  out.literal(opening);
  if (typeof text === 'string') out.text(text);
  else out.append(text);
}

export function writeEntry(out: ByteWriter, { key, before, left }: UndoEntry): void {
  write(out, before === undefined ? DELETE_START : PUT_START, before ?? key);
  for (let i = 0; i < left.length; i++) write(out, i === 0 ? LEFT_START : BETWEEN_STATES, left[i]!);
  out.literal(LINE_END);
  out.byte(LF);
}

export function parseEntry(line: string): { before: string | undefined; left: string[] } {
  const leftAt = line.lastIndexOf(LEFT_START.text);
  return {
    before: line.startsWith(PUT_START.text) ? line.slice(PUT_START.length, leftAt) : undefined,
    left: line.slice(leftAt + LEFT_START.length, -LINE_END.length).split(BETWEEN_STATES.text),
  };
}

/** How far before a line's end the last of its fingerprints starts, in bytes. */
export const FINAL_FINGERPRINT_FROM_END = FINGERPRINT_CHARACTERS + LINE_END.length;
