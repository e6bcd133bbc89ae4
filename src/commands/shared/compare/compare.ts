// The stage that load and sync share: what would the input do to the table? It gives the guard, the preview, the undo
// file and the rows that need no write.
import type { ItemTotals } from '../../../capacity/estimate/item-totals.js';
import type { Chunk } from '../../../encode/chunk.js';
import type { EncodePlan } from '../../../encode/plan.js';
import { DdbloadError } from '../../../errors.js';
import type { KeyIndex } from '../../../ledger/key-index.js';
import { isExceeded } from '../../../ledger/limit.js';
import type { RowSet } from '../../../ledger/row-set.js';
import type { SendingJob } from '../../../pipeline/job.js';
import { Reader } from '../../../pipeline/reader.js';
import type { Rereading } from '../../../pipeline/rereading.js';
import { type Action, isBatchWrite } from '../../../table/requests/action.js';
import { leavesEqualItem } from '../../../table/requests/effect.js';
import { isAccessDenied } from '../../../table/service-errors.js';
import { count, plural } from '../../../util/text.js';
import type { Accounts } from '../accounts.js';
import { actionOf, refuseUpdateOfNothing } from '../action.js';
import { refuseOtherRowCount, rowsIn } from '../row-count.js';
import type { Changes } from './changes.js';
import { CutFeed } from './cut-feed.js';
import { Guard } from './guard.js';
import { Outcomes } from './outcomes.js';
import { type MissingItems, Pairing } from './pairing.js';
import { waysRoundReading } from './read-plan.js';
import { surveyInput } from './survey.js';
import { chosenUndoFile, UndoRecorder } from './undo-recorder.js';
import { asksToCompare, comparesByDefault } from './when.js';

export interface Comparison {
  action: Action;
  rows: Rereading;
  lastRows: RowSet;
  /** The rows that would change nothing. */
  needless: RowSet;
  /** Where each row is a write of its own: those whose item a later row changes again. */
  overtaken: RowSet;
  changes: Changes;
  cutFeed: CutFeed;
  /** Of every row of the input. */
  totals: ItemTotals;
  /** How many of the input's keys have an item. */
  found: number;
  /** A dry run of a load that would not compare. The real run checks no row against its item, and writes them all. */
  isOnlyForPreview: boolean;
  /** Absent if the table is empty. */
  reader?: Reader;
  /** Absent in a dry run, and where the table goes with the run. */
  undo?: UndoRecorder;
}

/** Looks at the input in the comparison's first pass. */
export interface InputObserver {
  plan?: Partial<EncodePlan>;
  noteInput(chunk: Chunk, keys: KeyIndex): void;
  /** Called once the input has been read, and before the table is. It may refuse the run. */
  finishInput?(): void;
}

interface CompareOptions {
  isEmpty: boolean;
  observers: InputObserver[];
  missingItems?: MissingItems;
}

function rowCounter(job: SendingJob): InputObserver {
  let rows = 0;
  return {
    noteInput(chunk) {
      rows += rowsIn(chunk);
    },
    finishInput: () => refuseOtherRowCount(job, rows),
  };
}

async function openUndo(job: SendingJob): Promise<UndoRecorder | undefined> {
  const { dryRun, local, undoFile } = job.run.settings;
  if (!dryRun && (!local || undoFile)) return UndoRecorder.open(job);
  await chosenUndoFile(job);
  return undefined;
}

function explainDenial(job: SendingJob, error: unknown): never {
  if (isAccessDenied(error)) {
    const reason = 'ddbload reads the items first, so that it does not erase their attributes by mistake.';
    error.message = [error.message, reason, ...waysRoundReading(job)].join(' ');
  }
  throw error;
}

/** `found` is how many items the run looked at, whether it changes them or not. */
export function refuseTooManyChanges({ run }: SendingJob, changes: Changes, found: number): void {
  const touched = changes.changed + changes.deleted;
  if (!isExceeded(run.settings.maxChanges, touched, found, 1)) return;
  const problem = `${count(touched)} of the ${plural(found, 'item')} found would change, which is more than --max-changes allows`;
  throw new DdbloadError('limit', `${problem}, so nothing was written. See the changes with --dry-run.`);
}

function comparesOnlyForPreview({ run }: SendingJob): boolean {
  const { settings } = run;
  if (!settings.dryRun || run.command !== 'load') return false;
  return !comparesByDefault(settings) && !asksToCompare({ ...settings, dryRun: false });
}

/** Throws if the run must not write. */
export async function compareWithTable(
  job: SendingJob,
  accounts: Accounts,
  options: CompareOptions,
): Promise<Comparison> {
  const { run, table } = job;
  const { isEmpty, missingItems } = options;
  const action = actionOf(job);
  const isOnlyForPreview = comparesOnlyForPreview(job);
  const cutFeed = new CutFeed(job.plan.shaping, table.key);
  const guard = isEmpty || isOnlyForPreview ? undefined : await Guard.open(job);
  const undo = await openUndo(job);

  const observers: InputObserver[] = [...options.observers, rowCounter(job), cutFeed];
  if (guard) observers.push(guard);
  if (undo && !job.input.isDurable) observers.push(undo.streamDigest);
  const survey = await surveyInput(job, accounts, {
    trustsFingerprints: leavesEqualItem(action),
    plan: Object.assign({}, ...observers.map(({ plan }) => plan)),
    visit(chunk, keys) {
      for (const observer of observers) observer.noteInput(chunk, keys);
    },
  });
  for (const observer of observers) observer.finishInput?.();

  const reader = isEmpty ? undefined : await Reader.open(job);
  const outcomes = new Outcomes(action, isOnlyForPreview ? {} : { cutFeed, guard, undo });
  const pairing = new Pairing(job, survey, {
    reader,
    needsEveryRow: !isBatchWrite(action),
    missingItems,
    earlierEntries: await undo?.joinEarlierRun(job),
    visit: (group) => outcomes.add(group),
  });
  await pairing.run(accounts).catch((error) => explainDenial(job, error));
  outcomes.addMatches(pairing.matches);
  const { changes, needless, overtaken, found, notFound } = outcomes;
  const { lastRows, readBy } = pairing;
  run.track(() => ({ ...changes.summary(run.settings.dryRun), readBy }));

  guard?.refuseDamage();
  refuseUpdateOfNothing(job, lastRows.size, found);
  // Where missing items are deleted, they count too, and are not known yet.
  if (!missingItems) refuseTooManyChanges(job, changes, found);
  if (notFound > 0 && action.verb === 'update')
    run.notify(`The table has no item for ${plural(notFound, 'key')} of the input, and --mode update adds none.`);
  const { rows, totals } = survey;
  return {
    action,
    rows,
    lastRows,
    needless,
    overtaken,
    changes,
    cutFeed,
    totals,
    found,
    isOnlyForPreview,
    reader,
    undo,
  };
}
