// What the text of a column could be stored as with nothing lost. A cell is read as `--types` would read it.
import { DOT, MINUS, type Span, ZERO } from '../../util/bytes.js';
import { sum } from '../../util/numbers.js';
import { canonicalNumber, isPlainNumber } from '../item/number.js';
import { RowError } from '../item/row-error.js';
import { type DecimalMark, markShownBy, type NumberStyle, PLAIN_NUMBERS, withoutSeparators } from './number-style.js';

/** A cell that is evidence of something. */
export interface Witness {
  text: string;
  /** The place of its record in the chunk. */
  record: number;
  /** Its file and line, which the main thread fills in. */
  place?: string;
}

/** What a column's cells are like when they are read with one decimal mark. */
interface NumberProfile {
  /** The first cell that is no number, or that would lose something as one. */
  obstacle?: Witness;
  /** The first cell that may be a code or a telephone number: 1e3, +47, 555 123 456. */
  doubtful?: Witness;
  /** The first fraction that ends in a zero, which DynamoDB does not keep. */
  padded?: Witness;
  /** Some cell is negative or has a fraction, so the column holds quantities. */
  hasQuantities: boolean;
  /** Cells whose fraction can only be read with this mark. */
  markShown: number;
  fewestDecimals: number;
  mostDecimals: number;
}

/** `own` is the way that the cell's file is read now. The marks are as if `--decimal` had been given. */
const WAYS = ['own', '.', ','] as const;
type Way = (typeof WAYS)[number];

export interface ColumnProfile {
  /** Text cells seen, and how many of them look like numbers. */
  cells: number;
  numberLike: number;
  /** It is stored as a number already, and is watched only so that an inferred decimal mark suits it. */
  isTyped: boolean;
  boolean: boolean;
  /** False if JSON has other values than numbers under this name. */
  mayBeNumeric: boolean;
  /** Its file is of a kind that has decimal commas, such as CSV with semicolons. */
  expectsCommas: boolean;
  numbers: Record<Way, NumberProfile>;
}

export type Profiles = Map<string, ColumnProfile>;

const emptyNumbers = (): NumberProfile => ({
  hasQuantities: false,
  markShown: 0,
  fewestDecimals: Number.POSITIVE_INFINITY,
  mostDecimals: 0,
});

const emptyWays = () => ({ own: emptyNumbers(), '.': emptyNumbers(), ',': emptyNumbers() });
/** Shared by all profiles that have no cells, and never changed. JSON can have thousands of those in a sample. */
const NO_CELLS = emptyWays();

export const emptyProfile = (): ColumnProfile => ({
  cells: 0,
  numberLike: 0,
  isTyped: false,
  boolean: true,
  mayBeNumeric: true,
  expectsCommas: false,
  numbers: NO_CELLS,
});

const BOOLEANS = ['true', 'false', 'TRUE', 'FALSE', 'True', 'False'].map((word) => Buffer.from(word));
const DECLARED: Record<DecimalMark, NumberStyle> = {
  '.': { mark: '.', declared: true, dotIsDecimal: true },
  ',': { mark: ',', declared: true, dotIsDecimal: false },
};
const LONGEST_WITNESS = 100;
const NUMBER_CHARACTERS = new Set(Buffer.from('0123456789.,'));

const witness = ({ bytes, start, end }: Span, record: number): Witness => ({
  text: bytes.toString('utf8', start, Math.min(end, start + LONGEST_WITNESS)),
  record,
});

/** Digits and marks, after any sign. */
function looksLikeNumber({ bytes, start, end }: Span): boolean {
  for (let at = end - start > 1 ? start + 1 : start; at < end; at++)
    if (!NUMBER_CHARACTERS.has(bytes[at]!)) return false;
  return bytes[start]! <= ZERO + 9;
}

function noteDecimals(numbers: NumberProfile, decimals: number, endsInZero: boolean, cell: Span, record: number): void {
  numbers.fewestDecimals = Math.min(numbers.fewestDecimals, decimals);
  numbers.mostDecimals = Math.max(numbers.mostDecimals, decimals);
  numbers.hasQuantities ||= decimals > 0 || cell.bytes[cell.start] === MINUS;
  // 17.0 is how many programs write a whole number among fractions.
  if (decimals > 1 && endsInZero) numbers.padded ??= witness(cell, record);
}

/** The cell as DynamoDB would be given it, or undefined if `--types` would reject it. */
function asNumber(cell: Span, style: NumberStyle): string | undefined {
  try {
    const number = withoutSeparators(cell, style).toString();
    canonicalNumber(number);
    return number;
  } catch (error) {
    if (error instanceof RowError) return undefined;
    throw error;
  }
}

function observeSpelled(numbers: NumberProfile, cell: Span, style: NumberStyle, record: number): void {
  const number = asNumber(cell, style);
  // A zero before another digit makes a code, such as 02134. So does a full stop at the end, as in a list.
  if (number === undefined || /^[+-]?0\d|\.$/.test(number)) {
    numbers.obstacle = witness(cell, record);
    return;
  }
  const text = cell.toString().trim();
  const [, fraction = '', exponent] = /^[^.e]*(?:\.(\d*))?(e.*)?$/i.exec(number)!;
  if (exponent === undefined) noteDecimals(numbers, fraction.length, fraction.endsWith('0'), cell, record);
  else numbers.hasQuantities ||= fraction !== '' || /[+-]/.test(exponent);
  if (fraction !== '' && markShownBy(text) === (style.mark ?? '.')) numbers.markShown++;
  // Without --decimal, groups of three digits may as well be a list, an address or a telephone number.
  const isGuessed = !style.declared || style === DECLARED[style.mark!];
  const hasOnlyThousands = text !== number && fraction === '';
  if (text[0] === '+' || exponent || (isGuessed && hasOnlyThousands)) numbers.doubtful ??= witness(cell, record);
}

/** How many digits follow the point of a plain number. */
function decimalsOf({ bytes, start, end }: Span): number {
  for (let at = end - 1; at > start; at--) if (bytes[at] === DOT) return end - at - 1;
  return 0;
}

export function observe(profile: ColumnProfile, cell: Span, style: NumberStyle, record: number): void {
  const isPlain = isPlainNumber(cell);
  const decimals = isPlain ? decimalsOf(cell) : 0;
  if (profile.cells++ === 0) profile.numbers = emptyWays();
  profile.expectsCommas ||= !style.dotIsDecimal;
  if (isPlain || looksLikeNumber(cell)) profile.numberLike++;
  profile.boolean &&= BOOLEANS.some((word) => cell.equals(word));
  for (const way of WAYS) {
    const numbers = profile.numbers[way];
    if (numbers.obstacle) continue;
    // The user's mark is final, and the values in a path never follow --decimal.
    const isFixed = way === 'own' || style.declared || style === PLAIN_NUMBERS;
    const styleOfWay = isFixed ? style : DECLARED[way];
    if (isPlain && (decimals === 0 || styleOfWay.dotIsDecimal)) {
      noteDecimals(numbers, decimals, cell.bytes[cell.end - 1] === ZERO, cell, record);
      // Three digits may be a thousand, unless the file's separator rules that out.
      if (decimals > 0 && (decimals !== 3 || style.dotIsDecimal)) numbers.markShown++;
    } else observeSpelled(numbers, cell, styleOfWay, record);
  }
}

/** A type inferred from text would apply to the column's typed values too, so it must be the type that they have. */
export function observeTyped(profile: ColumnProfile, type: string): void {
  profile.mayBeNumeric &&= type === 'N';
  profile.boolean &&= type === 'BOOL';
}

function mergeNumbers(into: NumberProfile, more: NumberProfile): void {
  into.obstacle ??= more.obstacle;
  into.doubtful ??= more.doubtful;
  into.padded ??= more.padded;
  into.hasQuantities ||= more.hasQuantities;
  into.markShown += more.markShown;
  into.fewestDecimals = Math.min(into.fewestDecimals, more.fewestDecimals);
  into.mostDecimals = Math.max(into.mostDecimals, more.mostDecimals);
}

export function mergeProfiles(into: Profiles, more: Profiles): void {
  for (const [name, added] of more) {
    const profile = into.get(name) ?? emptyProfile();
    into.set(name, profile);
    profile.numberLike += added.numberLike;
    profile.isTyped ||= added.isTyped;
    profile.boolean &&= added.boolean;
    profile.mayBeNumeric &&= added.mayBeNumeric;
    profile.expectsCommas ||= added.expectsCommas;
    if (added.cells === 0) continue;
    if (profile.cells === 0) profile.numbers = emptyWays();
    profile.cells += added.cells;
    for (const way of WAYS) mergeNumbers(profile.numbers[way], added.numbers[way]);
  }
}

export const witnessesOf = ({ numbers }: ColumnProfile): Witness[] =>
  WAYS.flatMap((way) => [numbers[way].obstacle, numbers[way].doubtful, numbers[way].padded]).filter((each) => !!each);

/** The cell that keeps a column from being stored as numbers, if there is one. */
export function obstacleOf(profile: ColumnProfile, mark: DecimalMark | undefined): Witness | undefined {
  const { obstacle, doubtful, padded, hasQuantities, fewestDecimals, mostDecimals } = profile.numbers[mark ?? 'own'];
  // Prices such as 9.90 lose nothing when every cell has as many decimals; versions 1.1 and 1.10 would become one.
  return obstacle ?? (hasQuantities ? undefined : doubtful) ?? (fewestDecimals === mostDecimals ? undefined : padded);
}

/** A few cells like "2,4" among whole numbers are as likely to be lists, unless the file is of a kind that has decimal commas. */
function showsDecimalCommas({ numbers, cells, expectsCommas }: ColumnProfile): boolean {
  const { obstacle, markShown } = numbers[','];
  return !obstacle && markShown >= (expectsCommas ? 1 : cells / 2);
}

/** The decimal mark that the whole input shows, if some column needs it and none speaks against it. */
export function inferredMark(profiles: Profiles): DecimalMark | undefined {
  const columns = [...profiles.values()].filter(({ cells, mayBeNumeric }) => cells > 0 && mayBeNumeric);
  const shown = (mark: DecimalMark) =>
    sum(columns.map(({ numbers }) => (numbers[mark].obstacle ? 0 : numbers[mark].markShown)));
  const [dots, commas] = [shown('.'), shown(',')];
  // A lone 1,5 is as likely a list or a slip.
  if (dots > 0 ? commas > 0 : commas < 2) return undefined;
  if (dots === 0 && !columns.some(showsDecimalCommas)) return undefined;
  const mark = dots > 0 ? '.' : ',';
  const isNeeded = columns.some(
    (column) => !column.isTyped && obstacleOf(column, undefined) && !obstacleOf(column, mark),
  );
  const harmsTyped = columns.some(({ isTyped, numbers }) => isTyped && numbers[mark].obstacle);
  return isNeeded && !harmsTyped ? mark : undefined;
}

export function losslessTypes(profiles: Profiles, mark?: DecimalMark): Map<string, 'N' | 'BOOL'> {
  const types = new Map<string, 'N' | 'BOOL'>();
  for (const [name, profile] of profiles) {
    if (profile.cells === 0 || profile.isTyped) continue;
    if (profile.boolean) types.set(name, 'BOOL');
    else if (profile.mayBeNumeric && !obstacleOf(profile, mark)) types.set(name, 'N');
  }
  return types;
}
