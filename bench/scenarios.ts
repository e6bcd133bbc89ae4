import { fileURLToPath } from 'node:url';
import type { Data } from './files.js';
import { large, narrow, nested, nonLatin, order, repeating, type Shape, sorted, wide } from './rows.js';
import type { TableOptions } from './table.js';

export interface Scenario extends Data {
  name: string;
  /** ddbload's command, and its options besides the input and the table. */
  command?: 'check' | 'convert' | 'verify' | 'sync';
  options?: string[];
  /** The usual script's job. */
  usual?: 'update' | 'insert' | 'reshape' | 'verify';
  via?: 'stdin' | 'objects';
  library?: boolean;
  table?: TableOptions;
  latencyMs?: number;
  https?: boolean;
}

export const script = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const MILLION = 1_000_000;
const TYPES = ['--types', 'qty=N,price=N,gift=BOOL'];
const TEMPLATES = [
  '--set',
  'id=ORDER#{id}',
  '--set',
  'owner=CUST#{customer}',
  '--set',
  'place={city}#{zip:pad8}',
  '--drop',
  'customer,zip',
];
const FIVE_INDEXES = [
  'customer:S',
  'status:S,created:S',
  'city:S,price:N,keys-only',
  'zip:S,include=note',
  'qty:N,keys-only',
].map((key, i) => `index${i}=${key}`);

const csv = { file: 'orders.csv', shape: order, rows: MILLION, options: TYPES };
const orders = (file: string) => ({ file, shape: order, rows: MILLION });
const yesterday: Shape = (i) => (i % 100 === 0 ? { ...order(i), qty: 0 } : order(i));

/** The loader is the limit: the table takes everything at once. */
export const SPEED: Scenario[] = [
  { name: 'csv', ...csv },
  { name: 'ndjson', ...orders('orders.ndjson') },
  { name: '5-million', ...csv, rows: 5 * MILLION },
  { name: 'one-worker', ...csv, options: [...TYPES, '--workers', '1'] },
  { name: 'library', ...csv, library: true },
  { name: 'library-stream', ...csv, library: true, via: 'stdin' },
  { name: 'library-objects', ...csv, library: true, via: 'objects' },
  { name: 'stdin', ...csv, via: 'stdin' },
  { name: 'gzip', ...csv, file: 'orders.csv.gz' },
  { name: 'https', ...csv, https: true },
  { name: 'five-indexes', ...csv, table: { gsi: FIVE_INDEXES } },
  { name: 'all-quoted', ...csv, file: 'quoted.csv' },
  { name: 'non-latin', ...csv, file: 'non-latin.csv', shape: nonLatin },
  { name: 'duplicates', ...csv, file: 'repeating.csv', shape: repeating },
  { name: 'small-files', ...csv, file: 'parts.csv', rowsPerFile: 200 },
  { name: '3-columns', file: 'narrow.csv', shape: narrow, rows: 2 * MILLION, options: ['--types', 'qty=N'] },
  { name: 'sorted-keys', file: 'sorted.csv', shape: sorted, rows: 2 * MILLION, table: { key: 'id:S,qty:N' } },
  { name: '200-columns', file: 'wide.csv', shape: wide, rows: 100_000 },
  { name: '50kb-csv', file: 'large.csv', shape: large, rows: 10_000 },
  { name: '50kb-ndjson', file: 'large.ndjson', shape: large, rows: 20_000 },
  { name: 'deep-nesting', file: 'nested.ndjson', shape: nested, rows: 200_000 },
  { name: 'json-array', ...orders('orders.json') },
  { name: 'dynamodb-json', ...orders('items.ndjson') },
  { name: 'parquet', ...orders('orders.parquet') },
  { name: 'infer-types', ...csv, options: ['--infer-types'] },
  { name: 'templates', ...csv, options: [...TYPES, ...TEMPLATES], usual: 'reshape' },
  { name: 'transform', ...csv, options: [...TYPES, '--transform', script('reshape.js')], usual: 'reshape' },
  { name: 'insert', ...csv, rows: 150_000, options: [...TYPES, '--mode', 'insert'], usual: 'insert' },
  { name: 'update', ...csv, rows: 150_000, options: [...TYPES, '--mode', 'update'], usual: 'update' },
  { name: 'check', ...csv, command: 'check' },
  { name: 'convert', ...csv, command: 'convert' },
  { name: 'verify', ...csv, command: 'verify', usual: 'verify', table: { holds: csv } },
  { name: 'sync', ...csv, command: 'sync', table: { holds: { shape: yesterday, rows: MILLION } } },
];

/** Start-up is the limit. */
export const SMALL: Scenario[] = [
  { name: 'small-csv', ...csv, rows: 100 },
  { name: 'small-ndjson', ...orders('orders.ndjson'), rows: 100 },
  { name: 'small-library', ...csv, rows: 100, library: true },
];

/** A simulated table is the limit. */
export const CAPACITY: Scenario[] = [
  { name: 'provisioned', ...csv, rows: 60_000, table: { wcu: 3000 }, latencyMs: 8 },
  { name: 'slow-index', ...csv, rows: 20_000, table: { wcu: 5000, gsi: ['byCity=city:S,wcu=1000'] }, latencyMs: 8 },
  { name: 'far-away', ...csv, rows: 200_000, table: { wcu: 10_000 }, latencyMs: 150 },
  {
    name: 'hot-partitions',
    file: 'sorted.csv',
    shape: sorted,
    rows: 150_000,
    options: ['--types', 'qty=N'],
    table: { key: 'id:S,qty:N', wcu: 8000, partitions: 32 },
    latencyMs: 8,
  },
];
