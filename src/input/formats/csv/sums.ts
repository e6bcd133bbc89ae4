// Adds up the columns of a table, and tells how well a row's numbers match the sums.
import { ByteWriter, COMMA, DOT, isDigit, MINUS, QUOTE } from '../../../util/bytes.js';
import type { CsvDialect } from '../../layout.js';

/** Summing takes time in the main thread, and this many columns are evidence enough. */
const MOST_SUMMED_COLUMNS = 6;
const [ZERO, OPEN_PARENTHESIS, LOWER_CASE_BIT] = [0x30, 0x28, 0x20];
const CURRENCY_CODE_LETTERS = 3;
/** The only letters that a number may have are a currency's code before it and a unit after it. */
const NUMBER_WITH_UNIT = /^([A-Z]{3} )?\P{L}*(\p{L}{1,8}\.?)?$/u;

/** Spaces, quotes, brackets and signs of currency, which may stand around or between digits. */
const isOrnament = (byte: number) => (byte <= 0x2b && byte !== 0x23) || byte >= 0x80;
const isLetter = (byte: number) => (byte | LOWER_CASE_BIT) >= 0x61 && (byte | LOWER_CASE_BIT) <= 0x7a;

/** The last number that `readNumber` read: with a decimal point, and with a decimal comma. */
const lastNumber = new Float64Array(2);

/** False for a cell that is no number. It makes no string, since it may be run on every row. */
function readNumber(bytes: Buffer, start: number, end: number): boolean {
  let digits = 0;
  let hasDigits = false;
  let letters = 0;
  let sign = 1;
  // Each stays 0 until its mark is met.
  let pointScale = 0;
  let commaScale = 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (isDigit(byte)) {
      if (letters > (hasDigits ? 0 : CURRENCY_CODE_LETTERS)) return false;
      digits = digits * 10 + byte - ZERO;
      pointScale *= 10;
      commaScale *= 10;
      hasDigits = true;
      letters = 0;
    } else if (isLetter(byte)) letters++;
    else if (byte === DOT) pointScale = letters > 0 ? pointScale : 1;
    else if (byte === COMMA) commaScale = 1;
    else if (!hasDigits && (byte === MINUS || byte === OPEN_PARENTHESIS)) sign = -1;
    else if (!isOrnament(byte)) return false;
  }
  lastNumber[0] = (sign * digits) / (pointScale || 1);
  lastNumber[1] = (sign * digits) / (commaScale || 1);
  return hasDigits;
}

const cellText = new ByteWriter();

export function isNumber(cell: string): boolean {
  const { bytes, end } = cellText.clear().text(cell);
  return readNumber(bytes, 0, end) && NUMBER_WITH_UNIT.test(cell);
}

/** The cell's value under each decimal mark, or nothing if it is no number. */
function valuesOf(cell = ''): number[] {
  return isNumber(cell) ? [...lastNumber] : [];
}

/** The places of the columns in which most of the sample's cells are numbers. Nobody adds up keys. */
export function summedColumns(sample: string[][], width: number, keyPlaces: number[]): number[] {
  const holdsNumbers = (place: number) => {
    const cells = sample.map((row) => row[place] ?? '').filter((cell) => cell !== '');
    return cells.length > 0 && 2 * cells.filter(isNumber).length >= cells.length;
  };
  return Array.from({ length: width }, (_, place) => place)
    .filter((place) => !keyPlaces.includes(place) && holdsNumbers(place))
    .slice(0, MOST_SUMMED_COLUMNS);
}

/** A quick test that spares nearly every file the summing: a sum is no smaller than that of a few rows just above it. */
export function isLargeEnoughForSums(cells: string[], above: string[][], places: number[]): boolean {
  const isLargeEnough = (place: number) =>
    valuesOf(cells[place]).some((value, mark) => {
      const sum = above.reduce((total, row) => total + (valuesOf(row[place])[mark] ?? 0), 0);
      return Math.abs(value) >= 0.999 * Math.abs(sum);
    });
  return 2 * places.filter(isLargeEnough).length > places.filter((place) => cells[place]).length;
}

/** How a row's numbers compare with the sums of the rows above it. */
export interface SumMatch {
  /** How many of its cells in the summed columns are numbers other than 0. */
  numbers: number;
  /** Those of them that are their column's sum. */
  sums: string[];
  /** The most numbers other than 0 that make up one of these sums. */
  terms: number;
  /** How hard it would be for the sums to come about by chance. One point is worth about one digit. */
  evidence: number;
}

export class ColumnSums {
  /** Two for each column, as in `lastNumber`. */
  readonly #sums: Float64Array;
  readonly #isSummed: boolean[];
  /** For each column, how many of its numbers are not 0. */
  readonly #terms: Float64Array;

  constructor(
    private readonly dialect: CsvDialect,
    private readonly places: number[],
  ) {
    this.#isSummed = Array.from({ length: (places.at(-1) ?? -1) + 1 }, (_, place) => places.includes(place));
    this.#sums = new Float64Array(2 * this.#isSummed.length);
    this.#terms = new Float64Array(this.#isSummed.length);
  }

  add(bytes: Buffer, start: number, end: number): void {
    const { delimiter, quoting } = this.dialect;
    for (let place = 0, at = start; place < this.#isSummed.length && at < end; place++, at++) {
      const cellStart = at;
      while (quoting && at < end && bytes[at] === QUOTE) {
        do at++;
        while (at < end && bytes[at] !== QUOTE);
        at++;
      }
      while (at < end && bytes[at] !== delimiter) at++;
      if (!this.#isSummed[place] || !readNumber(bytes, cellStart, Math.min(at, end))) continue;
      this.#sums[2 * place]! += lastNumber[0]!;
      this.#sums[2 * place + 1]! += lastNumber[1]!;
      if (lastNumber[0] !== 0) this.#terms[place]!++;
    }
  }

  plus(other: ColumnSums): ColumnSums {
    const both = new ColumnSums(this.dialect, this.places);
    both.#sums.set(this.#sums.map((sum, i) => sum + other.#sums[i]!));
    both.#terms.set(this.#terms.map((terms, i) => terms + other.#terms[i]!));
    return both;
  }

  #isSum(cell: string, place: number, mayBeRounded: boolean): boolean {
    const decimals = /[.,](\d+)\D*$/.exec(cell)?.[1]?.length ?? 0;
    // A sheet shows rounded numbers, but adds up the exact ones.
    const mostRounding = mayBeRounded ? (this.#terms[place]! / 2) * 10 ** -decimals : 0;
    return valuesOf(cell).some((value, mark) => {
      const tolerance = Math.min(mostRounding, Math.abs(value) / 1000) + Math.abs(value) * 1e-11;
      return Math.abs(value - this.#sums[2 * place + mark]!) <= tolerance;
    });
  }

  match(cells: string[], mayBeRounded: boolean): SumMatch {
    const filled = this.places.filter((place) => valuesOf(cells[place]).some((value) => value !== 0));
    const summed = filled.filter((place) => this.#isSum(cells[place]!, place, mayBeRounded));
    // One number beside zeros is its own sum.
    const telling = summed.filter((place) => this.#terms[place]! > 1);
    // Chance easily gives 1, 2, 3 beside 10, 20, 30, so only significant digits count, and each sum of them once.
    const distinct = new Set(telling.map((place) => cells[place]!.replace(/\D/g, '').replace(/^0+|0+$/g, '')));
    const terms = Math.max(0, ...summed.map((place) => this.#terms[place]!));
    const forTerms = [3, 5, 10].filter((least) => terms >= least).length;
    const evidence = [...distinct].join('').length + Math.max(0, distinct.size - 1) + forTerms;
    return { numbers: filled.length, sums: summed.map((place) => cells[place]!), terms, evidence };
  }
}
