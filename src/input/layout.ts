// How a source's records are to be read, as plain data that can cross to a worker.
import type { JsonValues, JsonVariant } from '../encode/shape/json-row.js';
import type { NumberStyle } from '../encode/shape/number-style.js';
import type { ColumnType } from '../encode/shape/shaping.js';
import type { Dialect } from './dialects.js';

export interface CsvDialect {
  delimiter: number;
  /** Whether a quote at a field's start opens a quoted field. */
  quoting: boolean;
  /** While unsettled, a cell that would read differently with escapes is rejected. */
  escapes: 'none' | 'backslash' | 'unsettled';
  /** Whether a carriage return ends a line by itself. */
  bareCr: boolean;
  /** Whether a space after the delimiter belongs to it. */
  spaced: boolean;
}

export interface CsvColumn {
  name: string;
  /** From a typed header. */
  type?: ColumnType;
  /** The key that it stands for, when the header spells that in another letter case. */
  key?: string;
  /** The header leaves it blank; `name` is made up. */
  unnamed?: boolean;
  /** It holds a data frame's row numbers, which are stored only if the user names it. */
  rowNumbers?: boolean;
  /** Spaces around its values only bring them to one width. */
  padded?: boolean;
  /** In a file that may be from the console: `"null"` is NULL among numbers or booleans, and rejected among text. */
  consoleNull?: 'NULL' | 'doubtful';
}

/** Whether these lines have a cell that `emptyStrings` would make an empty string. */
export function spellsEmptyString(lines: string, { quoting, delimiter }: CsvDialect): boolean {
  if (quoting) return /(^|[,;|\t\n])""([,;|\t\r\n]|$)/.test(lines);
  const separator = String.fromCharCode(delimiter);
  return lines.split(/\r?\n/).some((line) => line !== '' && line.split(separator).includes(''));
}

/** A column that all of a file's rows get from its path. An empty value is no value. */
export interface PathColumn {
  name: string;
  value: string;
}

/** What may differ between chunks that one reader can read. */
interface ChunkFacts {
  pathColumns?: PathColumn[];
  /** Why the chunk's records may be no rows. Each is rejected with this reason. */
  doubt?: string;
}

export interface CsvLayout extends CsvDialect, ChunkFacts {
  /** Text is always in quotes, so a cell without them is a number or a boolean. */
  bareValues?: true;
  kind: 'csv';
  columns: CsvColumn[];
  /** The header's line, or '' if the file has none. */
  header: string;
  nulls: string[];
  /** Whether a null token counts in quotes too, as it must where every cell has them. */
  quotedNulls: boolean;
  numbers: NumberStyle;
  /** The tool whose way of writing cells was recognised or named. */
  dialect?: 'mysql' | 'console';
  /** `""` is an empty string, where otherwise it is no value. In a file without quoting, so is an empty field. */
  emptyStrings?: boolean;
  /** The file showed its null tokens; the user gave none. */
  foundNulls?: boolean;
  /** Lines above the header were skipped at the user's word. */
  skipsLines?: boolean;
  // The top of the file left these open, so a later row that depends on one is rejected: whether NULL is no value,
  // whether quotes around whole rows are text, and whether DynamoDB JSON in a cell is the console's.
  doubtsNulls?: boolean;
  doubtsQuotes?: boolean;
  doubtsConsole?: boolean;
}

export interface JsonLayout extends ChunkFacts {
  kind: 'json';
  values: JsonValues;
  variant?: JsonVariant;
  /** The names of the objects around each item, outermost first. */
  wrapper: string[];
  /** Other entries follow the item's wrapper. They are not read as part of the row. */
  hasNotes?: true;
  /** Each record is a change: a put of its `NewImage` or, if it has none, a delete of its `Keys`. */
  isIncremental?: true;
}

export type Layout = CsvLayout | JsonLayout;

export const MARSHALLED: JsonLayout = { kind: 'json', values: 'marshalled', wrapper: [] };

/** The user's reading options, and what the table and the shaping expect to find. */
export interface Reading {
  /** One of the names in formats/registry.ts. */
  format?: string;
  /** Ask `isSought` in dialects.ts before recognising anything. */
  dialect?: Dialect;
  /** Lines at the top of each file that are not read. */
  skipLines?: number;
  encoding?: string;
  delimiter?: number;
  columns?: string[];
  nulls: string[];
  escape?: 'none' | 'backslash';
  quotes?: 'none' | 'double' | 'text';
  sheet?: string;
  /** Columns that are dropped and that no template reads. */
  unused?: string[];
  decimal?: '.' | ',';
  /** The path of the array that holds a JSON document's rows. */
  rowsAt?: string;
  limit?: number;
  /** The run reads nothing but this one file. */
  isOnlySource?: boolean;
  /** The name of the table that the rows are for, if there is one. */
  table?: string;
  /** Columns without which no row has a key. */
  required: string[];
  /** Table and index keys that a column may match in any letter case. */
  keys: string[];
  /** Columns that will be stored as numbers. */
  numeric: string[];
}
