// The one table of what ddbload recognises in the files that other tools write. The evidence for each entry is gathered in
// its format's folder, which is loaded only when a run needs it. The readers never ask which tool wrote a file: a
// recognition only changes the layout that they are given.
import { quoted } from '../util/text.js';

/** As `--dialect` takes them. */
export const DIALECTS = ['mysql', 'postgres', 'console', 'plain'] as const;
export type Dialect = (typeof DIALECTS)[number];

interface Recognition {
  /** The `--dialect` that applies it without evidence. Naming any other dialect rules it out. */
  dialect?: Dialect;
  /** What the user is told, in words that follow the source's name. */
  says(...details: never[]): string;
}

const RECOGNITIONS = {
  // CSV
  mysqlBatch: {
    dialect: 'mysql',
    says: () => 'read as the output of mysql -B, where NULL is no value, quotes are text and backslashes are escapes',
  },
  strayQuotes: { says: () => 'quotes are read as text, since a quoted cell would otherwise hold whole rows' },
  nullWords: { says: () => 'NULL without quotes is read as no value, as SQL Server writes it' },
  consoleDownload: {
    dialect: 'console',
    says: () => 'read as a download from the DynamoDB console, with its maps, lists and nulls',
  },
  consoleNulls: { says: () => '"null" among numbers or booleans is read as NULL, as the DynamoDB console writes it' },
  dumpedEmptyStrings: { says: () => 'an empty field is read as an empty string, since this dump marks its NULLs' },
  emptyStrings: { dialect: 'postgres', says: () => '"" is read as an empty string, as psql writes it' },
  paddedColumns: { says: () => 'the spaces that pad columns to a fixed width are not kept' },
  frameIndex: {
    says: () => 'the row numbers in the first column, which has no name, are left out unless --rename names it',
  },
  commentLines: { says: () => 'the comment lines above the header are skipped' },
  underline: { says: () => 'the dashes under the header are skipped' },
  totalsRow: { says: (line: number) => `line ${line} holds the totals of the columns, and is not read as a row` },
  notesBelow: { says: (line: number) => `the notes below the table, from line ${line} on, are not read as rows` },

  // JSON
  wrappedRows: { says: (path: string) => `the rows are those of the array ${quoted(path)}` },
  workbenchModel: { says: (table: string) => `read as a NoSQL Workbench model, for the items of ${quoted(table)}` },
  tableDescription: { says: () => 'skipped, since it describes a table and holds no rows' },
  mongoexport: {
    says: () => "read as MongoDB's Extended JSON, where $oid, $date, $numberLong and the like stand for plain values",
  },
  dataPipeline: { says: () => "read as DynamoDB JSON with Data Pipeline's lower-case type tags" },

  // Any format
  hiveFolders: { says: (names: string) => `the names of its folders give each row ${names}` },
} as const satisfies Record<string, Recognition>;

export type RecognitionName = keyof typeof RECOGNITIONS;

/** Whether to look for a recognition at all. `--dialect plain` switches off every one. */
export function isSought(name: RecognitionName, { dialect }: { dialect?: Dialect }): boolean {
  const recognition: Recognition = RECOGNITIONS[name];
  if (dialect === undefined) return true;
  return dialect !== 'plain' && (recognition.dialect === undefined || recognition.dialect === dialect);
}

/** The line for `OpenSource.notices` that says what was recognised, and how to switch that off. */
export function noticeOf<Name extends RecognitionName>(
  name: Name,
  ...details: Parameters<(typeof RECOGNITIONS)[Name]['says']>
): string {
  const recognition: Recognition = RECOGNITIONS[name];
  return `${recognition.says(...(details as never[]))} (--dialect plain switches this off)`;
}
