// A run may end, or be killed, while a write of its own can still land. It leaves word of that in the state folder, and
// the next run on the table waits it out before it reads or writes.
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors.js';
import { LATE_WRITE_MS, type UnansweredWrites } from '../schedule/unanswered-writes.js';
import { duration } from '../util/text.js';
import type { SendingJob } from './job.js';

const LOOK_EVERY_MS = 100;
/** While a run goes on, the time on record is this much later than it need be, so that it is seldom written. */
const AHEAD_MS = 5000;

/** Shards write different keys at the same time, so each has its own record. */
function recordName({ run, table }: Pick<SendingJob, 'run' | 'table'>): string {
  const owner = JSON.stringify([table.arn, table.id, run.settings.shard?.index]);
  return `unanswered-${hash('sha256', owner).slice(0, 24)}.json`;
}

/** Waits until no write of an earlier run is known to be on its way to the table. */
export async function awaitLateWrites(job: Pick<SendingJob, 'run' | 'table' | 'target'>): Promise<void> {
  const { run, target } = job;
  // The embedded table ends with the run that wrote to it.
  if (target.isEmbedded) return;
  let until: number;
  try {
    const { store } = run;
    const text = await store.read(recordName(job));
    if (text === undefined) return;
    until = Date.parse(JSON.parse(text).until);
    if (until <= Date.now()) await store.remove(recordName(job));
  } catch {
    // Not every command needs a state folder. One that does will report the fault.
    return;
  }
  // The record may come from a machine whose clock is ahead.
  const waitMs = Math.min(until - Date.now(), LATE_WRITE_MS + AHEAD_MS);
  if (!(waitMs > 0)) return;
  run.notify(`Waiting ${duration(waitMs / 1000)}: a write of the last run got no answer, and may still be applied.`);
  await sleep(waitMs, undefined, { signal: run.signal });
}

/** Keeps the record up to date for as long as the run lasts. A run whose writes are all answered in time has none. */
export function recordLateWrites(job: SendingJob, unanswered: UnansweredWrites): void {
  const { run, target } = job;
  if (target.isEmbedded) return;
  /** The time on record, on the clock of performance.now. */
  let recorded: number | undefined;
  let saving: Promise<void> | undefined;
  let hasWarned = false;

  async function save(until: number): Promise<void> {
    recorded = until;
    try {
      const { store } = run;
      const leftMs = until - performance.now();
      if (leftMs <= 0) await store.remove(recordName(job));
      else await store.write(recordName(job), JSON.stringify({ version: 1, until: new Date(Date.now() + leftMs) }));
    } catch (error) {
      if (hasWarned) return;
      hasWarned = true;
      const advice = `Wait ${duration(LATE_WRITE_MS / 1000)} before the next run on this table.`;
      run.notify(`A write got no answer, and that could not be recorded. ${messageOf(error)} ${advice}`, 'unanswered');
    }
  }

  const timer = setInterval(() => {
    // If the run were killed now, an overdue write would be left without an answer.
    const needed = unanswered.hasOverdueWrite ? performance.now() + LATE_WRITE_MS : unanswered.quietAt;
    if (saving || needed <= (recorded ?? 0)) return;
    saving = save(needed + AHEAD_MS).finally(() => {
      saving = undefined;
    });
  }, LOOK_EVERY_MS);

  run.defer(async () => {
    clearInterval(timer);
    await saving;
    if (recorded !== undefined || unanswered.quietAt > performance.now()) await save(unanswered.quietAt);
  });
}
