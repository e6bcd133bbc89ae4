// Tells the notes under a table from last rows that have only a key.

/** A word that opens a note, the mark of a footnote, or the count that psql and sqlcmd print. */
const NOTE_MARK =
  /^((sources?|notes?|footnotes?|quellen?|anmerkung(en)?|hinweis|fuentes?|font[ei]|notas?|remarques?|bron|kilde|källa|lähde|источник|注|出典|资料来源) ?[:：]|(\*+|©|†|\d\d?\)|\(\d\d?\)|\[\d\d?\]) .*\p{L}.*[ .]|\(\d+ rows?( affected)?\)$)/iu;
const HEADING = /:$|^(sources?|notes?|footnotes?)$/i;
/** The last word is in lower case, so that a firm's "Inc." ends no sentence. */
const SENTENCE = /\S \S+ (.* )?[\p{Ll}\d]+\.$|(\S+ ){4}.*\.$/u;
const NOTE_WORD = /\b(confidential|provisional|preliminary|copyright|generated|exported|printed|updated)\b/i;
const TWO_WORDS = /\S \S/;
/** More than a name such as "New York" has: three words, a colon, or a second word without a capital. */
const PHRASE = /\S \S+ \S|: |\S [\p{Ll}\d]/u;
/** Such as `note:17`, which is a key and no note. */
const PREFIXED_KEY = /^\w+:\S+$/;

/** What the top of a table shows about its rows. */
export interface RowShape {
  width: number;
  keyPlaces: number[];
  /** The first cells of the first rows. */
  firstCells: string[];
  startsWithNumber: boolean;
}

/** Whether a line has too few values to be surely a row. */
export function isNarrow(cells: string[], width: number): boolean {
  const filled = cells.filter((cell) => cell !== '').length;
  if (filled === 1) return cells[0] !== '';
  return NOTE_MARK.test(cells[0] ?? '') && (cells.length < width || (filled === 2 && /[:：]$/.test(cells[0]!)));
}

export function canBeStored(cells: string[], { width, keyPlaces }: RowShape): boolean {
  return cells.length >= width && keyPlaces.every((place) => cells[place] !== '');
}

/** Judges a narrow line. A key may stand alone in the last row, so a note must also read unlike the values above it. */
export function judgeNote(cells: string[], isBelowGap: boolean, shape: RowShape): 'note' | 'doubtful' | 'row' {
  const text = cells[0]!;
  const isUnlikeAbove = (pattern: RegExp) => pattern.test(text) && !shape.firstCells.some((cell) => pattern.test(cell));
  if (isUnlikeAbove(NOTE_MARK) && (isBelowGap || !PREFIXED_KEY.test(text))) return 'note';
  if (shape.startsWithNumber && isUnlikeAbove(isBelowGap ? /\p{L}.* /u : /\p{L}.* .* /u)) return 'note';
  if (cells.length < shape.width && isUnlikeAbove(/^# /)) return 'note';
  if (!isBelowGap) return 'row';
  if ([HEADING, SENTENCE].some(isUnlikeAbove) || [NOTE_WORD, TWO_WORDS].every(isUnlikeAbove)) return 'note';
  if (!canBeStored(cells, shape)) return [PHRASE, NOTE_WORD, TWO_WORDS].some(isUnlikeAbove) ? 'note' : 'row';
  return [PHRASE, NOTE_WORD, /(\S+ ){3}/, /: /].some(isUnlikeAbove) ? 'doubtful' : 'row';
}
