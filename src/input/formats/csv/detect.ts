// Works out, from the top of a CSV file, how it was saved.
import { isUtf8 } from 'node:buffer';
import { NOT_UTF8 } from '../../../encode/item/row-error.js';
import { markShownBy, type NumberStyle } from '../../../encode/shape/number-style.js';
import { COMMA, QUOTE, TAB } from '../../../util/bytes.js';
import { plural, quoted } from '../../../util/text.js';
import { isSought, noticeOf } from '../../dialects.js';
import type { CsvColumn, CsvDialect, CsvLayout, Reading } from '../../layout.js';
import type { Head } from '../../peek.js';
import { BrokenInput } from '../../records.js';
import { below, type ChunkFilter, type Detected, noticeOnSight } from '../text-format.js';
import { detectBelowComments } from './comments.js';
import { mayHoldQuotedNull } from './console.js';
import { detectEscapes, isDumpDelimiter } from './escapes.js';
import { footerFilter } from './footer.js';
import { missingColumns, refuseRepeatedNames, toColumns } from './header.js';
import { applyRules } from './rules.js';
import { separatorFault } from './separator.js';
import { CsvSplitter } from './splitter.js';
import { EVIDENCE_ROWS, Top } from './top.js';

const DELIMITERS = [...Buffer.from(',\t;|')];
const SEMICOLON = 0x3b;
const MAX_TITLE_ROWS = 20;
const REJECTED_ROWS = /\.rows(-\d+)?\.csv$/;
/** Excel's `sep=` line and PowerShell's `#TYPE` line. */
const PREAMBLE = /^(?:(?:"?sep=([^"\r\n])"?[,;\t]*|"?#TYPE [^\r\n]*)(?:\r\n|\r|\n))*/i;

/** The first lines, with what is in quotes left out. */
const wholeLines = (top: string) =>
  top
    .replace(/\\.|(?<=^|[\n,;|\t ])"(?:[^"\\]|\\.)*"/gs, (found) => (found[0] === '"' ? '""' : '_'))
    .split(/[\r\n]+/, MAX_TITLE_ROWS)
    .slice(0, -1);

/** As typed by hand: `a, b, c`, with a space after every separator. Below the header, a quote may stand in its place. */
function isSpaced(top: string, delimiter: number): boolean {
  const separator = String.fromCharCode(delimiter);
  const following = (line: string) => line.split(separator).slice(1).filter(Boolean);
  const isBare = (cell: string) => !cell.startsWith(' ');
  // The header settles it for most files, which counts when there are thousands.
  if (following(/^[^"\\\r\n]*/.exec(top)![0]).some(isBare)) return false;
  const [header, ...rows] = wholeLines(top)
    .map(following)
    .filter((cells) => cells.length > 0);
  return header !== undefined && !header.some(isBare) && rows.flat().every((cell) => !isBare(cell) || cell[0] === '"');
}

function dialectFor(bytes: Buffer, delimiter: number, reading: Reading): CsvDialect {
  const escapes = reading.escape ?? detectEscapes(bytes, delimiter);
  const top = bytes.toString('latin1', 0, 1 << 15);
  const firstLine = /^[^\r\n]*(\r(?!\n)|)/.exec(top)!;
  // A database dump quotes every text or none.
  const isBareDump =
    escapes === 'backslash' &&
    isDumpDelimiter(delimiter) &&
    !wholeLines(top).every((line) => line.split(String.fromCharCode(delimiter)).some((cell) => cell[0] === '"'));
  return {
    delimiter,
    escapes,
    spaced: !reading.delimiter && !reading.columns && isSpaced(top, delimiter),
    bareCr: firstLine[1] === '\r',
    quoting: reading.quotes ? reading.quotes !== 'none' : !isBareDump,
  };
}

/** Rows above the header count as a title only while they are narrower than it, so that no data is passed over. */
function headerRow(top: Top, isHeader: (row: number) => boolean): number | undefined {
  const row = top.rows(0, MAX_TITLE_ROWS).find(isHeader);
  return row !== undefined && top.rows(0, row).every((above) => top.filled(above) < Math.max(2, top.filled(row)))
    ? row
    : undefined;
}

function findHeader(tops: Top[], reading: Reading): { top: Top; row: number } {
  const hasKeys = (top: Top, row: number) => missingColumns(toColumns(top.cells(row), reading), reading).length === 0;
  const byKeys = (reading.required.length > 0 ? tops : []).flatMap((top) => {
    const row = headerRow(top, (each) => hasKeys(top, each));
    return row === undefined ? [] : { top, row };
  });
  const best = byKeys.sort((a, b) => b.top.cells(b.row).length - a.top.cells(a.row).length)[0];
  if (best) return best;
  // A separator that only the values hold must not win, so it has to split the header as it does the rows.
  const byShape = tops.map((top) => {
    const width = top.usualWidth;
    // A data frame's header has no name for its index.
    const isIndexed = (row: number) => top.cells(row)[0] === '' && top.filled(row) === width - 1;
    const row = headerRow(top, (each) => top.filled(each) * 2 > width || isIndexed(each)) ?? 0;
    return { top, row, fit: width > 1 && top.cells(row).length === width ? width : 0 };
  });
  return byShape.sort((a, b) => Math.sign(b.fit) - Math.sign(a.fit) || a.row - b.row || b.fit - a.fit)[0]!;
}

/** With no header, only the number of columns tells the separator. Values hold commas far more often than tabs. */
function topOfWidth(tops: Top[], width: number): Top {
  const fitting = tops.filter((top) => top.usualWidth === width);
  const tabbed = fitting.find(({ dialect }) => dialect.delimiter === TAB);
  if (fitting.length > 1 && width > 1 && !tabbed)
    throw new BrokenInput('more than one separator fits --columns; name it with --delimiter', 0);
  // A long comment at the top can hide the usual width, so the separator that fits the most rows comes next.
  const rowsThatFit = (top: Top) => top.rows(0, EVIDENCE_ROWS).filter((row) => top.cells(row).length === width).length;
  return tabbed ?? fitting[0] ?? tops.toSorted((a, b) => rowsThatFit(b) - rowsThatFit(a))[0]!;
}

function numberStyle(top: Top, firstRow: number, columns: CsvColumn[], reading: Reading): NumberStyle {
  if (reading.decimal) return { mark: reading.decimal, declared: true, dotIsDecimal: reading.decimal === '.' };
  const { delimiter } = top.dialect;
  const numeric = columns.flatMap(({ name, key, type }, i) =>
    type === 'N' || reading.numeric.includes(key ?? name) ? i : [],
  );
  const rows = top.rows(firstRow, numeric.length > 0 ? EVIDENCE_ROWS : 0);
  const isTelling =
    rows.length > 0 &&
    (delimiter !== COMMA || /"-?[\d.]+,\d+"/.test(top.text(firstRow, rows.at(-1)).toString('latin1')));
  const cells = (isTelling ? rows : []).flatMap((row) => numeric.map((i) => top.cells(row)[i]?.trim() ?? ''));
  const marks = cells.map(markShownBy);
  const commas = marks.filter((mark) => mark === ',').length;
  const dots = marks.filter((mark) => mark === '.').length;
  // One slip among thousands separators must not turn them all into decimal marks.
  const doubtful = cells.filter((cell, i) => cell.includes(',') && marks[i] !== ',').length;
  if (dots === 0 && commas > (delimiter === SEMICOLON ? 0 : Math.max(1, doubtful)))
    return { mark: ',', declared: false, dotIsDecimal: false };
  // Semicolons are what a spreadsheet uses where the comma is the decimal mark.
  return { declared: false, dotIsDecimal: delimiter !== SEMICOLON || dots > commas };
}

/** Some programs end every row, but not the header, with a separator. */
function hasTrailingSeparators(top: Top, firstRow: number, width: number): boolean {
  const rows = top.rows(firstRow, MAX_TITLE_ROWS);
  return (
    rows.length > 1 &&
    rows.every(
      (row) =>
        top.text(row).at(-1) !== QUOTE && top.cells(row).length === width + 1 && top.cells(row)[width]!.trim() === '',
    )
  );
}

function quotesEveryCell(top: Top, firstRow: number): boolean {
  const bare = (row: number) =>
    top
      .text(row)
      .toString('latin1')
      .replace(/"[^"]*"/g, '');
  return top.rows(firstRow, EVIDENCE_ROWS).every((row) => top.text(row)[0] === QUOTE && /^[,;|\t]*$/.test(bare(row)));
}

/** sqlcmd and psql underline the header with dashes. */
function isUnderlined(top: Top, row: number): boolean {
  const below = row + 1 < top.count ? top.text(row + 1).toString() : '';
  return /^--[-+,;|\t]*$/.test(below) && below.length === top.text(row).toString().length;
}

function detectTable(head: Head, reading: Reading, name: string): Detected {
  const preamble = PREAMBLE.exec(head.bytes.toString('latin1', 0, 1024))!;
  const bytes = head.bytes.subarray(preamble[0].length);
  const preambleLines = preamble[0].match(/\r\n|\r|\n/g)?.length ?? 0;
  const declared = /sep=(.)/i.exec(preamble[0])?.[1]?.charCodeAt(0);
  const given = reading.delimiter ?? declared ?? (reading.dialect === 'mysql' ? TAB : undefined);
  // The comma comes first, and so stands where no separator splits the header.
  const present = DELIMITERS.filter((delimiter) => delimiter === COMMA || bytes.includes(delimiter));
  const tops = (given ? [given] : present).map((each) => new Top({ ...head, bytes }, dialectFor(bytes, each, reading)));

  const named = reading.columns;
  const { top, row } = named ? { top: topOfWidth(tops, named.length), row: -1 } : findHeader(tops, reading);
  const hasHeader = row >= 0 && top.count > 0;
  if (!named && !hasHeader && /[^\s",;|]/.test(bytes.toString('latin1'))) {
    throw new BrokenInput('the header does not end; look for a quote that is never closed', preambleLines);
  }
  const lines = preambleLines + (hasHeader ? top.linesBefore(row) : 0);
  if (hasHeader && !isUtf8(top.text(row))) throw new BrokenInput(`the header ${NOT_UTF8}`, lines);
  const columns = toColumns(named ?? (hasHeader ? top.cells(row) : []), reading);
  refuseRepeatedNames(columns, lines);
  const names = columns.map(({ name }) => name);
  const header = hasHeader ? top.text(row).toString() : '';
  const missing = missingColumns(columns, reading);
  if (hasHeader && missing.length > 0 && row + 1 < top.count) {
    const fault = separatorFault(header, top.text(row + 1).toString(), missing[0]!);
    if (fault) throw new BrokenInput(fault, lines);
  }
  const hasUnderline = hasHeader && isSought('underline', reading) && isUnderlined(top, row);
  const lastHeaderRow = hasUnderline ? row + 1 : row;
  const isRejectedRows = REJECTED_ROWS.test(name);
  // Among rejected rows, a surplus separator on each is the fault that they share.
  if (!isRejectedRows && hasTrailingSeparators(top, row + 1, columns.length))
    columns.push({ name: `column${columns.length + 1}`, unnamed: true });

  const isAllQuoted = quotesEveryCell(top, row + 1);
  const plainLayout: CsvLayout = {
    kind: 'csv',
    ...top.dialect,
    columns,
    header,
    nulls: reading.nulls,
    quotedNulls: reading.nulls.length > 0 && (reading.quotes === 'text' || isAllQuoted),
    bareValues: reading.quotes === 'text' || undefined,
    numbers: numberStyle(top, row + 1, columns, reading),
  };
  const notices = columns.flatMap(({ name, key }) =>
    key ? `column ${quoted(name)} is read as the key ${quoted(key)}` : [],
  );
  if (row > 0) notices.push(`the header is on line ${lines + 1}, below a title of ${plural(row, 'row')}`);
  if (hasUnderline) notices.push(noticeOf('underline'));
  const bodyAt = hasHeader ? top.endOf(lastHeaderRow) : 0;
  const start = {
    offset: preamble[0].length + bodyAt,
    line: lines + 1 + (header.match(/\n/g)?.length ?? 0) + lastHeaderRow - row,
    record: 0,
  };
  if (reading.skipLines) plainLayout.skipsLines = true;
  const body = { bytes: bytes.subarray(bodyAt), isWhole: head.isWhole };
  const evidence = { layout: plainLayout, reading, quotesEveryCell: isAllQuoted, hasUnderline, isRejectedRows };
  const { layout, rows } = below(start.line - 1, () => applyRules(body, evidence, notices));
  if (plainLayout.escapes === 'backslash' && !reading.escape)
    notices.push('backslashes are read as escapes (see --escape)');
  if (layout.spaced && columns.length > 1)
    notices.push('the space after each separator is not kept (--delimiter keeps it)');
  if (layout.quotedNulls && !layout.bareValues)
    notices.push('every cell is quoted, so --null also applies to quoted cells');
  if (layout.numbers.mark && !reading.decimal) notices.push('numbers are read with a decimal comma (see --decimal)');
  const filters: ChunkFilter[] = [];
  if (layout.columns.some(({ consoleNull }) => consoleNull === 'NULL'))
    filters.push(noticeOnSight(mayHoldQuotedNull, noticeOf('consoleNulls')));
  if (isSought('notesBelow', reading) && !isRejectedRows && columns.length > 1 && missing.length === 0)
    filters.push(below(start.line - 1, () => footerFilter(layout, rows, reading.required)));
  return {
    layout,
    notices,
    columns: named || hasHeader ? { names, missing } : undefined,
    start,
    canStartAtAnyRecord: true,
    splitter: () => new CsvSplitter(layout),
    filters,
  };
}

export function detect(head: Head, reading: Reading, name: string): Detected {
  const detectIn = (text: Head) => detectTable(text, reading, name);
  const mayHaveComments = isSought('commentLines', reading) && !reading.columns && !REJECTED_ROWS.test(name);
  return mayHaveComments ? detectBelowComments(head, reading, detectIn) : detectIn(head);
}
