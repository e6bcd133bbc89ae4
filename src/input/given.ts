import { DdbloadError, messageOf } from '../errors.js';
import type { Source } from './source.js';
import { resolveSources, type SourceContext } from './sources/resolve.js';
import { streamSource } from './sources/stream.js';

/** Paths, globs, `s3://` addresses and `-`; or a stream of bytes; or any iterable of objects. */
export type InputOption = string | readonly string[] | Iterable<object> | AsyncIterable<object | string>;

async function* bytesOf(first: unknown, rest: Iterator<unknown> | AsyncIterator<unknown>): AsyncIterable<Uint8Array> {
  try {
    for (let step: IteratorResult<unknown> = { value: first }; !step.done; step = await rest.next()) {
      yield typeof step.value === 'string' ? Buffer.from(step.value) : (step.value as Uint8Array);
    }
  } finally {
    await rest.return?.();
  }
}

/** The first value tells bytes from objects. */
async function fromIterable(values: Iterable<unknown> | AsyncIterable<unknown>): Promise<Source[]> {
  const rest = Symbol.asyncIterator in values ? values[Symbol.asyncIterator]() : values[Symbol.iterator]();
  const first = await (async () => rest.next())().catch((error) => {
    throw new DdbloadError('input', `The input failed: ${messageOf(error)}`, { cause: error });
  });
  if (first.done) return [];
  if (typeof first.value === 'string' || first.value instanceof Uint8Array)
    return [streamSource('stream', bytesOf(first.value, rest))];
  const { objectLines } = await import('./objects.js');
  return [{ ...streamSource('objects', objectLines(first.value, rest)), marshalled: true }];
}

export function sourcesOf(input: InputOption, context: SourceContext): Promise<Source[]> {
  if (typeof input === 'string') return resolveSources([input], context);
  if (Array.isArray(input) && input.every((each) => typeof each === 'string')) return resolveSources(input, context);
  return fromIterable(input instanceof Uint8Array ? [input] : input);
}
