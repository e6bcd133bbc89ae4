// Writes rows as DynamoDB JSON straight from their columns, so no row ever exists as an object.

import type { ValueWriter } from '../../../encode/item/value-writer.js';
import { CLOSE_L, CLOSE_M, labelFor, NULL, OPEN_L, OPEN_M } from '../../../encode/item/wire-text.js';
import { CLOSE_BRACE, COMMA, LF, OPEN_BRACE, type Span } from '../../../util/bytes.js';
import { Literal } from '../../../util/literal.js';
import type { ColumnCursor } from './column-cursor.js';
import type { RangeColumn } from './pandas-index.js';
import { type Raw, scalarOf } from './scalars.js';
import type { Field, Shape } from './schema.js';

/**
 * Writes the next value, and moves every column that it is stored in past it. Only strings go through the
 * ValueWriter's methods: the others validate, and a throw in mid-row would leave the columns out of step.
 */
type Write = (writer: ValueWriter) => void;

/** In Latin-1 each byte is one character, so bytes come back unchanged whether they are valid UTF-8 or not. */
function latin1(raw: Raw): string {
  const { bytes, start, end } = raw as Span;
  return bytes.toString('latin1', start, end);
}

function enclosed(start: Literal, write: Write, end: Literal): Write {
  return (writer) => {
    writer.out.literal(start);
    write(writer);
    writer.out.literal(end);
  };
}

function scalarWriter(column: ColumnCursor): Write {
  const { type, format } = scalarOf(column.leaf.element)!;
  if (!format) return (writer) => writer.string(column.take() as Span);
  const quote = type === 'BOOL' ? '' : '"';
  const write: Write = ({ out }) => out.latin1(format(column.take()));
  return enclosed(new Literal(`{"${type}":${quote}`), write, new Literal(`${quote}}`));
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
  return (writer) => {
    if (skipsEmpty()) return;
    for (writeEntry(writer); first.repetition > shape.repetition; writeEntry(writer)) writer.out.byte(COMMA);
  };
}

function pairWriter(keys: ColumnCursor, writeValue: Write): Write {
  const { format = latin1 } = scalarOf(keys.leaf.element)!;
  return (writer) => {
    writer.out.latin1(`${JSON.stringify(format(keys.take()))}:`);
    writeValue(writer);
  };
}

function fieldsWriter(fields: Field[], columns: ColumnCursor[], nulls: 'kept' | 'left out'): Write {
  const writers = fields.map(({ name, shape }) => ({
    label: labelFor(name),
    skipsNull: nulls === 'left out' ? skipsIfBelow(shape.definition, shape, columns) : undefined,
    write: (nulls === 'kept' ? nullableWriter : valueWriter)(shape, columns),
  }));
  return (writer) => {
    const start = writer.out.end;
    for (const { label, skipsNull, write } of writers) {
      if (skipsNull?.()) continue;
      if (writer.out.end > start) writer.out.byte(COMMA);
      writer.out.literal(label);
      write(writer);
    }
  };
}

function valueWriter(shape: Shape, columns: ColumnCursor[]): Write {
  const first = columns[shape.firstLeaf]!;
  switch (shape.kind) {
    case 'scalar':
      return scalarWriter(first);
    case 'struct':
      return enclosed(OPEN_M, fieldsWriter(shape.fields, columns, 'kept'), CLOSE_M);
    case 'list':
      return enclosed(OPEN_L, entriesWriter(shape, columns, nullableWriter(shape.element, columns)), CLOSE_L);
    case 'map': {
      const writePair = pairWriter(first, nullableWriter(shape.value, columns));
      return enclosed(OPEN_M, entriesWriter(shape, columns, writePair), CLOSE_M);
    }
  }
}

function nullableWriter(shape: Shape, columns: ColumnCursor[]): Write {
  const skipsNull = skipsIfBelow(shape.definition, shape, columns);
  const write = valueWriter(shape, columns);
  return (writer) => (skipsNull() ? writer.out.literal(NULL) : write(writer));
}

/** Writes the column's name and next value, after whatever else the row has. */
export function rangeWriter({ name, start, step }: RangeColumn, firstRow: number): Write {
  const label = labelFor(name);
  let row = BigInt(firstRow);
  return ({ out }) => {
    if (out.bytes[out.end - 1] !== OPEN_BRACE) out.byte(COMMA);
    out.literal(label);
    out.latin1(`{"N":"${start + step * row++}"}`);
  };
}

/** Each call writes one row as one line. */
export function rowWriter(fields: Field[], columns: ColumnCursor[], writeIndex?: Write): Write {
  const writeFields = fieldsWriter(fields, columns, 'left out');
  return (writer) => {
    writer.out.byte(OPEN_BRACE);
    writeFields(writer);
    writeIndex?.(writer);
    writer.out.byte(CLOSE_BRACE);
    writer.out.byte(LF);
  };
}
