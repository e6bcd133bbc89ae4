// Cuts NDJSON into records: one a line, so that a broken line costs only itself. A value that goes on over several lines is
// kept together, since a child of it that has a line to itself would otherwise pass for a row.
import { isSpace, LF } from '../../../util/bytes.js';
import { INCOMPLETE, type Splitter, splitLines } from '../../records.js';

const AWAITS_VALUE = /[[,:]$/;
/** How a line can begin after a whole value or name. */
const FOLLOWS_VALUE = /^[,:\]}"]/;

interface Line {
  /** Without the spaces around it. It is empty at the end of the file. */
  text: string;
  end: number;
}

/** The first line from `start` that is not blank, or undefined if that has not come whole yet. */
function lineFrom(bytes: Buffer, start: number, isLast: boolean): Line | undefined {
  let first = Math.min(start, bytes.length);
  while (first < bytes.length && isSpace(bytes[first]!)) first++;
  const lineBreak = bytes.indexOf(LF, first);
  if (lineBreak < 0 && !isLast) return undefined;
  const end = lineBreak < 0 ? bytes.length : lineBreak;
  return { text: bytes.toString('latin1', first, end).trimEnd(), end };
}

/** Keeps `open` as the list of brackets that are not closed yet. False for a line that is cut off inside a string. */
function followBrackets({ text }: Line, open: string[]): boolean {
  let isInString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at]!;
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') open.push(character);
    else if (character === '}' || character === ']') open.pop();
  }
  return !isInString;
}

/** Whether `line`, which opens an object, is a value within `above` rather than the next row. */
function isChild(above: Line, line: Line, below: Line, open: string[]): boolean {
  const awaitsName = above.text.endsWith(',') && open.at(-1) === '{';
  if (awaitsName || !AWAITS_VALUE.test(above.text)) return false;
  if (!line.text.endsWith('}')) return true;
  // A comma or a closing bracket follows a child, and another object follows a row.
  return below.text === '' ? above.text.endsWith('[') : /^[,\]}]/.test(below.text);
}

/** Where the last line of the record at `start` ends. */
function endOfRecord(bytes: Buffer, start: number, isLast: boolean): number {
  let line = lineFrom(bytes, start, isLast)!;
  // It may be the middle of a value whose first line happened to end with a brace.
  const isFragment = !line.text.startsWith('{');
  const open: string[] = [];
  while (followBrackets(line, open) && (open.length > 0 || (isFragment && AWAITS_VALUE.test(line.text)))) {
    const next = lineFrom(bytes, line.end, isLast);
    if (!next) return INCOMPLETE;
    if (next.text === '') break;
    if (next.text.startsWith('{')) {
      const below = lineFrom(bytes, next.end, isLast);
      if (!below) return INCOMPLETE;
      if (!isChild(line, next, below, open)) break;
    } else if (!AWAITS_VALUE.test(line.text) && !FOLLOWS_VALUE.test(next.text)) break;
    line = next;
  }
  return line.end;
}

export const jsonLineSplitter: Splitter = {
  runaway: 'this line does not end, or a bracket in it is never closed',
  split: (bytes, isLast) => splitLines(bytes, isLast, endOfRecord),
};
