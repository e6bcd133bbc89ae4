import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { awsConfig } from '../../src/dynamodb/connection.js';
import { resolveSources } from '../../src/input/sources/resolve.js';

export async function resolve(...inputs: string[]) {
  const notices: string[] = [];
  const sources = await resolveSources(inputs, { aws: () => awsConfig({}), notify: (text) => notices.push(text) });
  return { sources, notices, names: sources.map((source) => source.name) };
}

export const textOf = async (bytes: AsyncIterable<Uint8Array>) => String(await buffer(bytes));

export const refusal = (text: string, code = 'input') => ({ code, message: expect.stringContaining(text) });

const md5 = (content: string | Uint8Array) => createHash('md5').update(content).digest('base64');

/** The files of a full export with three items in two data files, by path below the export's folder. */
export function exportFiles(summaryFields: object = {}): Record<string, string | Uint8Array> {
  const parts = [['a', 'b'], ['c']].map((ids, index) => ({
    path: `data/part${index}.json.gz`,
    itemCount: ids.length,
    bytes: gzipSync(ids.map((id) => `{"Item":{"id":{"S":"${id}"}}}\n`).join('')),
  }));
  const summary = JSON.stringify({ itemCount: 3, outputFormat: 'DYNAMODB_JSON', ...summaryFields });
  const list = parts
    .map(({ path, itemCount, bytes }) => ({ itemCount, md5Checksum: md5(bytes), dataFileS3Key: `old/place/${path}` }))
    .map((entry) => `${JSON.stringify(entry)}\n`)
    .join('');
  return {
    _started: '',
    'manifest-summary.json': summary,
    'manifest-summary.md5': md5(summary),
    'manifest-files.json': list,
    'manifest-files.md5': md5(list),
    ...Object.fromEntries(parts.map(({ path, bytes }) => [path, bytes])),
  };
}
