// A sheet is turned into CSV as it is read, so headers, titles, notes and totals are found by the rules for CSV.
import { DdbloadError } from '../../../errors.js';
import { COMMA } from '../../../util/bytes.js';
import { quoted } from '../../../util/text.js';
import { noteIgnoredOptions, type OptionUse } from '../../ignored-options.js';
import type { Reading } from '../../layout.js';
import type { ByteSource, OpenContext, OpenSource } from '../../source.js';
import { openText, peekStored } from '../../text.js';
import type { ZipMembers } from '../../zip.js';
import { detect } from '../csv/detect.js';
import { openTextFormat } from '../text-format.js';
import { type CellLookups, decodePiece } from './decode.js';
import { withRowNumbers } from './row-numbers.js';
import { decoded, readWorkbook, type Sheet, type Workbook } from './workbook.js';
import { piecesOf } from './xml.js';

/** How decode.ts writes its CSV. */
const SHEET_CSV: Partial<Reading> = { delimiter: COMMA, quotes: 'text', escape: 'none', encoding: undefined };
const HONOURED: OptionUse = { title: 'a workbook', options: ['skipLines', 'columns', 'nulls', 'decimal', 'sheet'] };
/** With more shared strings than this, a workbook is not kept open while it waits for its turn. */
const LARGE_STRINGS_BYTES = 4 << 20;

const namesOf = (sheets: Sheet[]) => sheets.map(({ name }) => quoted(name)).join(', ');
const rowsOf = (sheet: Sheet) => piecesOf(sheet.part!, 'sheetData', 'row');

/** The width of the first rows that hold anything, or 0 for an empty sheet. The width that a sheet declares is often wrong. */
async function widthOf(sheet: Sheet, lookups: CellLookups): Promise<number> {
  for await (const xml of rowsOf(sheet)) {
    const [, facts] = decodePiece({ name: sheet.part!.name, xml, sheet: { ...lookups, width: 0 } });
    const [, , widestRow = 0] = new Int32Array(facts!.buffer);
    if (widestRow > 0) return widestRow;
  }
  return 0;
}

/** Undefined for an empty sheet. */
async function openSheet(name: string, sheet: Sheet, lookups: CellLookups, context: OpenContext) {
  const width = sheet.part ? await widthOf(sheet, lookups) : 0;
  if (width === 0) return undefined;
  let xmlRead = 0;
  async function* csvOfSheet(): AsyncIterable<Uint8Array> {
    let rowsWritten = 0;
    let xmlPassed = 0;
    for await (const { csv, facts, xmlBytes } of decoded(
      rowsOf(sheet),
      { name, sheet: { ...lookups, width } },
      context,
    )) {
      const [firstRow = 0, lastRow = 0] = facts;
      if (firstRow > rowsWritten + 1) yield Buffer.alloc(firstRow - rowsWritten - 1, '\n');
      rowsWritten = lastRow;
      xmlPassed += xmlBytes;
      // The sheet may be read a second time to add it up, which is no progress.
      xmlRead = Math.max(xmlRead, xmlPassed);
      yield csv;
    }
  }
  const source: ByteSource = { name, version: sheet.part!.version, isSequential: true, read: csvOfSheet };
  const text = await openText(source, await peekStored(source));
  const reading = { ...context.reading, ...SHEET_CSV };
  const opened = await openTextFormat(source, text, detect, { ...context, reading }).catch((error) => {
    text.close();
    throw error;
  });
  opened.shareRead = () => xmlRead / sheet.part!.size!;
  return withRowNumbers(opened);
}

/** A name wins over a number, since a sheet may be called 2024. */
function sheetNamed(file: string, sheets: Sheet[], wanted: string): Sheet {
  const sheet = sheets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase()) ?? sheets[Number(wanted) - 1];
  if (sheet) return sheet;
  throw new DdbloadError('input', `${file} has no sheet ${quoted(wanted)}. Its sheets are ${namesOf(sheets)}.`);
}

/** Of the visible sheets, the only one that holds anything, or else the only one with the key's columns. */
async function chooseSheet(file: string, sheets: Sheet[], lookups: CellLookups, context: OpenContext): Promise<Sheet> {
  const visible = sheets.filter(({ isHidden }) => !isHidden);
  if (visible.length === 1) return visible[0]!;
  const filled: Sheet[] = [];
  const keyed: Sheet[] = [];
  for (const sheet of visible) {
    const opened = await openSheet(`${file}[${sheet.name}]`, sheet, lookups, context).catch((error) => {
      if (!(error instanceof DdbloadError)) throw error;
      throw new DdbloadError('input', `${error.message} If that is not the sheet to read, pass --sheet.`);
    });
    if (!opened) continue;
    opened.close();
    filled.push(sheet);
    if (opened.columns?.missing.length === 0) keyed.push(sheet);
  }
  const candidates = keyed.length > 0 ? keyed : filled;
  if (candidates.length === 1) return candidates[0]!;
  if (candidates.length === 0) throw new DdbloadError('input', `${file} has no visible sheet that holds anything.`);
  throw new DdbloadError('input', `${file} has several sheets of rows: ${namesOf(candidates)}. Name one with --sheet.`);
}

async function openChosenSheet(file: ByteSource, workbook: Workbook, context: OpenContext): Promise<OpenSource> {
  const { sheets } = workbook;
  const wanted = context.reading.sheet;
  const named = wanted === undefined ? undefined : sheetNamed(file.name, sheets, wanted);
  const lookups = await workbook.lookups();
  const sheet = named ?? (await chooseSheet(file.name, sheets, lookups, context));
  const opened = await openSheet(file.name, sheet, lookups, context);
  if (!opened) throw new DdbloadError('input', `The sheet ${quoted(sheet.name)} of ${file.name} is empty.`);
  if (!named && sheets.length > 1) opened.notices.unshift(`only the sheet ${quoted(sheet.name)} is read (see --sheet)`);
  opened.spool = async () => file;
  return noteIgnoredOptions(opened, HONOURED, context.reading);
}

/** Large workbooks are looked at one at a time. */
let lastLook: Promise<unknown> = Promise.resolve();

/** Looks at a source and lets it go, to open it again when its rows are wanted. */
async function openInTurn(open: () => Promise<OpenSource>, file: ByteSource): Promise<OpenSource> {
  const look = lastLook.then(async () => {
    const opened = await open();
    const { layout, columns, notices } = opened;
    // A chunk would keep the whole workbook in memory through its cursors, which a sample has no use for.
    const samples = (await opened.samples(false)).map((chunk) => ({ ...chunk, cursorAt: () => ({}) }));
    opened.close();
    return { layout, columns, notices, samples };
  });
  lastLook = look.then(
    () => {},
    () => {},
  );
  const { samples, ...seen } = await look;
  let current: OpenSource | undefined;
  const waiting: OpenSource = {
    ...seen,
    samples: async () => samples,
    async *chunks(cursor) {
      current = await open();
      yield* current.chunks(cursor);
      waiting.missingRows = current.missingRows;
      waiting.notices = current.notices;
    },
    shareRead: (chunk) => current!.shareRead(chunk),
    spool: async () => file,
    close() {
      current?.close();
      current = undefined;
    },
  };
  return waiting;
}

export async function openWorkbook(file: ByteSource, members: ZipMembers, context: OpenContext): Promise<OpenSource> {
  const workbook = await readWorkbook(file, members, context);
  const open = () => openChosenSheet(file, workbook, context);
  const mustWait = context.sourceIndex > 0 && workbook.stringsBytes > LARGE_STRINGS_BYTES;
  return mustWait ? openInTurn(open, file) : open();
}
