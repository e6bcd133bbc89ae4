// Fits the user's shaping and reading options to the table's keys.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { columnsOf, reachesInto, type Shaping, targetOf } from '../../encode/shape/shaping.js';
import { DdbloadError } from '../../errors.js';
import type { Reading } from '../../input/layout.js';
import type { Settings } from '../../options/catalog.js';
import type { Schema } from '../../table/table.js';
import { quoted } from '../../util/text.js';

const allKeys = ({ key, indexes }: Schema) => [...key, ...indexes.flatMap((index) => index.key)];

/** The input column that an attribute is a plain copy of. */
export function columnFor({ rename }: Shaping, attribute: string): string {
  return [...rename].find(([, target]) => target === attribute)?.[0] ?? attribute;
}

/** The column that a template's reference is read from: itself, unless it reaches into one that is declared to hold JSON. */
function holderOf({ types }: Shaping, reference: string): string {
  const holders = [...types].filter(([, type]) => type === 'JSON' || type === 'M' || type === 'L');
  return holders.find(([column]) => reachesInto(reference, column))?.[0] ?? reference;
}

/** A loader, such as tsx, serves only the thread that it was given to. Workers have only what Node does with no flags. */
function workersCanImport(path: string): boolean {
  const stripsTypes = 'typescript' in process.features && Boolean(process.features.typescript);
  return !/\.[cm]?tsx?$/.test(path) || (stripsTypes && process.execArgv.length === 0);
}

export async function transformOf({ transform }: Settings): Promise<Shaping['transform']> {
  if (typeof transform !== 'string') return transform;
  if (!existsSync(transform)) throw new DdbloadError('usage', `There is no transform ${transform}. Check the path.`);
  const url = pathToFileURL(transform).href;
  if (workersCanImport(transform)) return url;
  return (await import('../../encode/transform.js')).importTransform(`${url}?run=${randomUUID()}`);
}

export function shapingOf(settings: Settings, schema: Schema, transform: Shaping['transform']): Shaping {
  const { types = new Map(), rename = new Map(), drop = [], set: templates = [] } = settings;
  const shaping: Shaping = {
    types,
    rename,
    drop,
    templates,
    nest: settings.nest,
    transform,
  };
  if (transform) return shaping;
  for (const key of allKeys(schema)) {
    const isSet = templates.some(({ target }) => target === key.name);
    const column = isSet ? key.name : columnFor(shaping, key.name);
    const isTaken = isSet || targetOf(shaping, column) === key.name;
    const declared = shaping.types.get(column) ?? key.type;
    if (isTaken && declared !== key.type) {
      throw new DdbloadError(
        'usage',
        `--types makes ${quoted(column)} ${declared}, but the table has that key as ${key.type}. Leave it out of --types.`,
      );
    }
    if (!isTaken && schema.key.includes(key)) {
      throw new DdbloadError(
        'usage',
        `--drop or --rename takes away ${quoted(column)}, which is the table's key. Keep it, or give it a value with --set.`,
      );
    }
  }
  return shaping;
}

export function readingOf(settings: Settings, schema: Schema, shaping: Shaping): Reading {
  const { format, encoding, delimiter, columns, null: nulls = [], escape: escapes, quotes, decimal, limit } = settings;
  const templateOf = (name: string) => shaping.templates.find(({ target }) => target === name);
  // A transform may make its keys from anything.
  const tableKeys = shaping.transform ? [] : schema.key;
  const keys = shaping.transform ? [] : allKeys(schema);
  const renamedOrDropped = [...shaping.rename]
    .flat()
    .concat(shaping.drop)
    .map((name) => name.toLowerCase());
  const numericKeys = keys.filter(({ type }) => type === 'N').map(({ name }) => columnFor(shaping, name));
  return {
    format,
    dialect: settings.dialect,
    skipLines: settings.skipLines,
    encoding,
    delimiter,
    columns,
    nulls,
    escape: escapes,
    quotes,
    decimal,
    rowsAt: settings.rowsAt,
    limit,
    sheet: settings.sheet,
    unused: shaping.drop.filter((name) => !shaping.templates.flatMap(columnsOf).includes(name)),
    // It may be an ARN.
    table: settings.table?.split('/').at(-1),
    required: tableKeys.flatMap(({ name }) =>
      templateOf(name)
        ? columnsOf(templateOf(name)!).map((column) => holderOf(shaping, column))
        : columnFor(shaping, name),
    ),
    keys: keys
      .map(({ name }) => name)
      .filter((name) => !templateOf(name) && !renamedOrDropped.includes(name.toLowerCase())),
    numeric: [...numericKeys, ...[...shaping.types].flatMap(([name, type]) => (type === 'N' ? name : []))],
  };
}
