// The reasons for which a CSV record is rejected, whatever its columns' types.
import { RowError } from '../../../encode/item/row-error.js';
import { LF, type Span } from '../../../util/bytes.js';
import { plural, quoted } from '../../../util/text.js';
import type { CsvLayout } from '../../layout.js';
import { find } from './cells.js';
import { holdsWholeRows } from './dumps.js';
import { isDumpDelimiter, looksEscaped, NULL_ESCAPE } from './escapes.js';
import { parseRecord } from './parse.js';

/** csv-parse makes a string of every cell, which for a long record of separators takes too much memory. */
const MAX_REPARSED_BYTES = 1 << 16;

/** A row may lack the last columns if they have no names. */
export const fewestFieldsOf = ({ columns }: CsvLayout): number => columns.findLastIndex(({ unnamed }) => !unnamed) + 1;

export function ragged(count: number | 'more', { columns }: CsvLayout): RowError {
  const found = count === 'more' ? 'more fields' : plural(count, 'field');
  const fault = `the row has ${found} for ${plural(columns.length, 'column')}`;
  if (count === 'more' || count > columns.length) return new RowError('columns', fault);
  const remedy = `if it is whole and its last cells are empty, add ${plural(columns.length - count, 'separator')} to its end`;
  return new RowError('columns', `${fault}, and may be cut short; ${remedy}`);
}

export function badQuotes(isUnclosed: boolean): RowError {
  const cause = isUnclosed ? 'a quote is never closed' : 'text follows a closing quote';
  return new RowError('syntax', `${cause}; double the quotes inside a quoted cell, or see --quotes and --escape`);
}

/** A value that landed in the wrong column is only a symptom, so the record's shape is named first. */
export function faultOfShape(record: Buffer, layout: CsvLayout): RowError | undefined {
  if (record.length > MAX_REPARSED_BYTES) return undefined;
  const cells = parseRecord(record, layout);
  if (cells instanceof Error) return badQuotes(cells.code === 'CSV_QUOTE_NOT_CLOSED');
  const hasTooMany = cells.length > layout.columns.length;
  if (!hasTooMany && cells.length >= fewestFieldsOf(layout)) return undefined;
  const fault = ragged(cells.length, layout);
  if (!hasTooMany || !cells.slice(0, -1).some((cell) => cell.endsWith('\\'))) return fault;
  return new RowError('columns', `${fault.message}; if a backslash escapes the separator, pass --escape backslash`);
}

export function refuseSwallowedRows(record: Span, { columns }: CsvLayout): void {
  const { bytes, start, end } = record;
  if (find(record, LF, start, end) === end) return;
  if (!holdsWholeRows(bytes.toString('latin1', start, end), columns.length)) return;
  const remedy = 'pass --quotes none if quotes are text, or --quotes double';
  throw new RowError('ambiguous', `a quoted cell seems to hold whole rows; ${remedy}`);
}

/** For a file whose top did not show whether backslashes are escapes. */
export function refuseIfEscaped(column: string, cell: Span, { delimiter }: CsvLayout): void {
  if (cell.equals(NULL_ESCAPE)) {
    const remedy = "pass --escape backslash for a database dump, else --null '\\N' or --escape none";
    throw new RowError('ambiguous', `${quoted(column)}: \\N may be a null or text; ${remedy}`);
  }
  if (isDumpDelimiter(delimiter) && looksEscaped(cell.bytes, cell.start, cell.end)) {
    const remedy = 'pass --escape backslash or --escape none, or --dialect mysql for the output of mysql -B';
    throw new RowError('ambiguous', `${quoted(column)}: a backslash may be an escape or text; ${remedy}`);
  }
}
