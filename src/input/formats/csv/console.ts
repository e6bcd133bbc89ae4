// The cells of the DynamoDB console's "Download results to CSV", whose header has no types.
import { COMMA } from '../../../util/bytes.js';
import { quoted } from '../../../util/text.js';
import type { CsvColumn, CsvLayout, Reading } from '../../layout.js';
import { BrokenInput } from '../../records.js';
import type { Top } from './top.js';

export const CONSOLE_REMEDY =
  'pass --dialect console for a download from the DynamoDB console, or --dialect plain for text';
const NEVER_TEXT = /^(-?\d+(\.\d+)?|true|false|\[\]|\{\})$/;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isText = (value: unknown) => typeof value === 'string';

function isTagged(value: unknown): boolean {
  const [entry, ...others] = isObject(value) ? Object.entries(value) : [];
  if (!entry || others.length > 0) return false;
  const [tag, content] = entry;
  if (tag === 'S' || tag === 'B') return isText(content);
  if (tag === 'N') return isText(content) && content.trim() !== '' && !Number.isNaN(Number(content));
  if (tag === 'BOOL' || tag === 'NULL') return typeof content === 'boolean';
  if (tag === 'SS' || tag === 'NS' || tag === 'BS') return Array.isArray(content) && content.every(isText);
  return isObject(content) && tag === (Array.isArray(content) ? 'L' : 'M') && Object.values(content).every(isTagged);
}

/** Maps and lists are DynamoDB JSON without the outer tag. Any other JSON is a string that the item held. */
export function consoleTypeOf(cell: string): 'M' | 'L' | 'NULL' | 'plain JSON' | undefined {
  if (cell === 'null') return 'NULL';
  if (cell[0] !== '{' && cell[0] !== '[') return undefined;
  try {
    if (!Object.values(JSON.parse(cell)).every(isTagged)) return 'plain JSON';
    return cell[0] === '{' ? 'M' : 'L';
  } catch {
    return undefined;
  }
}

/** Whether only the console would write this cell. `[]`, `{}` and `null` are plain JSON too. */
export const isConsoleOnly = (cell: string): boolean =>
  cell.includes('"') && ['M', 'L'].includes(consoleTypeOf(cell) ?? '');

/**
 * Says for each column what `"null"` would be, in a file that has no map or list, and in which every cell is quoted.
 * Among numbers it is no word, but among text it may be.
 */
export function withConsoleNulls(rows: Top, layout: CsvLayout, { required, unused = [] }: Reading): CsvColumn[] {
  const isLikeDownload = layout.delimiter === COMMA && layout.header.startsWith('"') && !layout.bareValues;
  if (!isLikeDownload || layout.nulls.includes('null')) return layout.columns;
  return layout.columns.map((column, place) => {
    const name = column.key ?? column.name;
    if (required.includes(name) || unused.includes(name)) return column;
    const values = rows.column(place, rows.count).filter(({ text }) => text !== '' && text !== 'null');
    const isNeverText = values.length > 0 && values.every(({ text }) => NEVER_TEXT.test(text));
    return { ...column, consoleNull: isNeverText ? 'NULL' : 'doubtful' };
  });
}

/** Whether a `"null"` at the top shows that the console wrote the file. It throws if there are only doubtful ones. */
export function hasConsoleNulls(rows: Top, columns: CsvColumn[]): boolean {
  const firstNulls = columns.flatMap(({ name, consoleNull }, place) => {
    const cell = consoleNull && rows.column(place, rows.count).find(({ text }) => text === 'null');
    return cell ? { name, consoleNull, cell } : [];
  });
  if (firstNulls.some(({ consoleNull }) => consoleNull === 'NULL')) return true;
  const [doubtful] = firstNulls;
  if (!doubtful) return false;
  throw new BrokenInput(nullInDoubt(doubtful.name), doubtful.cell.linesBefore);
}

export const nullInDoubt = (column: string): string =>
  `null in ${quoted(column)} may be NULL or text; ${CONSOLE_REMEDY}`;

/** The search leaves out the opening quote, since in such a file a quote is the commonest byte. */
export const mayHoldQuotedNull = (bytes: Buffer): boolean => bytes.includes('null"');
