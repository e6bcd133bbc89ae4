// Reads a JSON object as a row, and learns shortcuts from it for the rows that follow.
import { CLOSE_BRACE, COMMA, isDigit, MINUS } from '../../util/bytes.js';
import { Literal } from '../../util/literal.js';
import type { JsonCursor } from '../item/json-cursor.js';
import { MongoDialect } from '../item/json-mongo.js';
import { DATA_PIPELINE, type JsonDialect, PLAIN, TYPED } from '../item/json-values.js';
import { labelFor } from '../item/wire-text.js';
import type { Column } from './column.js';
import type { RowWriter } from './row-writer.js';
import { ShortcutWalker } from './shortcut-walker.js';
import { allowsShortcut, Junction, Shortcut, type Spelling } from './shortcuts.js';

/** `dynamodb` keeps every type as it is; `marshalled` is DynamoDB JSON made here, from objects or Parquet. */
export type JsonValues = 'plain' | 'dynamodb' | 'marshalled';

/** Another tool's spelling of values: MongoDB's within plain JSON, or Data Pipeline's of DynamoDB JSON. */
export type JsonVariant = 'mongo' | 'legacy-mongo' | 'data-pipeline';

function dialectOf(values: JsonValues, variant: JsonVariant | undefined): JsonDialect {
  if (variant === 'data-pipeline') return DATA_PIPELINE;
  if (variant) return new MongoDialect(variant === 'legacy-mongo');
  return values === 'plain' ? PLAIN : TYPED;
}

/** More at one junction would take longer to try than they save. */
const MOST_SHORTCUTS = 8;

/** Here `lead` is only the opening of the value. */
const withLiterals = (spellings: Spelling[]) => spellings.map((each) => ({ ...each, opening: new Literal(each.lead) }));
const PLAIN_SPELLINGS = withLiterals([
  { type: 'S', lead: '"', tail: '"' },
  { type: 'BOOL', lead: 'true', value: true },
  { type: 'BOOL', lead: 'false', value: false },
  { type: 'NULL', lead: 'null' },
]);
const PLAIN_NUMBER: Spelling = { type: 'N', lead: '' };
const TYPED_SPELLINGS = withLiterals(
  ['', ' '].flatMap((space) => [
    { type: 'S', lead: `{"S":${space}"`, tail: '"}' },
    { type: 'N', lead: `{"N":${space}"`, tail: '"}' },
    { type: 'BOOL', lead: `{"BOOL":${space}true}`, value: true },
    { type: 'BOOL', lead: `{"BOOL":${space}false}`, value: false },
    { type: 'NULL', lead: `{"NULL":${space}true}` },
  ]),
);

/** A column that rows have had, and the place after its value. */
interface Entry {
  column: Column;
  /** Its name as JSON usually has it, with the colon. Made when the name comes again: one that is data never does. */
  label: Literal | undefined;
  after: Junction;
}

export class JsonRow {
  readonly #dialect: JsonDialect;
  readonly #walker: ShortcutWalker;
  readonly #front = new Junction(0);
  readonly #afterOneOff = new Junction(1);
  readonly #entries = new Map<string, Entry>();
  /** By junction: the last entry after it that no shortcut took. Expecting it again saves making a string of its name. */
  readonly #followers: (Entry | undefined)[] = [undefined, undefined];

  constructor(
    private readonly rows: RowWriter,
    private readonly values: JsonValues,
    variant?: JsonVariant,
  ) {
    this.#dialect = dialectOf(values, variant);
    this.#walker = new ShortcutWalker(rows.items, COMMA, CLOSE_BRACE);
  }

  /** Hands the entries of the object at the cursor to the row writer. */
  read(json: JsonCursor): void {
    const walker = this.#walker;
    for (let junction = this.#front; ; ) {
      junction = walker.walk(junction, json.text, json.at, json.end);
      json.at = walker.at;
      const hasEntry = junction === this.#front ? json.enterObject() : json.moreEntries();
      if (!hasEntry) return;
      junction = this.#readEntry(junction, walker.at, json);
    }
  }

  #readEntry(junction: Junction, from: number, json: JsonCursor): Junction {
    const { rows } = this;
    let entry = this.#followers[junction.place];
    if (entry?.label === undefined || !json.takes(entry.label)) {
      entry = this.#entryNamed(json.name().toString());
      this.#followers[junction.place] = entry;
    }
    const { column, after } = entry;
    // Profiles need to see every value.
    if (entry.label && junction.count < MOST_SHORTCUTS && !rows.profiles) this.#learn(junction, entry, from, json);
    rows.json(column, this.values === 'dynamodb' ? column.declared : column.type, json, this.#dialect);
    return after;
  }

  #entryNamed(name: string): Entry {
    let entry = this.#entries.get(name);
    if (entry) entry.label ??= labelFor(name);
    else if (!this.rows.remembersNames)
      entry = { column: this.rows.oneOffColumn(name), label: undefined, after: this.#afterOneOff };
    else {
      const column = this.rows.column(name);
      const after = new Junction(this.#followers.length);
      this.#followers.push(undefined);
      entry = { column, label: undefined, after };
      this.#entries.set(name, entry);
    }
    return entry;
  }

  /** How the value at the cursor is spelled, if a shortcut could take it. */
  #spellingAt(json: JsonCursor): Spelling | undefined {
    const first = json.nextByte();
    if (this.#dialect === DATA_PIPELINE) return undefined;
    const isPlain = this.values === 'plain';
    if (isPlain && (first === MINUS || isDigit(first))) return PLAIN_NUMBER;
    const spellings = isPlain ? PLAIN_SPELLINGS : TYPED_SPELLINGS;
    return spellings.find(({ opening }) => json.isNext(opening));
  }

  /** Adds a shortcut for the value at the cursor. The text from `from` up to the cursor has been read as a separator and the entry's name. */
  #learn(junction: Junction, { column, after }: Entry, from: number, json: JsonCursor): void {
    const spelling = this.#spellingAt(json);
    const { at, text } = json;
    if (!spelling || !allowsShortcut(column, spelling, column.type)) return;
    const leadLength = at - from + spelling.lead.length;
    for (let known = junction.first; known; known = known.alternative) {
      if (known.next === after && known.lead.length === leadLength && json.isAt(known.lead, from)) return;
    }
    const lead = text.bytes.toString('utf8', from, at) + spelling.lead;
    junction.add(new Shortcut(column, { ...spelling, lead }, after, true));
  }
}
