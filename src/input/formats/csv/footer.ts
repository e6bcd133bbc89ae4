// Leaves out what a spreadsheet has under its table: a totals row, and notes. Only the end of the file shows that they
// are not rows, so records that could be either are held back until a row follows them or the file ends. A record that
// could still be either is rejected, and so is a subtotal.
import { positionOf, type RawChunk, recordBytes, recordCount, slice } from '../../chunker.js';
import { noticeOf } from '../../dialects.js';
import type { CsvLayout } from '../../layout.js';
import { BrokenInput, lineBreaksIn } from '../../records.js';
import type { ChunkFilter } from '../text-format.js';
import { fewestFieldsOf } from './faults.js';
import { canBeStored, isNarrow, judgeNote, type RowShape } from './notes.js';
import { summedColumns } from './sums.js';
import { EVIDENCE_ROWS, type Top, trimmedCells } from './top.js';
import { mayBeTotals, mayHoldSubtotals, RunningTotals, type SummedTable } from './totals.js';

const MOST_NOTES = 500;
const SAMPLE_ROWS = 20;
const NEIGHBOURS = 8;

const REMEDY = 'remove it from the file, or pass --dialect plain to load it as a row';
const MAY_BE_TOTALS = `this row adds up the rows above it, so it may hold their totals; ${REMEDY}`;
const MAY_BE_NOTE = `this line stands apart below the table, so it may be a note; ${REMEDY}`;

/** A record near the end of what has been read. */
interface HeldRecord {
  /** It has only this record, in bytes of its own. */
  chunk: RawChunk;
  cells: string[];
  isAfterGap: boolean;
}

const lineAfter = (chunk: RawChunk, record: number) =>
  positionOf(chunk, record).line + lineBreaksIn(recordBytes(chunk, record)) + 1;

const rejected = (chunk: RawChunk, doubt: string): RawChunk => ({ ...chunk, layout: { ...chunk.layout, doubt } });

/** The records up to `end`, with each of the `subtotals` in a rejected chunk of its own. */
function* splitAtSubtotals(chunk: RawChunk, end: number, subtotals: number[]): Iterable<RawChunk> {
  let first = 0;
  for (const subtotal of subtotals) {
    if (first < subtotal) yield slice(chunk, first, subtotal);
    first = subtotal + 1;
    yield rejected(slice(chunk, subtotal, first), MAY_BE_TOTALS);
  }
  if (first < end) yield end - first === recordCount(chunk) ? chunk : slice(chunk, first, end);
}

class Footer {
  readonly #table: SummedTable & RowShape;
  /** False where empty lines stand between the rows too. */
  readonly #gapsTell: boolean;

  constructor(layout: CsvLayout, rows: Top, keyPlaces: number[]) {
    const width = fewestFieldsOf(layout);
    const notePlaces = [0, layout.columns.findIndex(({ unnamed }) => !unnamed), ...keyPlaces];
    const cellsOf = (row: number) => trimmedCells(rows.text(row), layout, width);
    const tableRows = rows.rows(0, SAMPLE_ROWS).filter((row) => !isNarrow(cellsOf(row), { width, notePlaces }));
    const sample = tableRows.map(cellsOf);
    const summedPlaces = summedColumns(sample, width, keyPlaces);
    this.#table = { dialect: layout, width, summedPlaces, keyPlaces, notePlaces, sample };
    const gaps = tableRows.filter((row) => row > 0 && rows.linesBefore(row) > rows.linesBefore(row - 1) + 1);
    this.#gapsTell = 2 * gaps.length < tableRows.length;
  }

  #cellsOf(chunk: RawChunk, record: number): string[] {
    return trimmedCells(recordBytes(chunk, record), this.#table.dialect, this.#table.width);
  }

  #hold(chunk: RawChunk, record: number, lineBeforeChunk: number): HeldRecord {
    const alone = slice(chunk, record, record + 1);
    const expected = record > 0 ? lineAfter(chunk, record - 1) : lineBeforeChunk;
    return {
      chunk: { ...alone, bytes: Buffer.from(alone.bytes) },
      cells: this.#cellsOf(chunk, record),
      isAfterGap: this.#gapsTell && alone.from.line > expected,
    };
  }

  /** Where the narrow records at the end of a chunk begin. */
  #firstNarrow(chunk: RawChunk): number {
    const count = recordCount(chunk);
    let first = count;
    while (first > 0 && count - first < MOST_NOTES && isNarrow(this.#cellsOf(chunk, first - 1), this.#table)) first--;
    return first;
  }

  #mayBeTotals(chunk: RawChunk, record: number, running: RunningTotals | undefined): boolean {
    if (this.#table.summedPlaces.length === 0) return false;
    if (running) return running.judge(this.#cellsOf(chunk, record)) !== 'row';
    // Near the top summing costs nothing, and the quick test can be misled by negative numbers.
    const neighbours = chunk.from.record + record < MOST_NOTES ? 0 : Math.min(NEIGHBOURS, record);
    const above = Array.from({ length: neighbours }, (_, i) => this.#cellsOf(chunk, record - 1 - i));
    return mayBeTotals(this.#cellsOf(chunk, record), above, this.#table);
  }

  async #totalsBefore({ from }: RawChunk, chunks: AsyncIterable<RawChunk>): Promise<RunningTotals> {
    const totals = new RunningTotals(this.#table);
    for await (const chunk of chunks) {
      if (chunk.from.record >= from.record) break;
      totals.add(chunk, 0, Math.min(recordCount(chunk), from.record - chunk.from.record));
    }
    return totals;
  }

  /** Subtotals near the top stop the run before any write, since the rows below them may be averages or the like. */
  refuseSubtotals(rows: Top): void {
    const top = { bytes: rows.head.bytes, records: rows.records(EVIDENCE_ROWS) };
    if (!mayHoldSubtotals(top, this.#table)) return;
    const { dialect, width } = this.#table;
    const isWide = (row: number) => !isNarrow(trimmedCells(rows.text(row), dialect, width), this.#table);
    const [subtotal] = new RunningTotals(this.#table).add(top, 0, rows.rows(0, EVIDENCE_ROWS).findLastIndex(isWide));
    if (subtotal === undefined) return;
    const remedy = 'remove the totals from the file, or pass --dialect plain to load them as rows';
    const problem = 'this row adds up the rows above it, and more rows follow';
    throw new BrokenInput(`${problem}; ${remedy}`, rows.linesBefore(subtotal));
  }

  /** Sorts the narrow records at the end of the file. Those above a note, and below the same gap, may belong to it. */
  #sortNotes(last: HeldRecord[]): { rows: HeldRecord[]; doubtful: HeldRecord[]; notes: HeldRecord[] } {
    let gap: number | undefined;
    let rowsEnd: number | undefined;
    let firstNote = last.length;
    for (const [i, { cells, isAfterGap }] of last.entries()) {
      if (isAfterGap) gap = i;
      const verdict = judgeNote(cells, gap !== undefined, this.#table);
      if (verdict !== 'row') rowsEnd ??= gap ?? i;
      if (verdict !== 'note') continue;
      firstNote = i;
      break;
    }
    rowsEnd ??= last.length;
    while (firstNote > rowsEnd && !canBeStored(last[firstNote - 1]!.cells, this.#table)) firstNote--;
    return { rows: last.slice(0, rowsEnd), doubtful: last.slice(rowsEnd, firstNote), notes: last.slice(firstNote) };
  }

  /** A stream is summed as it passes. A file is summed only once it shows what may be totals, by reading it again. */
  async *filter(...[chunks, notices, readAgain]: Parameters<ChunkFilter>): AsyncIterable<RawChunk> {
    let running = readAgain ? undefined : new RunningTotals(this.#table);
    let held: HeldRecord[] = [];
    let nextLine = Number.POSITIVE_INFINITY;
    for await (const chunk of chunks) {
      if (!running && mayHoldSubtotals(chunk, this.#table))
        running = await this.#totalsBefore(held[0]?.chunk ?? chunk, readAgain!());
      const count = recordCount(chunk);
      const firstNarrow = this.#firstNarrow(chunk);
      if (firstNarrow > 0 || held.length > MOST_NOTES) {
        for (const record of held.splice(0))
          yield* splitAtSubtotals(record.chunk, 1, running?.add(record.chunk, 0, 1) ?? []);
      }
      let waiting = Array.from({ length: count - firstNarrow }, (_, i) => this.#hold(chunk, firstNarrow + i, nextLine));
      if (held.length === 0) {
        const first = waiting.findIndex(
          ({ cells, isAfterGap }) => isAfterGap || judgeNote(cells, false, this.#table) !== 'row',
        );
        waiting = first < 0 ? [] : waiting.slice(first);
      }
      let rows = count - waiting.length;
      const subtotals = running?.add(chunk, 0, rows - 1) ?? [];
      if (rows > 0 && rows === firstNarrow && this.#mayBeTotals(chunk, rows - 1, running))
        waiting.unshift(this.#hold(chunk, --rows, nextLine));
      else if (rows > 0 && running) subtotals.push(...running.add(chunk, rows - 1, rows));
      held = [...held, ...waiting];
      nextLine = lineAfter(chunk, count - 1);
      yield* splitAtSubtotals(chunk, rows, subtotals);
    }

    const lastWide = held[0] && !isNarrow(held[0].cells, this.#table) ? held.shift() : undefined;
    const { rows, doubtful, notes } = this.#sortNotes(held);
    if (lastWide) {
      const { chunk, cells } = lastWide;
      const verdict = (running ?? (await this.#totalsBefore(chunk, readAgain!()))).judge(cells);
      // Only the last records can be left out, since the others keep their numbers.
      const isLast = rows.length + doubtful.length === 0;
      if (verdict === 'totals' && isLast) notices.push(noticeOf('totalsRow', chunk.from.line));
      else yield verdict === 'row' ? chunk : rejected(chunk, MAY_BE_TOTALS);
    }
    if (notes[0]) notices.push(noticeOf('notesBelow', notes[0].chunk.from.line));
    for (const { chunk } of rows) yield chunk;
    for (const { chunk } of doubtful) yield rejected(chunk, MAY_BE_NOTE);
  }
}

/** `rows` are the first of the table, and `keys` the names of the columns that make its key. */
export function footerFilter(layout: CsvLayout, rows: Top, keys: string[]): ChunkFilter {
  const keyPlaces = layout.columns.flatMap(({ name, key }, place) => (keys.includes(key ?? name) ? place : []));
  const footer = new Footer(layout, rows, keyPlaces);
  footer.refuseSubtotals(rows);
  return (...given) => footer.filter(...given);
}
