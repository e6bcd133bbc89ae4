// The evidence for each CSV entry in the table of dialects, and what it changes in the layout.
import { TAB } from '../../../util/bytes.js';
import { sum } from '../../../util/numbers.js';
import { isSought, noticeOf, type RecognitionName } from '../../dialects.js';
import { type CsvLayout, type Reading, spellsEmptyString } from '../../layout.js';
import type { Head } from '../../peek.js';
import { consoleTypeOf, hasConsoleNulls, isConsoleOnly, withConsoleNulls } from './console.js';
import {
  hasNullWords,
  hasStrayQuotes,
  isMysqlBatch,
  NULL_WORD,
  quotesOnlyAtNeed,
  refuseUnexplainedQuotes,
} from './dumps.js';
import { hasNullEscape, inPattern } from './escapes.js';
import { Top } from './top.js';

export interface Evidence {
  /** The first rows below the header. */
  rows: Top;
  layout: CsvLayout;
  reading: Reading;
  quotesEveryCell: boolean;
  /** Dashes under the header show that a database's client wrote the file. */
  hasUnderline: boolean;
  /** Rejected rows are no fair sample, so the options that were printed with them say how to read them. */
  isRejectedRows: boolean;
}

/** With `isSilent`, nothing in the head is read differently, so there is nothing to tell the user. */
type Finding = Partial<CsvLayout> & { isSilent?: boolean };
type Rule = (evidence: Evidence) => Finding | undefined;

const mysqlBatch: Rule = ({ rows, layout, reading, isRejectedRows }) => {
  if (layout.bareValues) return;
  const isOverruled = reading.quotes === 'double' || reading.escape === 'none';
  if (reading.dialect !== 'mysql' && (isRejectedRows || isOverruled || !isMysqlBatch(rows, layout, reading))) return;
  return {
    dialect: 'mysql',
    quoting: reading.quotes === 'double',
    escapes: reading.escape ?? 'backslash',
    nulls: [...layout.nulls, NULL_WORD],
  };
};

const strayQuotes: Rule = ({ rows, layout, reading }) => {
  if (layout.delimiter !== TAB || !layout.quoting || reading.quotes) return;
  if (hasStrayQuotes(rows, layout)) return { quoting: false };
  if (!reading.dialect) refuseUnexplainedQuotes(rows, layout);
  return { doubtsQuotes: true, isSilent: true };
};

const nullWords: Rule = ({ rows, layout, reading, hasUnderline, isRejectedRows }) => {
  const hasOwnNulls = layout.nulls.length > 0 || layout.escapes === 'backslash';
  if (reading.dialect || hasOwnNulls) return;
  const isFromSqlcmd = hasUnderline && rows.head.bytes.includes(NULL_WORD);
  if (isFromSqlcmd || (!isRejectedRows && hasNullWords(rows, layout, reading)))
    return { nulls: [NULL_WORD], foundNulls: true };
  return { doubtsNulls: true, isSilent: true };
};

const consoleDownload: Rule = ({ rows, layout, reading, quotesEveryCell, isRejectedRows }) => {
  if (reading.dialect === 'console') return { dialect: 'console' };
  if (!quotesEveryCell || layout.columns.some(({ type }) => type)) return;
  const isShown = layout.columns.some((_, place) => {
    const cells = rows.column(place, rows.count).map(({ text }) => text);
    return cells.some(isConsoleOnly) && !cells.some((cell) => consoleTypeOf(cell) === 'plain JSON');
  });
  if (isShown && !isRejectedRows) return { dialect: 'console' };
  const hasPlainJson = layout.columns.some((_, place) =>
    rows.column(place).some(({ text }) => consoleTypeOf(text) === 'plain JSON'),
  );
  if (hasPlainJson) return;
  const columns = withConsoleNulls(rows, layout, reading);
  if (!isRejectedRows && hasConsoleNulls(rows, columns)) return { dialect: 'console' };
  return { columns, doubtsConsole: true, isSilent: true };
};

const dumpedEmptyStrings: Rule = ({ rows, layout, reading, isRejectedRows }) => {
  if (layout.escapes !== 'backslash') return;
  const head = rows.head.bytes.toString('latin1');
  const isKnown = layout.dialect === 'mysql' || reading.dialect === 'postgres';
  if (!isKnown && (isRejectedRows || !hasNullEscape(head, layout.delimiter))) return;
  return { emptyStrings: true, isSilent: !spellsEmptyString(head, layout) };
};

const emptyStrings: Rule = ({ rows, layout, reading, quotesEveryCell, isRejectedRows }) => {
  if (layout.emptyStrings) return;
  if (reading.dialect === 'postgres') return { emptyStrings: true };
  if (isRejectedRows || !layout.quoting || layout.bareValues || layout.dialect) return;
  if (rows.head.isWhole && !rows.head.bytes.includes('""')) return;
  if ((quotesEveryCell && rows.count > 0) || !quotesOnlyAtNeed(rows, layout)) return;
  return { emptyStrings: true, isSilent: !spellsEmptyString(rows.head.bytes.toString('latin1'), layout) };
};

const isSpaced = (text: string) => text.startsWith(' ') || text.endsWith(' ');

/** Whether spaces bring all of a column's cells to one width. A column that is 'maybe' padded follows the others. */
function paddingOf(cells: string[], heading: string | undefined): 'no' | 'maybe' | 'surely' {
  const isEven = (widthOf: (text: string) => number) => cells.every((text) => widthOf(text) === widthOf(cells[0]!));
  if (!cells.some(isSpaced) || cells.some((text) => text.includes('\n'))) return 'no';
  if (!isEven((text) => text.length) && !isEven(Buffer.byteLength)) return 'no';
  if (heading?.length === cells[0]!.length && isSpaced(heading)) return 'surely';
  const spaces = cells.filter((text) => text.trim() !== '').map((text) => text.length - text.trim().length);
  // One space in one cell may be part of its value, and so may the same single spaces beside every value.
  if (new Set(spaces).size > 1) return sum(spaces) > 1 ? 'surely' : 'maybe';
  return cells.length > 1 && cells.every((text) => text.endsWith('  ')) ? 'surely' : 'maybe';
}

/** False only if no cell begins or ends with a space. */
function mayHaveSpacedCells({ evidence }: Top, { delimiter, quoting }: CsvLayout): boolean {
  if (evidence.startsWith(' ') || evidence.endsWith(' ')) return true;
  if (new RegExp(`[\r\n"] | [\r\n"${inPattern(delimiter)}]`).test(evidence)) return true;
  return (quoting ? evidence.replace(/"[^"\n]*"/g, '') : evidence).includes(`${String.fromCharCode(delimiter)} `);
}

const paddedColumns: Rule = ({ rows, layout, isRejectedRows }) => {
  if (!mayHaveSpacedCells(rows, layout)) return;
  const headings = layout.header.split(String.fromCharCode(layout.delimiter));
  const columns = layout.columns.map((_, place) =>
    rows.column(place).filter(({ text }) => text !== '' && text !== NULL_WORD),
  );
  // A writer that leaves other cells bare has quoted these in order to keep their spaces.
  const quotesKeepSpaces =
    !layout.header.startsWith('"') && columns.some((cells) => cells.some(({ isQuoted }) => !isQuoted));
  const findings = columns.map((cells, place) => {
    const spaced = cells.filter(({ text }) => isSpaced(text));
    if (quotesKeepSpaces && spaced.every(({ isQuoted }) => isQuoted)) return 'no';
    const found = paddingOf(
      cells.map(({ text }) => text),
      headings[place],
    );
    return isRejectedRows && found === 'maybe' ? 'surely' : found;
  });
  if (!findings.includes('surely')) return;
  const isPadded = (place: number) => findings[place] !== 'no';
  return { columns: layout.columns.map((column, place) => (isPadded(place) ? { ...column, padded: true } : column)) };
};

/** A frame that was filtered or sorted has lost the order of its row numbers, but some of them are still small. */
const frameIndex: Rule = ({ rows, layout, isRejectedRows }) => {
  const [first, ...others] = layout.columns;
  if (!first?.unnamed || others.length === 0) return;
  const cells = rows.column(0, rows.count).map(({ text }) => text);
  if (cells.length === 0 || !cells.every((text) => /^(0|[1-9]\d*)$/.test(text))) return;
  if (!isRejectedRows && !cells.some((text) => Number(text) <= cells.length)) return;
  return { columns: [{ ...first, rowNumbers: true }, ...others] };
};

/** In order: each rule sees the rows as the ones before it have settled them. */
const RULES = {
  mysqlBatch,
  strayQuotes,
  nullWords,
  consoleDownload,
  dumpedEmptyStrings,
  emptyStrings,
  paddedColumns,
  frameIndex,
} satisfies Partial<Record<RecognitionName, Rule>>;

export function applyRules(body: Head, given: Omit<Evidence, 'rows'>, notices: string[]): Evidence {
  const evidence = { ...given, rows: new Top(body, given.layout, given.layout.columns.length) };
  for (const name of Object.keys(RULES) as (keyof typeof RULES)[]) {
    const finding = isSought(name, evidence.reading) ? RULES[name](evidence) : undefined;
    if (!finding) continue;
    const { isSilent, ...changes } = finding;
    evidence.layout = { ...evidence.layout, ...changes };
    if ('quoting' in changes) evidence.rows = new Top(body, evidence.layout, evidence.layout.columns.length);
    if (!isSilent) notices.push(noticeOf(name));
  }
  return evidence;
}
