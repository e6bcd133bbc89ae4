// Reads an option's value, given as text or as itself. An error's message continues the option's name.

import { devNull } from 'node:os';
import { inspect } from 'node:util';
import { PRICE_NAMES, type Prices } from '../capacity/prices.js';
import type { Shard } from '../encode/plan.js';
import { COLUMN_TYPES, type Transform } from '../encode/shape/shaping.js';
import { parseTemplate, type Template } from '../encode/shape/template-syntax.js';
import type { Limit } from '../ledger/limit.js';
import type { Rate } from '../schedule/budgets.js';
import { MS_IN } from '../util/numbers.js';

/** Checks any value and gives a `T`. `Given` is what the library's types ask a caller for; `given` is never set. */
export type Parse<T, Given = T> = ((value: unknown) => T) & { given?: (value: Given) => void };

type List = string | readonly string[];
type Pairs<Value = string> = List | Readonly<Record<string, Value>>;
type Percent = `${number}%`;

function expected(what: string, value: unknown): never {
  const given = typeof value === 'string' ? JSON.stringify(value) : inspect(value, { depth: 0, breakLength: Infinity });
  throw new Error(`must be ${what}, not ${given}`);
}

export const flag: Parse<boolean> = (value) => (typeof value === 'boolean' ? value : expected('true or false', value));
export const text: Parse<string> = (value) =>
  typeof value === 'string' && value !== '' ? value : expected('text', value);

/** With `false`, what would be written to the file is thrown away. */
export const fileOrNone: Parse<string, string | false> = (value) => (value === false ? devNull : text(value));

// biome-ignore lint/suspicious/noExplicitAny: the caller's function says what its rows are.
export const transform: Parse<string | Transform, string | Transform<any>> = (value) =>
  typeof value === 'function' ? (value as Transform) : text(value);

export const nameOrNumber: Parse<string, string | number> = (value) =>
  text(typeof value === 'number' ? String(value) : value);

export const oneOf =
  <T extends string>(...choices: readonly T[]): Parse<T> =>
  (value) =>
    choices.find((choice) => choice === value) ?? expected(`one of ${choices.join(' ')}`, value);

const numberIn = (value: unknown) =>
  typeof value === 'number' || (typeof value === 'string' && /^\d*\.?\d+$/.test(value)) ? Number(value) : Number.NaN;

export const whole =
  (least: number, most = Number.MAX_SAFE_INTEGER): Parse<number> =>
  (value) => {
    const number = numberIn(value);
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    return expected(
      `a whole number ${most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`}`,
      value,
    );
  };

const shareIn = (value: unknown) =>
  typeof value === 'string' && value.endsWith('%') ? numberIn(value.slice(0, -1)) / 100 : Number.NaN;

export const share: Parse<number, Percent> = (value) =>
  shareIn(value) > 0 && shareIn(value) <= 1 ? shareIn(value) : expected('a percentage such as 1%', value);

export const limit: Parse<Limit, number | Percent> = (value) => {
  if (shareIn(value) <= 1) return { share: shareIn(value) };
  return Number.isInteger(numberIn(value)) && numberIn(value) >= 0
    ? { count: numberIn(value) }
    : expected('a count, or a percentage such as 1%', value);
};

export const rate: Parse<Rate, number | Percent | 'unlimited'> = (value) => {
  if (value === 'unlimited') return value;
  if (shareIn(value) > 0) return { share: shareIn(value) };
  return numberIn(value) > 0
    ? { units: numberIn(value) }
    : expected('units a second, a percentage such as 50%, or unlimited', value);
};

const SPAN = /(\d*\.?\d+)(ms|[smhd])/g;

export const milliseconds: Parse<number, string> = (value) => {
  const spans = typeof value === 'string' && value.replace(SPAN, '') === '' ? [...value.matchAll(SPAN)] : [];
  const total = spans.reduce((sum, [, amount, unit]) => sum + Number(amount) * MS_IN[unit!]!, 0);
  return total > 0 ? total : expected('a time with its unit, such as 90s, 30m or 2h', value);
};

/** One text or several, each as it stands. */
export const texts: Parse<string[], List> = (value) =>
  [value].flat().map((each) => (typeof each === 'string' ? each : expected('text', each)));

/** Commas separate names. A comma within a name is written `\,`. */
export const names: Parse<string[], List> = (value) =>
  texts(value).flatMap((list) => {
    // A shell ends the argument at the space in `--drop a, b`.
    if (/(?<!\\),$/.test(list)) throw new Error('ends with a comma. Write the list with no space after its commas');
    return list.split(/(?<!\\),/).map((name) => text(name.trim().replaceAll('\\,', ',')));
  });

const pairsOf =
  (split: Parse<string[], List>, example: string): Parse<[string, unknown][]> =>
  (value) => {
    const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
    const pairs = isRecord
      ? Object.entries(value)
      : split(value).map((pair): [string, unknown] => {
          const [, name, given] = /^(.+?)=(.*)$/s.exec(pair) ?? expected(`like ${example}`, pair);
          return [name!, given];
        });
    const repeated = pairs.find(([name], i) => pairs.findIndex(([other]) => other === name) !== i);
    if (repeated) throw new Error(`names ${JSON.stringify(repeated[0])} twice`);
    return pairs;
  };

const mapOf =
  <T>(parse: Parse<T>, example: string): Parse<Map<string, T>, Pairs<T>> =>
  (value) =>
    new Map(pairsOf(names, example)(value).map(([name, given]) => [name, parse(given)]));

const columnType = oneOf(...COLUMN_TYPES);

export const types = mapOf((given) => columnType(typeof given === 'string' ? given.toUpperCase() : given), 'qty=N');
export const renames = mapOf(text, 'old=new');
export const indexCapacities = mapOf(whole(0), 'byCity=500');

export const templates: Parse<Template[], Pairs> = (value) =>
  pairsOf(texts, "'SK=ORDER#{id}'")(value).map(([target, template]) => parseTemplate(target, text(template)));

export const tags: Parse<string[], Pairs> = (value) => pairsOf(texts, 'team=data')(value).map((pair) => pair.join('='));

const priceName = oneOf(...PRICE_NAMES);
const price: Parse<number> = (value) =>
  numberIn(value) >= 0 ? numberIn(value) : expected('an amount of dollars', value);

export const prices: Parse<Partial<Prices>, List | Partial<Prices>> = (value) =>
  Object.fromEntries([...mapOf(price, 'wcuHour=0.00074')(value)].map(([name, amount]) => [priceName(name), amount]));

export const steps: Parse<number[], string | readonly number[]> = (value) => {
  const given = [value].flat().flatMap((each) => (typeof each === 'string' ? names(each) : [each]));
  return given.length > 0
    ? [...new Set(given.map(whole(1)))].sort((a, b) => a - b)
    : expected('a list such as 500,1000', value);
};

const DELIMITER_NAMES = new Map([
  ['tab', '\t'],
  ['\\t', '\t'],
]);

export const delimiter: Parse<number, string> = (value) => {
  const code = /^\\x([0-7][\da-f])$/i.exec(text(value))?.[1];
  const character = code
    ? String.fromCharCode(Number.parseInt(code, 16))
    : (DELIMITER_NAMES.get(text(value)) ?? text(value));
  const isUsable = Buffer.byteLength(character) === 1 && !'"\r\n\\'.includes(character);
  return isUsable ? character.charCodeAt(0) : expected('one ASCII character, tab, or a code such as \\x01', value);
};

/** Names from Python, Java and Windows that TextDecoder lacks, without their hyphens and underscores. */
const ENCODING_NAMES = new Map(
  Object.entries({
    cp932: 'shift_jis',
    shiftjis: 'shift_jis',
    cp936: 'gbk',
    ms936: 'gbk',
    cp949: 'euc-kr',
    ms949: 'euc-kr',
    uhc: 'euc-kr',
    euckr: 'euc-kr',
    cp950: 'big5',
    ms950: 'big5',
    eucjp: 'euc-jp',
    cp874: 'windows-874',
    latin1: 'latin1',
    latin2: 'latin2',
    latin9: 'iso-8859-15',
    macroman: 'macintosh',
    utf8sig: 'utf-8',
    utf8bom: 'utf-8',
    utf8mb4: 'utf-8',
    cp65001: 'utf-8',
    utf16: 'utf-16le',
    utf16le: 'utf-16le',
    utf16be: 'utf-16be',
  }),
);

export const encoding: Parse<string> = (value) => {
  try {
    const name = text(value).toLowerCase();
    const label = ENCODING_NAMES.get(name.replace(/[-_ ]/g, '')) ?? name.replaceAll('_', '-');
    return new TextDecoder(label.replace(/^win(dows)?-?(?=\d)/, 'windows-')).encoding;
  } catch {
    return expected('the name of an encoding, such as windows-1252, shift_jis, gbk, cp949 or utf-16le', value);
  }
};

/** A slip such as `--report *.csv` must not overwrite data. */
export const page: Parse<string> = (value) =>
  /\.html?$/i.test(text(value)) ? text(value) : expected('a name that ends in .html', value);

export const url: Parse<string> = (value) =>
  /^https?:\/\//.test(text(value)) && URL.canParse(text(value))
    ? text(value)
    : expected('a URL such as http://localhost:8000', value);

const INDEX_VARIABLES = ['JOB_COMPLETION_INDEX', 'AWS_BATCH_JOB_ARRAY_INDEX'];

export const shard: Parse<Shard, string> = (value) => {
  const [, which, of] = /^(\d+|auto)\/(\d+)$/.exec(text(value)) ?? expected('like 0/4 or auto/4', value);
  const index = which === 'auto' ? INDEX_VARIABLES.map((name) => process.env[name]).find(Boolean) : which;
  if (index === undefined) throw new Error(`auto needs ${INDEX_VARIABLES.join(' or ')} to be set`);
  const count = Number(of);
  return /^\d+$/.test(index) && Number(index) < count
    ? { index: Number(index), count, isAuto: which === 'auto' }
    : expected(`an index below ${count}, counted from 0`, index);
};
