// Tells the notes under a table from last rows that have only a key.

/** A word that opens a note, the mark of a footnote, or the count that psql and sqlcmd print. */
const NOTE_MARK =
  /^((sources?|notes?|footnotes?|quellen?|anmerkung(en)?|hinweis|fuentes?|font[ei]|notas?|remarques?|bron|kilde|källa|lähde|источник|注|出典|资料来源) ?[:：]|(\*+|©|†|\d\d?\)|\(\d\d?\)|\[\d\d?\]) .*\p{L}.*[ .]|\(\d+ rows?( affected)?\)$)/iu;
const HEADING = /:$|^(sources?|notes?|footnotes?)$/i;
/** The last word is in lower case, so that a firm's "Inc." ends no sentence. */
const SENTENCE = /\S \S+ (.* )?[\p{Ll}\d]+\.$|(\S+ ){4}.*\.$/u;
const NOTE_WORD = /\b(confidential|provisional|preliminary|copyright|generated|exported|printed|updated)\b/i;
const TWO_WORDS = /\S \S/;
/** More than a name such as "New York" has: three words, or a second word without a capital. */
const PHRASE = /\S \S+ \S|\S [\p{Ll}\d]/u;
const FOUR_WORDS = /(\S+ ){3}/;
const COLON = /: /;
/** Such as `note:17`, which is a key and no note. */
const PREFIXED_KEY = /^\w+:\S+$/;

/** What the top of a table shows about its rows. */
export interface RowShape {
  width: number;
  keyPlaces: number[];
  /** Where a note may begin: in the table's first column, or in one of the key, where it would pass for a row. */
  notePlaces: number[];
  summedPlaces: number[];
  /** The cells of the first rows. */
  sample: string[][];
}

const isFilled = (cell: string) => cell !== '';

/** Whether a line has too few values to be surely a row. */
export function isNarrow(cells: string[], { width, notePlaces }: Pick<RowShape, 'width' | 'notePlaces'>): boolean {
  if (!notePlaces.includes(cells.findIndex(isFilled))) return false;
  const [text = '', ...others] = cells.filter(isFilled);
  if (others.length === 0) return true;
  return (cells.length < width || (others.length === 1 && /[:：]$/.test(text))) && NOTE_MARK.test(text);
}

export function canBeStored(cells: string[], { width, keyPlaces }: RowShape): boolean {
  return cells.length >= width && keyPlaces.every((place) => cells[place] !== '');
}

/** Judges a narrow line. A key may stand alone in the last row, so a note must also read unlike the values above it. */
export function judgeNote(cells: string[], isBelowGap: boolean, shape: RowShape): 'note' | 'doubtful' | 'row' {
  const place = cells.findIndex(isFilled);
  const text = cells[place]!;
  const isUnlikeAbove = (pattern: RegExp) =>
    pattern.test(text) && !shape.sample.some((row) => pattern.test(row[place] ?? ''));
  if (isUnlikeAbove(NOTE_MARK) && (isBelowGap || !PREFIXED_KEY.test(text))) return 'note';
  if (shape.summedPlaces.includes(place) && isUnlikeAbove(isBelowGap ? /\p{L}.* /u : /\p{L}.* .* /u)) return 'note';
  if (cells.length < shape.width && isUnlikeAbove(/^# /)) return 'note';
  if (!isBelowGap) return 'row';
  if ([HEADING, SENTENCE].some(isUnlikeAbove) || [NOTE_WORD, TWO_WORDS].every(isUnlikeAbove)) return 'note';
  const mayBeNote = [PHRASE, FOUR_WORDS, COLON, NOTE_WORD].some(isUnlikeAbove);
  if (canBeStored(cells, shape)) return mayBeNote ? 'doubtful' : 'row';
  return mayBeNote || isUnlikeAbove(TWO_WORDS) ? 'note' : 'row';
}
