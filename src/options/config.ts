import { readFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { DdbloadError, messageOf } from '../errors.js';
import { isOnS3, isTableAddress } from '../util/files/location.js';
import { optionNameOf, specOf } from './catalog.js';

/** A nightly job runs from wherever its scheduler likes, so paths count from the file. */
function besideFile(file: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((each) => besideFile(file, each));
  if (typeof value !== 'string' || ['', '-'].includes(value) || isOnS3(value) || isTableAddress(value)) return value;
  return isAbsolute(value) ? value : join(dirname(file), value);
}

/** The file's fields by their camelCase names. A field may also be spelled as its flag is, without the dashes. */
export function readConfig(file: string): Map<string, { field: string; value: unknown }> {
  let fields: unknown;
  try {
    fields = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    throw new DdbloadError('usage', `Cannot read the config file ${file} as JSON: ${messageOf(error)}`);
  }
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw new DdbloadError('usage', `${file} must hold one JSON object, such as {"table": "orders"}.`);
  }
  return new Map(
    Object.entries(fields).map(([field, value]) => {
      const name = optionNameOf(field);
      const isPath = name === 'input' || specOf(name)?.isPath;
      return [name, { field, value: isPath ? besideFile(file, value) : value }];
    }),
  );
}

/** The file's values by the names of their options. */
export const valuesInConfig = (file: string): Record<string, unknown> =>
  Object.fromEntries([...readConfig(file)].map(([name, { value }]) => [name, value]));
