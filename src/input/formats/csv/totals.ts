// Tells totals from rows, by their label and by how well their numbers match the sums of the rows above.
import { QUOTE, SPACE, Span } from '../../../util/bytes.js';
import type { RawChunk } from '../../chunker.js';
import type { CsvDialect } from '../../layout.js';
import { RECORD_WORDS } from '../../records.js';
import { find } from './cells.js';
import { ColumnSums, isLargeEnoughForSums, isNumber, type SumMatch } from './sums.js';
import { trimmedCells } from './top.js';

const TOTAL_WORDS = [
  'total|totals|totale|totali|totales|totalt|totais|totaal|totaux|grand total|subtotal|subtotals|sub-total|sous-total',
  'sum|summa|summe|suma|soma|gesamt|gesamtsumme|gesamtergebnis|gesamtbetrag|insgesamt|zwischensumme',
  'i alt|ialt|samtals|yhteensä|kopā|iš viso|razem|ogółem|celkem|spolu|skupaj|ukupno|összesen|toplam|jumlah|tổng',
  'итого|всего|разом|всього|общо|σύνολο|المجموع|الإجمالي|סה"כ|कुल|รวม|計|计|合計|合计|総計|总计|總計|小計|小计|합계|총계',
].join('|');
/** Such as "Total:" or "Total (kg)". */
const TOTAL_ALONE = new RegExp(`^[^\\p{L}\\d]*(${TOTAL_WORDS})( ?\\(.*\\))?[^\\p{L}\\d]*$`, 'iu');
/** Such as "Total sales", a spreadsheet's "North Total", or the film "Total Recall". */
const TOTAL_AMONG_WORDS = new RegExp(`^\\P{L}*(${TOTAL_WORDS})(?!\\p{L})| total$`, 'iu');

/** Which of a table's columns count for its totals. */
export interface SummedTable {
  dialect: CsvDialect;
  width: number;
  summedPlaces: number[];
  keyPlaces: number[];
}

/** A row that is 'doubtful' may as well be totals, so it is neither stored nor left out, but rejected. */
type Verdict = 'row' | 'doubtful' | 'totals';

/** How far a row's words speak for totals, from most to least. */
type Label = 'total alone' | 'total among words' | 'unknown word';

/** Undefined for what is surely a row. */
function labelOf(cells: string[], { keyPlaces }: SummedTable): Label | undefined {
  const [label, ...moreWords] = cells.filter((cell) => /\p{L}/u.test(cell) && !isNumber(cell));
  const keys = keyPlaces.map((place) => cells[place] ?? '');
  const hasOwnKey = keys.length > 0 && keys.every((key) => key !== '' && key !== label);
  if (label === undefined) return cells[0] === '' && !hasOwnKey ? 'total alone' : undefined;
  // Compiling the two patterns takes as long as reading a small file, and this spares nearly every file that.
  if (TOTAL_WORDS.split('|').some((word) => label.toLowerCase().includes(word))) {
    if (TOTAL_ALONE.test(label) && moreWords.length === 0 && !hasOwnKey) return 'total alone';
    if (TOTAL_AMONG_WORDS.test(label)) return 'total among words';
  }
  return moreWords.length === 0 ? 'unknown word' : undefined;
}

/** The weaker the label, the more evidence the sums must give. */
function verdictOn(label: Label, { numbers, sums, terms, evidence }: SumMatch): Verdict {
  // One number that repeats the only one above it is no sum.
  if (sums.length === 0 || (sums.length === 1 && terms < 2)) return 'row';
  // Some columns of a totals row may be averages.
  if (sums.length < numbers && evidence < 3) return 'row';
  if (label === 'total alone') return evidence >= 2 ? 'totals' : 'doubtful';
  if (label === 'total among words') {
    if (evidence >= 4 && terms >= 3) return 'totals';
    // A rank or a count that goes 1, 2, 3.
    return evidence < 2 && sums.every((sum) => sum.length === 1) ? 'row' : 'doubtful';
  }
  if (2 * sums.length <= numbers || evidence < 4) return 'row';
  // A bundle may cost as much as its few parts.
  return evidence >= 6 && terms >= 5 ? 'totals' : 'doubtful';
}

/** False where `RunningTotals.judge` would surely find a row. `above` are a few of the rows just above it. */
export function mayBeTotals(cells: string[], above: string[][], table: SummedTable): boolean {
  const label = labelOf(cells, table);
  if (label === 'total alone') return true;
  return label !== undefined && isLargeEnoughForSums(cells, above, table.summedPlaces);
}

const slotOf = (bytes: Buffer, at: number) => ((bytes[at]! << 8) ^ (bytes[at + 1]! << 4) ^ bytes[at + 2]!) & 0xffff;
/** By the slot of a text's first three bytes: 1 if a word for "total" may start like that. */
const STARTS_LIKE_TOTAL = new Uint8Array(1 << 16);
for (const word of TOTAL_WORDS.split('|')) {
  for (const spelling of [word, word.toUpperCase(), word[0]!.toUpperCase() + word.slice(1)])
    STARTS_LIKE_TOTAL[slotOf(Buffer.from(spelling), 0)] = 1;
}
const MOST_LABEL_BYTES = 64;
const LAST_WORD_BYTES = ' total'.length;

/** Whether a record's first filled cell has a word for "total". It runs on every row, and makes a string for hardly any. */
function hasTotalLabel(text: Span, start: number, end: number, delimiter: number): boolean {
  const { bytes } = text;
  let first = start;
  while (first < end && bytes[first] === delimiter) first++;
  const isQuoted = bytes[first] === QUOTE;
  if (isQuoted) first++;
  while (first < end && bytes[first] === SPACE) first++;
  const cellEnd = find(text, isQuoted ? QUOTE : delimiter, first, Math.min(end, first + MOST_LABEL_BYTES));
  const lastWord = cellEnd - LAST_WORD_BYTES;
  const mayEndWithTotal =
    lastWord > first && bytes[lastWord] === SPACE && STARTS_LIKE_TOTAL[slotOf(bytes, lastWord + 1)] === 1;
  if (!mayEndWithTotal && STARTS_LIKE_TOTAL[slotOf(bytes, first)] === 0) return false;
  return TOTAL_AMONG_WORDS.test(bytes.toString('utf8', first, cellEnd).trimEnd());
}

type Records = Pick<RawChunk, 'bytes' | 'records'>;

export function mayHoldSubtotals({ bytes, records }: Records, { dialect, summedPlaces }: SummedTable): boolean {
  if (summedPlaces.length === 0) return false;
  const text = new Span(bytes);
  for (let at = 0; at < records.length; at += RECORD_WORDS)
    if (hasTotalLabel(text, records[at]!, records[at + 1]!, dialect.delimiter)) return true;
  return false;
}

/** The sums of a table's rows so far, without its subtotals. It must be given every record, in order. */
export class RunningTotals {
  /** Of the rows below the last subtotal. */
  #group: ColumnSums;
  /** Of the rows above it, once there is one. */
  #earlier: ColumnSums | undefined;

  constructor(private readonly table: SummedTable) {
    this.#group = new ColumnSums(table.dialect, table.summedPlaces);
  }

  /** Adds the records from `first` up to `end`, and returns the places of those that are subtotals. */
  add({ bytes, records }: Records, first: number, end: number): number[] {
    const { dialect, width, summedPlaces } = this.table;
    const subtotals: number[] = [];
    if (summedPlaces.length === 0) return subtotals;
    const text = new Span(bytes);
    for (let record = first; record < end; record++) {
      const from = records[record * RECORD_WORDS]!;
      const to = records[record * RECORD_WORDS + 1]!;
      const isLabelled = hasTotalLabel(text, from, to, dialect.delimiter);
      if (isLabelled && this.#isSubtotal(trimmedCells(bytes.subarray(from, to), dialect, width))) {
        subtotals.push(record);
        this.#earlier = this.#all;
        this.#group = new ColumnSums(dialect, summedPlaces);
      } else this.#group.add(bytes, from, to);
    }
    return subtotals;
  }

  get #all(): ColumnSums {
    return this.#earlier?.plus(this.#group) ?? this.#group;
  }

  #isSubtotal(cells: string[]): boolean {
    const label = labelOf(cells, this.table);
    if (label === undefined || label === 'unknown word') return false;
    const match = this.#group.match(cells, true);
    // A firm called Total may well come third, with a 3.
    if (!this.#earlier) return match.evidence >= 2 && verdictOn(label, match) !== 'row';
    // Once the table is known to have subtotals, any sum will do, even that of a single row.
    return match.sums.length > 0 || this.#all.match(cells, true).sums.length > 0;
  }

  /** What these cells are, if they are the table's last row. */
  judge(cells: string[]): Verdict {
    const label = labelOf(cells, this.table);
    if (label === undefined) return 'row';
    const verdict = verdictOn(label, this.#all.match(cells, label !== 'unknown word'));
    return verdict === 'row' && this.#isSubtotal(cells) ? 'doubtful' : verdict;
  }
}
