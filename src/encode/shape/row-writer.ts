import type { Span } from '../../util/bytes.js';
import { count, quoted } from '../../util/text.js';
import type { Attribute } from '../item/attribute.js';
import type { ItemWriter } from '../item/item-writer.js';
import { JsonCursor } from '../item/json-cursor.js';
import {
  isScalar,
  isSet,
  type JsonDialect,
  PLAIN,
  readBuffer,
  readMembers,
  type ScalarType,
  TYPED,
  writeContent,
  writeScalar,
} from '../item/json-values.js';
import { RowError } from '../item/row-error.js';
import type { ValueType } from '../item/wire-text.js';
import { Capture } from './capture.js';
import { writeCell } from './cells.js';
import { writeJsonList } from './collections.js';
import { Column } from './column.js';
import { type ColumnProfile, emptyProfile, observe, observeTyped, type Profiles } from './column-profile.js';
import { Nesting } from './nesting.js';
import { type NumberStyle, PLAIN_NUMBERS, withoutSeparators } from './number-style.js';
import { type ColumnType, isList, reachesInto, type Shaping, targetOf } from './shaping.js';
import { TemplateWriter } from './template-writer.js';

const COMPARABLE: ValueType[] = ['N', 'S', 'B'];
/** About what is kept for each name beside its text. */
const NAME_OVERHEAD_BYTES = 200;
/** JSON's names may be data, and never come again. Once this much is kept for names, new ones are one-offs. */
const REMEMBERED_NAME_BYTES = 1 << 18;
/** Headers and --nest need every name remembered. Past this, the writer is replaced instead. */
const MAX_NAME_BYTES = 4 << 20;
/** More than an item of 400 KB can have. */
const MAX_NAMES_IN_ROW = 110_000;

const cellJson = new JsonCursor();

/** Applies types, renames, drops and templates to the fields that a reader finds, and feeds the item writer. */
export class RowWriter {
  /** When set, gathers the name of every column met, and what its untyped text looks like. */
  profiles: Map<string, ColumnProfile> | undefined;
  /** The place in its chunk of the record in hand, for the cells that a profile names. */
  record = 0;
  /** About how much memory the names met so far take. */
  nameBytes = 0;
  /** Set with --nest. */
  readonly nesting: Nesting | undefined;

  readonly #columns = new Map<string, Column>();
  readonly #captures: Capture[] = [];
  readonly #version: Attribute | undefined;
  readonly #templates: TemplateWriter[];
  /** The column or attribute in hand, for a reject's reason. */
  #subject: { name: string } | undefined;
  #newNamesInRow = 0;
  /** The writer that has taken over the row in hand. See `deleteWith`. */
  #deleting: RowWriter | undefined;

  constructor(
    readonly items: ItemWriter,
    private readonly shaping: Shaping,
    private readonly keysOnly = false,
    private readonly version?: string,
  ) {
    this.#version = this.#attribute(version);
    const captureOf = (column: string) => {
      if (!this.#captureOf(column)) this.#captures.push(new Capture(column));
      return this.#captureOf(column)!;
    };
    this.#templates = shaping.templates.flatMap((template) => {
      const attribute = this.#attribute(template.target);
      return attribute ? new TemplateWriter(template, attribute, shaping.types.get(template.target), captureOf) : [];
    });
    const templateAttributes = this.#templates.map(({ attribute }) => attribute);
    this.nesting = shaping.nest ? new Nesting(items, templateAttributes) : undefined;
  }

  #captureOf(column: string): Capture | undefined {
    return this.#captures.find((capture) => capture.column === column);
  }

  #attribute(name: string | undefined, isOneOff = false): Attribute | undefined {
    if (name === undefined) return undefined;
    const attribute = isOneOff ? this.items.attributeForOneItem(name) : this.items.attribute(name);
    return this.keysOnly && !attribute.isTableKey && name !== this.version ? undefined : attribute;
  }

  /** Whether so many names have passed that this writer should be replaced, to bound its memory. */
  get isCrowded(): boolean {
    return this.nameBytes > MAX_NAME_BYTES;
  }

  /** A column stored under `target`, for one whose name the reader has matched to a key itself. */
  columnAs(name: string, target: string | undefined, isOneOff = false): Column {
    const inner = this.#captures.filter(({ column }) => reachesInto(column, name));
    const declared = this.shaping.types.get(name);
    return new Column(name, this.#attribute(target, isOneOff), declared, this.#captureOf(name), inner[0] && inner);
  }

  column(name: string): Column {
    const known = this.#columns.get(name);
    if (known) return known;
    this.#countNewName();
    this.nameBytes += name.length + NAME_OVERHEAD_BYTES;
    const column = this.columnAs(name, targetOf(this.shaping, name));
    this.#columns.set(name, column);
    return column;
  }

  /** Whether a JSON reader should ask for `column`, and keep it, rather than for `oneOffColumn`. */
  get remembersNames(): boolean {
    return this.nameBytes < REMEMBERED_NAME_BYTES || this.nesting !== undefined;
  }

  /** A column for the row in hand alone. */
  oneOffColumn(name: string): Column {
    this.#countNewName();
    return this.columnAs(name, targetOf(this.shaping, name), true);
  }

  #countNewName(): void {
    if (++this.#newNamesInRow > MAX_NAMES_IN_ROW)
      throw new RowError('size', `the row has more than ${count(MAX_NAMES_IN_ROW)} names`);
  }

  /** A writer with the same shaping and the same items, which leaves out all but the key. */
  forKeys(): RowWriter {
    return new RowWriter(this.items, this.shaping, true);
  }

  /** Makes the row that has just begun a delete. Its fields then go to `keys`, which is from `forKeys`. */
  deleteWith(keys: RowWriter): void {
    keys.begin();
    keys.profiles = this.profiles;
    this.items.markAsDelete();
    this.#deleting = keys;
  }

  begin(): void {
    this.#deleting = undefined;
    this.#newNamesInRow = 0;
    this.#subject = undefined;
    for (const capture of this.#captures) capture.type = undefined;
    this.items.begin();
  }

  #profileOf({ name }: { name: string }, profiles: Map<string, ColumnProfile>): ColumnProfile {
    if (!profiles.has(name)) profiles.set(name, emptyProfile());
    return profiles.get(name)!;
  }

  #observe(profiles: Profiles, column: Column, type: ColumnType | undefined, text: Span, style: NumberStyle): void {
    const followsDecimalMark = type === 'N' && style !== PLAIN_NUMBERS;
    if (column.type !== undefined && !followsDecimalMark) return;
    const profile = this.#profileOf(column, profiles);
    profile.isTyped ||= followsDecimalMark;
    if (type === undefined || followsDecimalMark) observe(profile, text, style, this.record);
    else observeTyped(profile, type);
  }

  /** Text with no type of its own, which is never empty. */
  cell(column: Column, type: ColumnType | undefined, text: Span, style: NumberStyle): void {
    const { attribute, capture } = column;
    this.#subject = column;
    if (capture) {
      const capturedType = type !== undefined && isScalar(type) ? type : 'S';
      capture.keep(capturedType, type === 'N' ? withoutSeparators(text, style) : text);
    }
    if (column.innerCaptures && (type === 'JSON' || type === 'M' || type === 'L')) {
      cellJson.reset(text.bytes, text.start, text.end);
      if (type === 'JSON') this.#captureInside(column, cellJson, PLAIN, PLAIN.open(cellJson));
      else this.#captureInside(column, cellJson, TYPED, type);
    }
    if (attribute) {
      if (this.profiles) this.#observe(this.profiles, column, type, text, style);
      this.items.open(attribute);
      writeCell(this.items.values, type ?? 'S', text, style);
      this.items.close(attribute);
    }
    this.#subject = undefined;
  }

  /** The JSON value at the cursor, converted to `wanted` where that is given. */
  json(column: Column, wanted: ColumnType | undefined, json: JsonCursor, dialect: JsonDialect): void {
    const { attribute, capture } = column;
    if (this.profiles) this.#profileOf(column, this.profiles);
    this.#subject = column;
    if (!attribute && !capture && !column.innerCaptures) json.skip();
    else {
      const found = dialect.open(json);
      if (this.profiles && found !== 'NULL') observeTyped(this.#profileOf(column, this.profiles), found);
      if (isScalar(found)) this.#scalar(column, found, wanted ?? found, dialect.text(json, found));
      else {
        if (found !== 'NULL') capture?.keep(found);
        if (column.innerCaptures) this.#captureInside(column, json, dialect, found);
        if (attribute) this.#structure(attribute, found, wanted ?? found, json, dialect);
        else json.skip();
      }
      dialect.close(json);
    }
    this.#subject = undefined;
  }

  /** Gives templates what they want from inside the value that was just opened. The cursor stays where it is. */
  #captureInside({ name, innerCaptures }: Column, json: JsonCursor, dialect: JsonDialect, type: ValueType): void {
    const { at } = json;
    for (const capture of innerCaptures!) {
      const isFound = capture.seek(json, dialect, type, name.length);
      if (isFound && this.profiles) this.#profileOf({ name: capture.column }, this.profiles);
      json.at = at;
    }
  }

  #scalar({ attribute, capture, declared }: Column, found: ScalarType, wanted: ColumnType, text: Span): void {
    if (capture) {
      // A template sees a number's value and a text's spelling, so it matters which of the two the user means.
      if (found === 'S' && wanted === 'N') capture.keep('N', withoutSeparators(text, PLAIN_NUMBERS));
      else capture.keep(found === 'N' && declared === 'S' ? 'S' : found, text);
    }
    const keepsType = wanted === found || (wanted === 'JSON' && found !== 'S');
    if (!attribute || (!keepsType && text.length === 0)) return;
    if (!keepsType && found === 'B') throw new RowError('type', `binary cannot be stored as ${wanted}`);
    const { values } = this.items;
    this.items.open(attribute);
    if (keepsType) writeScalar(values, found, text);
    else writeCell(values, wanted, text, PLAIN_NUMBERS);
    this.items.close(attribute);
  }

  #structure(attribute: Attribute, found: ValueType, wanted: ColumnType, json: JsonCursor, dialect: JsonDialect): void {
    const { values } = this.items;
    this.items.open(attribute);
    if (found === 'L' && isSet(wanted)) values.set(wanted, readMembers(json, dialect));
    else if (found === 'L' && isList(wanted)) writeJsonList(values, wanted, json, dialect);
    else if (found === 'M' && wanted === 'B') values.binary(readBuffer(json));
    else if (found === wanted || found === 'NULL' || wanted === 'JSON') writeContent(json, dialect, found, values);
    else
      throw new RowError(attribute.keyType ? 'key' : 'type', `a value of type ${found} cannot be stored as ${wanted}`);
    this.items.close(attribute);
  }

  /** Runs the templates and finishes the item. Returns its place in `items.index`. */
  end(): number {
    if (this.#deleting) return this.#deleting.end();
    for (const template of this.#templates) {
      const { attribute } = template;
      this.#subject = attribute;
      const text = template.render();
      if (!text) continue;
      this.items.open(attribute);
      writeCell(this.items.values, template.type, text, PLAIN_NUMBERS);
      this.items.close(attribute);
    }
    this.#subject = undefined;
    this.nesting?.apply();
    this.#subject = this.#version;
    if (this.#version && !(this.items.has(this.#version) && COMPARABLE.includes(this.#version.type))) {
      throw new RowError('type', '--if-newer needs a number, text or binary value here');
    }
    this.#subject = undefined;
    return this.items.end();
  }

  /** Adds the row that ended last to the counts of rows, by attribute, for which a template was left out. */
  countLeftOut(notes: { templatesLeftOut?: Map<string, number> }): void {
    if (this.#deleting) return;
    for (const { wasLeftOut, attribute } of this.#templates) {
      if (!wasLeftOut) continue;
      notes.templatesLeftOut ??= new Map();
      notes.templatesLeftOut.set(attribute.name, (notes.templatesLeftOut.get(attribute.name) ?? 0) + 1);
    }
  }

  /** The reason for a reject, with the column that caused it. */
  reasonFor(error: RowError): string {
    if (this.#deleting) return `this delete has only the old key: ${this.#deleting.reasonFor(error)}`;
    return this.#subject ? `${quoted(this.#subject.name)}: ${error.message}` : error.message;
  }
}
