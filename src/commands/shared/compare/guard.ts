// Refuses a run that would erase attributes which its input never has, or change their types, unless the user said so.
import type { Chunk } from '../../../encode/chunk.js';
import { keyInWords, typeOf, valueIn } from '../../../encode/item/difference.js';
import type { WireItem, WireValue } from '../../../encode/item/unmarshal.js';
import type { EncodePlan } from '../../../encode/plan.js';
import { pathOf, targetOf } from '../../../encode/shape/shaping.js';
import { DdbloadError } from '../../../errors.js';
import type { Job } from '../../../pipeline/job.js';
import { plural, quoted } from '../../../util/text.js';
import { typesFlag } from '../column-types.js';
import { hasIncrementalExport } from '../incremental.js';
import { columnFor } from '../shaping.js';
import { type AttributeChange, ItemComparer, type ItemText, parseItem } from './changes.js';
import type { ComparedRow } from './key-groups.js';

/** Names past this many count as not supplied, which errs on the safe side. */
const MOST_SUPPLIED_NAMES = 100_000;
const MOST_NAMES_SHOWN = 8;
const TAGGED_JSON = /\{\s*"(S|N|B|BOOL|NULL|L|M|SS|NS|BS)"\s*:/;

/** One kind of harm to one attribute. */
interface Harm {
  items: number;
  /** Of the first such item. */
  key: WireItem;
  before: WireValue;
  after: WireValue | undefined;
}

/** The `--types` that would keep the stored type. */
function typeToKeep({ before, after }: Harm): string {
  const isArrayLiteral = before.L && after?.S !== undefined && !after.S.trimStart().startsWith('[');
  if (isArrayLiteral) return before.L!.some((element) => element.N !== undefined) ? 'LN' : 'LS';
  const isPlainJson = (before.M || before.L) && !TAGGED_JSON.test(after?.S ?? '');
  return isPlainJson ? 'JSON' : typeOf(before);
}

const example = ([first]: Iterable<Harm>) => `One example is the item ${keyInWords(first!.key)}.`;

/** Such rows may lack parts of an attribute too, which a comparison of names would not show. */
function refusePartialItems({ input, table }: Job): void {
  if (input.missingAttributes === undefined) return;
  const problem = `${input.missingAttributes}, so its rows would erase the other attributes of the items in ${table.name}`;
  const remedies = 'To keep them, pass --mode upsert. To replace whole items anyway, pass --mode put';
  throw new DdbloadError('guard', `${problem}. ${remedies}.`);
}

export class Guard {
  /** The attributes that the input has anywhere. */
  readonly #supplied = new Set<string | undefined>();
  /** By source, for those with a header. One file's column does not let another file's rows erase that attribute. */
  readonly #suppliedByHeader = new Map<number, Set<string | undefined>>();
  /** The paths of the maps that --nest builds from the input's names. */
  readonly #nested = new Set<string>();
  readonly #erased = new Map<string, Harm>();
  readonly #retyped = new Map<string, Harm>();
  readonly #entries = new ItemComparer();
  #erasesEntries = false;
  /** What `noteInput` needs of the rows. */
  readonly plan: Partial<EncodePlan>;

  private constructor(
    private readonly job: Job,
    /** The columns of the first sources, where headers give them all. */
    headers: string[][] | undefined,
  ) {
    const { shaping } = job.plan;
    for (const [source, columns] of headers?.entries() ?? []) this.#noteHeader(source, columns);
    for (const { target } of shaping.transform ? [] : shaping.templates) this.#supply(target);
    this.plan = { attributeTypes: headers === undefined && !job.run.settings.mode };
  }

  /** Undefined where the mode says that whole items are to be replaced, or replaces none. */
  static async open(job: Job): Promise<Guard | undefined> {
    const { mode } = job.run.settings;
    if (mode && mode !== 'update' && mode !== 'upsert') return undefined;
    if (!mode) refusePartialItems(job);
    // An attribute that a new image lacks was removed in the source table.
    if (hasIncrementalExport(job.input.sources)) return undefined;
    const headers = (await job.input.inspect()).map(({ columns }) => columns?.names);
    const hasHeaders = !job.plan.shaping.transform && headers.every((names) => names !== undefined);
    return new Guard(job, hasHeaders ? headers : undefined);
  }

  #supply(attribute: string | undefined): void {
    this.#supplied.add(attribute);
    if (attribute === undefined || !this.job.plan.shaping.nest) return;
    const names = pathOf(attribute);
    for (let depth = 1; depth < names.length; depth++) this.#nested.add(names.slice(0, depth).join('.'));
  }

  #noteHeader(source: number, columns: string[]): void {
    const { shaping } = this.job.plan;
    const supplied = this.#suppliedByHeader.get(source) ?? new Set(shaping.templates.map(({ target }) => target));
    this.#suppliedByHeader.set(source, supplied);
    for (const column of columns) {
      const attribute = targetOf(shaping, column);
      supplied.add(attribute);
      this.#supply(attribute);
    }
  }

  /** An empty cell may take an attribute away. A name that is nowhere in the input is more likely an oversight. */
  noteInput({ raw: { layout, source }, notes }: Chunk): void {
    if (layout.kind === 'csv' && !this.job.plan.shaping.transform) {
      const columns = layout.columns.map(({ name }) => name);
      this.#noteHeader(source, columns);
    }
    const { flatNames, attributeStats: stats } = notes;
    for (const name of flatNames ?? (stats ? [...stats.types.keys(), ...stats.oneOffNames] : []))
      if (this.#supplied.size < MOST_SUPPLIED_NAMES) this.#supply(name);
  }

  #mayRemove({ source }: ComparedRow, path: string): boolean {
    return (this.#suppliedByHeader.get(source) ?? this.#supplied).has(path);
  }

  /** Where this change of an attribute is recorded, if it is a harm. */
  #harmsFor(row: ComparedRow, name: string, change: AttributeChange, isEntry: boolean): Map<string, Harm> | undefined {
    const { run, plan } = this.job;
    const { mode, types } = run.settings;
    // An update keeps other attributes, but it replaces a map whole.
    const canErase = !mode || isEntry;
    if (change === 'removed' && canErase && !this.#mayRemove(row, name) && !this.#nested.has(name)) return this.#erased;
    if (change === 'retyped' && !types?.has(columnFor(plan.shaping, name))) return this.#retyped;
    return undefined;
  }

  /** `within` is the path of the map that `before` and `after` are the entries of, with its last dot. */
  noteChange(
    row: ComparedRow,
    before: ItemText,
    after: ItemText,
    changes: [string, AttributeChange][],
    within = '',
  ): void {
    let items: WireItem[] | undefined;
    // Most changes do no harm, and then the items need not be parsed.
    function valuesOf(name: string) {
      items ??= [parseItem(before), parseItem(after)];
      return items.map((item) => valueIn(item, name));
    }
    for (const [name, change] of changes) {
      const path = within + name;
      const isBuiltFromColumns = this.#nested.has(path) && !this.#supplied.has(path);
      if (isBuiltFromColumns && valuesOf(name)[0]?.M) {
        const [was, is] = valuesOf(name).map((value) => JSON.stringify(value?.M ?? {}));
        this.noteChange(row, was!, is!, this.#entries.changes(was!, is!), `${path}.`);
        continue;
      }
      const harms = this.#harmsFor(row, path, change, within !== '');
      const known = harms?.get(path);
      if (known) known.items++;
      else if (harms && harms.size < MOST_NAMES_SHOWN) {
        const [was, is] = valuesOf(name);
        harms.set(path, { items: 1, key: parseItem(row.key), before: was!, after: is });
      }
      if (harms === this.#erased && within) this.#erasesEntries = true;
    }
  }

  #erasingSentences(): string[] {
    if (this.#erased.size === 0) return [];
    const attributes = [...this.#erased].map(([name, { items }]) => `${quoted(name)} from ${plural(items, 'item')}`);
    const isInOtherFile = [...this.#erased.keys()].some((name) => this.#supplied.has(name));
    const lacking = isInOtherFile ? 'one of the files' : 'the input';
    return [
      `This would erase ${attributes.join(', ')}, because ${lacking} has no such attribute.`,
      example(this.#erased.values()),
      this.#howToKeepAttributes(),
    ];
  }

  #howToKeepAttributes(): string {
    if (!this.#erasesEntries)
      return "To set only the input's attributes, pass --mode update, or --mode upsert to add new items too.";
    const remedy = '--nest replaces a map whole, so give the input a column for each entry';
    return this.job.run.settings.mode ? `${remedy}, or pass --no-compare to lose them.` : `${remedy}.`;
  }

  #retypingSentences(): string[] {
    if (this.#retyped.size === 0) return [];
    const harms = [...this.#retyped];
    const attributes = harms.map(
      ([name, { before, after, items }]) =>
        `${quoted(name)} from ${typeOf(before)} to ${typeOf(after!)} in ${plural(items, 'item')}`,
    );
    const flag = (typeFor: (harm: Harm) => string) =>
      typesFlag(harms.map(([name, harm]) => [columnFor(this.job.plan.shaping, name), typeFor(harm)]));
    return [
      `This would change the type of ${attributes.join(', ')}.`,
      example(this.#retyped.values()),
      `To keep the type, pass ${flag(typeToKeep)}; to change it, ${flag(({ after }) => typeOf(after!))}.`,
    ];
  }

  refuseDamage(): void {
    const sentences = [...this.#erasingSentences(), ...this.#retypingSentences()];
    if (sentences.length === 0) return;
    if (!this.job.run.settings.mode) sentences.push('To replace whole items anyway, pass --mode put.');
    throw new DdbloadError('guard', `Nothing was written to ${this.job.table.name}. ${sentences.join(' ')}`);
  }
}
