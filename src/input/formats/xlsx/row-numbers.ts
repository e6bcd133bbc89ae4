// Messages give a sheet's row number as the line. A line break within a cell would put the two out of step.
import { type Cursor, type RawChunk, recordBytes, recordCount } from '../../chunker.js';
import { lineBreaksIn, RECORD_WORDS } from '../../records.js';
import type { OpenSource } from '../../source.js';

interface SheetCursor {
  text: Cursor;
  /** Line breaks within the cells before it. */
  breaks: number;
}

function renumbered(chunk: RawChunk, breaksBefore: number): RawChunk {
  const count = recordCount(chunk);
  const records = chunk.records.slice();
  const linesBefore = (record: number) => chunk.records[record * RECORD_WORDS + 2];
  // For each record, and for the chunk's end.
  const breaks = new Int32Array(count + 1);
  for (let record = 0; record < count; record++) {
    const isOneLine = linesBefore(record + 1) === linesBefore(record)! + 1;
    breaks[record + 1] = breaks[record]! + (isOneLine ? 0 : lineBreaksIn(recordBytes(chunk, record)));
    records[record * RECORD_WORDS + 2]! -= breaks[record]!;
  }
  return {
    ...chunk,
    records,
    from: { ...chunk.from, line: chunk.from.line - breaksBefore },
    cursorAt: (record): SheetCursor => ({
      text: chunk.cursorAt(record),
      breaks: breaksBefore + breaks[record - chunk.from.record]!,
    }),
  };
}

export function withRowNumbers(opened: OpenSource): OpenSource {
  const chunksOfText = opened.chunks.bind(opened);
  const headerBreaks = opened.layout.kind === 'csv' ? lineBreaksIn(Buffer.from(opened.layout.header)) : 0;
  opened.chunks = async function* (cursor?: SheetCursor) {
    let breaks = cursor?.breaks ?? headerBreaks;
    for await (const chunk of chunksOfText(cursor?.text)) {
      const numbered = renumbered(chunk, breaks);
      ({ breaks } = numbered.cursorAt(chunk.from.record + recordCount(chunk)) as SheetCursor);
      yield numbered;
    }
  };
  return opened;
}
