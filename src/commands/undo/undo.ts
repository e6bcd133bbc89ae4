import type { Raises } from '../../capacity/estimate/costs.js';
import type { Chunk } from '../../encode/chunk.js';
import { Fingerprinter, replaceFingerprint } from '../../encode/item/fingerprint-text.js';
import { DdbloadError } from '../../errors.js';
import { RECORD_WORDS } from '../../input/records.js';
import type { Fault } from '../../ledger/ledger.js';
import { RowSet } from '../../ledger/row-set.js';
import { FINAL_FINGERPRINT_FROM_END, parseEntry } from '../../ledger/undo-file.js';
import type { SendingJob } from '../../pipeline/job.js';
import { countThrough } from '../../pipeline/passes.js';
import { Reader } from '../../pipeline/reader.js';
import type { Run } from '../../pipeline/run.js';
import { Writer } from '../../pipeline/writer.js';
import type { UndoSummary } from '../../summary.js';
import { absolute } from '../../util/files/location.js';
import { Accounts } from '../shared/accounts.js';
import { rewindCatchUps } from '../shared/catch-ups.js';
import { Changes, ItemComparer } from '../shared/compare/changes.js';
import type { KeyGroup } from '../shared/compare/key-groups.js';
import { Pairing } from '../shared/compare/pairing.js';
import { surveyInput } from '../shared/compare/survey.js';
import { lastRunsOf } from '../shared/compare/undo-recorder.js';
import { openSendingJob } from '../shared/open-job.js';
import { checkCapacity, raiseForWriting } from '../shared/raising.js';
import { openUndoFile } from '../shared/undo-input.js';

const CHANGED_SINCE: Fault = { code: 'changed', reason: 'the item has changed since the run, and is left as it is' };

export const initial = () => ({ restored: 0, alreadyRestored: 0, changedSince: 0 });

async function lastUndoFile(job: SendingJob): Promise<string> {
  const { run, table } = job;
  const refusal = (problem: string, remedy: string) => new DdbloadError('state', `${problem}. ${remedy}.`);
  const runs = await lastRunsOf(job).all();
  const [last] = runs;
  if (!last) {
    const remedy = 'Only a run that read the table first can be undone. Name its undo file, or pass its --state-dir';
    throw refusal(`There is no undo file for ${table.name} in ${run.stateDir}`, remedy);
  }
  if (!last.undoFile) {
    const problem = `The last run on ${table.name}, at ${last.startedAt}, did not read the table first and so cannot be undone`;
    throw refusal(problem, `To undo an earlier one, name its undo file from ${run.stateDir}`);
  }
  if (last.shard === undefined) return last.undoFile;
  const files = runs.flatMap(({ shard, undoFile }) => (shard !== undefined && undoFile ? [undoFile] : []));
  throw refusal(
    `The last run on ${table.name} had shards`,
    `Undo each shard by naming its undo file: ${files.join(', ')}`,
  );
}

/** Sorts the entries by what their items are like now. The rest are still as the run left them. */
class Verdicts {
  readonly alreadyRestored = new RowSet();
  readonly changedSince = new RowSet();
  readonly #fingerprints = new Fingerprinter();
  readonly #comparer = new ItemComparer();

  /** `preview` is told of each write that the undo would make. */
  constructor(private readonly preview: Changes | undefined) {}

  add({ rows, stored }: KeyGroup): void {
    const { source, ordinal, fingerprint, key, item: line } = rows[0]!;
    const { before, left } = parseEntry(line.toString());
    const now = this.#fingerprints.of(stored);
    const isAsBefore = before === undefined ? stored === undefined : now === fingerprint.toString();
    if (isAsBefore) this.alreadyRestored.add(source, ordinal);
    else if (!left.includes(now)) this.changedSince.add(source, ordinal);
    else if (before === undefined) this.preview?.deleteItem(key, stored!);
    else if (stored === undefined) this.preview?.addItem(key, before);
    else this.preview?.changeItem(key, stored, before, this.#comparer.changes(stored, before));
  }
}

/** An entry is compared with the table by the fingerprint of what the run left, not of the item that it holds. */
function takeFinalFingerprints(chunk: Chunk): void {
  const { bytes, records } = chunk.raw;
  for (let at = 0; at < chunk.index.length; at += chunk.stride) {
    const lineEnd = records[chunk.recordOf(at) * RECORD_WORDS + 1]!;
    replaceFingerprint(chunk, at, bytes, lineEnd - FINAL_FINGERPRINT_FROM_END);
  }
}

/** Reads the table again, to learn which items are still as the run left them. */
async function compareEntries(job: SendingJob, accounts: Accounts) {
  const { run } = job;
  const preview = run.settings.dryRun ? new Changes() : undefined;
  const survey = await surveyInput(job, accounts, {
    // A preview shows attributes, for which it needs the items themselves.
    trustsFingerprints: !preview,
    plan: { fingerprints: false },
    visit: takeFinalFingerprints,
  });
  const verdicts = new Verdicts(preview);
  const reader = await Reader.open(job);
  const pairing = new Pairing(job, survey, {
    reader,
    needsEveryRow: false,
    keepsLines: true,
    visit: (group) => verdicts.add(group),
  });
  await pairing.run();
  reader.share.stop();
  const { lastRows, readBy } = pairing;
  const [alreadyRestored, changedSince] = [verdicts.alreadyRestored.size, verdicts.changedSince.size];
  if (preview) preview.unchanged = alreadyRestored;
  run.track<UndoSummary>(() => ({ ...preview?.summary(true), readBy, alreadyRestored, changedSince }));
  return { rows: survey.rows, lastRows, verdicts, toRestore: lastRows.size - alreadyRestored - changedSince };
}

/** Each index gets all of --boost, since an entry shows nothing of the indexes that the present item is in. */
function writeRaise({ run, table }: SendingJob): Raises {
  const { boost } = run.settings;
  return boost ? { writes: table.capacities.map(() => boost) } : {};
}

async function restoreItems(job: SendingJob, accounts: Accounts, compared: Awaited<ReturnType<typeof compareEntries>>) {
  const { run } = job;
  const { rows, lastRows, verdicts, toRestore } = compared;
  function filter(chunk: Chunk, at: number) {
    if (!lastRows.has(chunk, at)) return 'superseded';
    if (verdicts.alreadyRestored.has(chunk, at)) return 'skipped';
    return verdicts.changedSince.has(chunk, at) ? CHANGED_SINCE : undefined;
  }
  const pass = { chunks: rows.again(verdicts.alreadyRestored), ledger: await accounts.ledger(), filter };
  const writer = run.settings.dryRun ? undefined : await Writer.open(job);
  if (toRestore > 0) await raiseForWriting(job, writeRaise(job), writer);
  if (!writer) return countThrough(job, pass);

  run.track<UndoSummary>(() => ({ restored: pass.ledger.counts.written }));
  await writer.announce('Putting items back in');
  await writer.write({ ...pass, phase: 'writing', action: { verb: 'put' }, stopping: writer.release });
}

export async function stages(run: Run): Promise<undefined> {
  const opened = await openSendingJob(run, { input: [], isLarge: true });
  const undoFile = absolute(run.settings.undoFile ?? (await lastUndoFile(opened)));
  run.outputs.protectInputs([undoFile]);
  const { header, job } = await openUndoFile(opened, undoFile);
  run.notify(`Undoing the run of ${header.startedAt}, which wrote ${header.input} to ${header.table}.`);
  run.track(() => ({ undoFile }));

  // A read raise spends a decrease, which would be wasted if the write raise were then refused.
  if (run.settings.boostReads) await checkCapacity(job, writeRaise(job));
  const accounts = new Accounts(job, null);
  const compared = await compareEntries(job, accounts);
  if (!run.settings.dryRun) await rewindCatchUps(job, undoFile);
  await restoreItems(job, accounts, compared);
}
