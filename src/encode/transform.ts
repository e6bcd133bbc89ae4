import { Console } from 'node:console';
import { fileURLToPath } from 'node:url';
import { DdbloadError, messageOf } from '../errors.js';

type Output = object | readonly object[] | null | undefined;

/** A transform module's default export: one row in; no, one or many items out. */
// biome-ignore lint/suspicious/noExplicitAny: a row has whatever columns the user's input has.
export type Transform = (row: Record<string, any>) => Output | Promise<Output>;

export async function loadTransform(url: string): Promise<Transform> {
  // Standard output is the summary's alone.
  globalThis.console = new Console(process.stderr);
  const path = fileURLToPath(url);
  const module = await import(url).catch((error) => {
    throw new DdbloadError('usage', `Cannot load the transform ${path}: ${messageOf(error)}`);
  });
  if (typeof module.default === 'function') return module.default;
  throw new DdbloadError('usage', `The transform ${path} must export a function as its default.`);
}
