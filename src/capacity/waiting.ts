// The service applies changes slowly and shows them late, so most steps here are waits.

/** Listings have been seen to trail a change of tags by up to 3 s. */
export const TAG_LAG_MS = 4000;
/** For this long after UpdateTable, a description that shows no change may merely be out of date. */
export const DESCRIPTION_LAG_MS = 10_000;
/** A raise that splits partitions can take many minutes. */
export const UPDATE_LIMIT_MS = 30 * 60_000;

/** Ends early, without an error, on the signal. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
}

/** Asks often at first, then less so. False when the time ran out; throws the signal's reason. */
export async function poll(isDone: () => Promise<boolean>, limitMs: number, signal?: AbortSignal): Promise<boolean> {
  const started = Date.now();
  for (;;) {
    signal?.throwIfAborted();
    if (await isDone()) return true;
    const elapsed = Date.now() - started;
    if (elapsed >= limitMs) return false;
    await pause(Math.min(2000, Math.max(150, elapsed / 30)), signal);
  }
}
