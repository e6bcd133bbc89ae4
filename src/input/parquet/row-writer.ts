// Writes rows as DynamoDB JSON straight from their columns, so no row ever exists as an object.
import {
  type ByteWriter,
  CLOSE_BRACE,
  COLON,
  COMMA,
  LF,
  Literal,
  needsJsonEscape,
  OPEN_BRACE,
  QUOTE,
  type Span,
} from '../../item/bytes.js';
import type { ColumnCursor } from './column-cursor.js';
import type { Field, Shape } from './layout.js';
import { scalarOf } from './scalars.js';

/** Writes the next value, and moves every column that it is stored in past it. */
type Write = (out: ByteWriter) => void;

const NULL = new Literal('{"NULL":true}');
const [LIST_START, LIST_END] = [new Literal('{"L":['), new Literal(']}')];
const [MAP_START, MAP_END] = [new Literal('{"M":{'), new Literal('}}')];

/** Copies a string's bytes as they are, valid UTF-8 or not, with JSON's escapes. */
function writeEscaped(out: ByteWriter, { bytes, view, start, end }: Span): void {
  out.reserve(end - start);
  const [target, offset] = [out.view, out.end - start];
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    if (needsJsonEscape(word)) break;
    target.setInt32(offset + at, word, true);
  }
  for (; at < end && !needsJsonEscape(bytes[at]! * 0x01010101); at++) target.setUint8(offset + at, bytes[at]!);
  out.end = offset + at;
  if (at === end) return;
  // In Latin-1, each byte is one character and comes back unchanged.
  const rest = JSON.stringify(bytes.toString('latin1', at, end)).slice(1, -1);
  out.reserve(rest.length);
  out.end += out.bytes.write(rest, out.end, 'latin1');
}

/** For short text, a loop is quicker than a native call. */
function writeAscii(out: ByteWriter, text: string): void {
  out.reserve(text.length);
  const { bytes, end } = out;
  for (let i = 0; i < text.length; i++) bytes[end + i] = text.charCodeAt(i);
  out.end = end + text.length;
}

function textWriter(column: ColumnCursor): Write {
  const { format } = scalarOf(column.leaf.element)!;
  return format ? (out) => writeAscii(out, format(column.take())) : (out) => writeEscaped(out, column.take() as Span);
}

function enclosed(start: Literal, write: Write, end: Literal): Write {
  return (out) => {
    out.literal(start);
    write(out);
    out.literal(end);
  };
}

function scalarWriter(column: ColumnCursor): Write {
  const { type } = scalarOf(column.leaf.element)!;
  const quote = type === 'BOOL' ? '' : '"';
  return enclosed(new Literal(`{"${type}":${quote}`), textWriter(column), new Literal(`${quote}}`));
}

/** A null or an empty list has one entry in each of the columns below it. */
function skipsIfBelow(definition: number, shape: Shape, columns: ColumnCursor[]): () => boolean {
  const own = columns.slice(shape.firstLeaf, shape.endLeaf);
  const first = own[0]!;
  return () => {
    if (first.definition >= definition) return false;
    for (const column of own) column.skip();
    return true;
  };
}

function entriesWriter(shape: Shape, columns: ColumnCursor[], writeEntry: Write): Write {
  const first = columns[shape.firstLeaf]!;
  const skipsEmpty = skipsIfBelow(shape.definition + 1, shape, columns);
  return (out) => {
    if (skipsEmpty()) return;
    for (writeEntry(out); first.repetition > shape.repetition; writeEntry(out)) out.byte(COMMA);
  };
}

function pairWriter(writeKey: Write, writeValue: Write): Write {
  return (out) => {
    out.byte(QUOTE);
    writeKey(out);
    out.byte(QUOTE);
    out.byte(COLON);
    writeValue(out);
  };
}

function fieldsWriter(fields: Field[], columns: ColumnCursor[], nulls: 'kept' | 'left out'): Write {
  const writers = fields.map(({ name, shape }) => ({
    label: new Literal(`${JSON.stringify(name)}:`),
    skipsNull: nulls === 'left out' ? skipsIfBelow(shape.definition, shape, columns) : undefined,
    write: (nulls === 'kept' ? nullableWriter : valueWriter)(shape, columns),
  }));
  return (out) => {
    const start = out.end;
    for (const { label, skipsNull, write } of writers) {
      if (skipsNull?.()) continue;
      if (out.end > start) out.byte(COMMA);
      out.literal(label);
      write(out);
    }
  };
}

function valueWriter(shape: Shape, columns: ColumnCursor[]): Write {
  const first = columns[shape.firstLeaf]!;
  switch (shape.kind) {
    case 'scalar':
      return scalarWriter(first);
    case 'struct':
      return enclosed(MAP_START, fieldsWriter(shape.fields, columns, 'kept'), MAP_END);
    case 'list':
      return enclosed(LIST_START, entriesWriter(shape, columns, nullableWriter(shape.element, columns)), LIST_END);
    case 'map': {
      const writePair = pairWriter(textWriter(first), nullableWriter(shape.value, columns));
      return enclosed(MAP_START, entriesWriter(shape, columns, writePair), MAP_END);
    }
  }
}

function nullableWriter(shape: Shape, columns: ColumnCursor[]): Write {
  const skipsNull = skipsIfBelow(shape.definition, shape, columns);
  const write = valueWriter(shape, columns);
  return (out) => (skipsNull() ? out.literal(NULL) : write(out));
}

/** Each call writes one row as one line. */
export function rowWriter(fields: Field[], columns: ColumnCursor[]): Write {
  const writeFields = fieldsWriter(fields, columns, 'left out');
  return (out) => {
    out.byte(OPEN_BRACE);
    writeFields(out);
    out.byte(CLOSE_BRACE);
    out.byte(LF);
  };
}
