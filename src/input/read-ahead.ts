/**
 * Maps values in order, with up to `ahead` of them under way at once.
 * A failure surfaces in its turn; results that are never taken go to `discard`.
 */
export async function* readAhead<T, R>(
  values: Iterable<T> | AsyncIterable<T>,
  ahead: number,
  map: (value: T) => Promise<R>,
  discard?: (result: R) => void,
): AsyncIterable<R> {
  const started: Promise<R>[] = [];
  try {
    for await (const value of values) {
      started.push(map(value));
      started.at(-1)!.catch(() => {});
      if (started.length >= ahead) yield await started.shift()!;
    }
    while (started.length > 0) yield await started.shift()!;
  } finally {
    for (const result of started) result.then(discard, () => {});
  }
}
