import { Console } from 'node:console';
import { fileURLToPath } from 'node:url';
import { DdbloadError, messageOf } from '../errors.js';

type Output = object | readonly object[] | null | undefined;

/** A transform module's default export: one row in; no, one or many items out. */
// biome-ignore lint/suspicious/noExplicitAny: a row has whatever columns the user's input has.
export type Transform = (row: Record<string, any>) => Output | Promise<Output>;

/** Each pass gets a fresh instance, so that rows seen in a sample or an earlier pass leave no trace in its state. */
export async function loadTransform(url: string, pass: number): Promise<Transform> {
  // Standard output is the summary's alone.
  globalThis.console = new Console(process.stderr);
  const path = fileURLToPath(url);
  const module = await import(`${url}?pass=${pass}`).catch((error) => {
    throw new DdbloadError('usage', `Cannot load the transform ${path}: ${messageOf(error)}`);
  });
  if (typeof module.default === 'function') return module.default;
  throw new DdbloadError('usage', `The transform ${path} must export a function as its default.`);
}
