// A CSV file that breaks off in its last cell still looks whole. The stored value is what gives it away.
import type { Chunk } from '../../../encode/chunk.js';
import { keyLabelsOf } from '../../../encode/encoded-rows.js';
import { keyInWords, sameValue, valueIn, valueInWords } from '../../../encode/item/difference.js';
import type { WireItem, WireValue } from '../../../encode/item/unmarshal.js';
import { columnsOf, pathOf, type Shaping, targetOf } from '../../../encode/shape/shaping.js';
import { DdbloadError } from '../../../errors.js';
import { recordBytes, recordCount } from '../../../input/chunker.js';
import type { Fault } from '../../../ledger/ledger.js';
import type { KeyAttribute } from '../../../table/table.js';
import { QUOTE } from '../../../util/bytes.js';
import { quoted } from '../../../util/text.js';
import type { ComparedRow } from './key-groups.js';

/** The rows made of a file's last line, when that has no line break. */
interface LastLine {
  name: string;
  ordinals: number[];
  keys: WireItem[];
  /** A set that is written in brackets is whole. */
  endsInBracket: boolean;
  /** The attributes made from its last cell. With a transform, any may be. */
  attributes: string[] | undefined;
}

const textOf = (value: WireValue) => value.S ?? value.N ?? value.B;
const membersOf = (value: WireValue | undefined) => value?.SS ?? value?.NS ?? value?.BS;

/** Whether a cell is only the start of a stored value. One that is cut before its first character gives no value. */
function isStartOf(cell: WireValue | undefined, stored: WireValue | undefined): boolean {
  if (!stored || stored.NULL || textOf(stored) === '') return false;
  if (!cell) return true;
  if (sameValue(cell, stored)) return false;
  // Numbers are canonical by now, so the -0.0 of -0.05 has lost its sign.
  if (cell.N === '0' && stored.N?.startsWith('-0.')) return true;
  // The start of a map or a list is a bad cell, which is rejected anyway.
  const starts = membersOf(cell) ?? [textOf(cell)];
  const wholes = membersOf(stored) ?? [textOf(stored)];
  return starts.every((start) => start !== undefined && wholes.some((whole) => whole?.startsWith(start)));
}

const REMEDY = 'If it is whole, end it with a line break';

/** With --nest, a dotted name is a path through maps. */
function cellIn(item: WireItem, name: string, { nest }: Shaping): WireValue | undefined {
  if (!nest || Object.hasOwn(item, name)) return valueIn(item, name);
  return pathOf(name).reduce<WireValue | undefined>((value, step) => value?.M && valueIn(value.M, step), { M: item });
}

function attributesFrom(shaping: Shaping, column: string): string[] | undefined {
  if (shaping.transform) return undefined;
  const templates = shaping.templates.filter((template) => columnsOf(template).includes(column));
  return [targetOf(shaping, column), ...templates.map(({ target }) => target)].filter((name) => name !== undefined);
}

export class CutFeed {
  /** Set once a file seems cut short. It is a clause that names the file. */
  evidence: string | undefined;
  readonly #lastLines = new Map<number, LastLine>();
  readonly #faults = new Map<number, Fault>();

  constructor(
    private readonly shaping: Shaping,
    private readonly key: KeyAttribute[],
  ) {}

  noteInput(chunk: Chunk): void {
    const { raw, notes } = chunk;
    const record = recordCount(raw) - 1;
    if (raw.layout.kind !== 'csv' || raw.unterminatedRecord !== raw.from.record + record) return;
    if (notes.rejects.some((reject) => reject.record === record))
      this.evidence ??= `${raw.name} ends in a bad row with no line break`;
    const lastByte = recordBytes(raw, record).at(-1)!;
    // A closing quote shows that the cell is whole.
    if (raw.layout.quoting && lastByte === QUOTE) return;
    const endsInBracket = ']}'.includes(String.fromCharCode(lastByte));
    const ordinals: number[] = [];
    const keys: WireItem[] = [];
    for (let at = chunk.index.length - chunk.stride; at >= 0 && chunk.recordOf(at) === record; at -= chunk.stride) {
      ordinals.push(chunk.ordinalOf(at));
      keys.push(JSON.parse(chunk.wholeKeyText(at, keyLabelsOf(this.key))));
    }
    const attributes = attributesFrom(this.shaping, raw.layout.columns.at(-1)!.name);
    this.#lastLines.set(raw.source, { name: raw.name, ordinals, keys, endsInBracket, attributes });
  }

  /** Whether a row comes from the last line of a file that has no line break at its end. */
  mayBeCut(source: number, ordinal: number): boolean {
    return this.#lastLines.get(source)?.ordinals.includes(ordinal) ?? false;
  }

  /** Whether this row ends in only the start of a stored value. If so, `faultOf` has the reason from now on. */
  isCut({ source, ordinal }: ComparedRow, row: WireItem, stored: WireItem): boolean {
    if (!this.mayBeCut(source, ordinal)) return false;
    const lastLine = this.#lastLines.get(source)!;
    for (const name of lastLine.attributes ?? Object.keys(row)) {
      const [cell, whole] = [row, stored].map((item) => cellIn(item, name, this.shaping));
      if (!isStartOf(cell, whole) || (lastLine.endsInBracket && membersOf(cell))) continue;
      const values = `${cell ? valueInWords(cell) : 'empty'} where the table has ${valueInWords(whole!)}`;
      const reason = `the file ends with no line break, and ${quoted(name)} is ${values}, so it seems cut short. ${REMEDY}`;
      this.#faults.set(source, { code: 'cut', reason });
      this.evidence ??= `${lastLine.name} seems to be cut short`;
      return true;
    }
    return false;
  }

  /**
   * Takes the key of an item that the input lacks. A row that was cut in its key belongs to that item, and would be
   * written over another one. It has already displaced that one's own row, so the whole run is refused.
   */
  refuseCutKey(missingKey: string): void {
    for (const { name, keys, attributes } of this.#lastLines.values()) {
      const isFromLastCell = (attribute: string) => attributes?.includes(attribute) ?? true;
      if (!this.key.some(({ name }) => isFromLastCell(name))) continue;
      const missing: WireItem = JSON.parse(missingKey);
      const cutKey = keys.find((key) =>
        Object.entries(missing).every(
          ([part, value]) => sameValue(key[part]!, value) || (isFromLastCell(part) && isStartOf(key[part], value)),
        ),
      );
      if (!cutKey) continue;
      const cause = `${name} ends with no line break in ${keyInWords(cutKey)}, and lacks ${keyInWords(missing)}`;
      throw new DdbloadError('limit', `${cause}, so it seems cut short and nothing was changed. ${REMEDY}.`);
    }
  }

  faultOf(chunk: Chunk, at: number): Fault | undefined {
    const fault = this.#faults.get(chunk.source);
    return fault && this.mayBeCut(chunk.source, chunk.ordinalOf(at)) ? fault : undefined;
  }
}
