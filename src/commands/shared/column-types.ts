// Finds the text columns that could be numbers or booleans, for --infer-types and for the hint about --types.
import {
  inferredMark,
  losslessTypes,
  mergeProfiles,
  obstacleOf,
  type Profiles,
  witnessesOf,
} from '../../encode/shape/column-profile.js';
import type { DecimalMark } from '../../encode/shape/number-style.js';
import { DdbloadError } from '../../errors.js';
import { positionOf, type RawChunk } from '../../input/chunker.js';
import type { Job } from '../../pipeline/job.js';
import { encodeInput, readThrough } from '../../pipeline/passes.js';
import { sum } from '../../util/numbers.js';
import { plural, quoted, shellWord, someNames } from '../../util/text.js';
import { columnFor } from './shaping.js';

const MAX_NAMED_COLUMNS = 30;
/** An input of up to this size is read through for the hint, which takes a few milliseconds. */
const MAX_CHECKED_BYTES = 1 << 16;

export const typesFlag = (types: Iterable<[string, string]>): string =>
  `--types ${shellWord([...types].map(([name, type]) => `${name.replaceAll(',', '\\,')}=${type}`).join())}`;

/** Shows `visit` each chunk's columns, until it returns 'stop'. Every shard must come to the same result, so each sees all rows. */
export async function profileColumns(job: Job, visit: (profiles: Profiles, chunk: RawChunk) => unknown): Promise<void> {
  const plan = { ...job.plan, shard: undefined, profiles: true };
  await job.input.makeRereadable(job.run.signal);
  await readThrough(job, encodeInput(job, plan), ({ notes, raw }) => visit(notes.profiles!, raw));
}

/** The profiles of the text columns over the whole input. JSON may have millions of names, so those are not kept. */
async function profileTextColumns(job: Job): Promise<Profiles> {
  const columns: Profiles = new Map();
  let hasTypedValues = false;
  await profileColumns(job, (profiles, chunk) => {
    const ofText = new Map([...profiles].filter(([, { cells }]) => cells > 0));
    hasTypedValues ||= ofText.size < profiles.size;
    for (const cell of [...ofText.values()].flatMap(witnessesOf)) {
      cell.place = `${chunk.name}, line ${positionOf(chunk, cell.record).line}`;
    }
    mergeProfiles(columns, ofText);
  });
  // A type would apply to typed values of the same name too, so they must have it already.
  if (hasTypedValues && losslessTypes(columns, inferredMark(columns)).size > 0) {
    await profileColumns(job, (profiles) =>
      mergeProfiles(columns, new Map([...profiles].filter(([name, { cells }]) => cells === 0 && columns.has(name)))),
    );
  }
  return columns;
}

/** A line for each column that is mostly numbers and yet stays text. */
function reasonsForText(profiles: Profiles, mark: DecimalMark | undefined): string[] {
  return [...profiles].flatMap(([name, profile]) => {
    const cell = obstacleOf(profile, mark);
    if (!cell || profile.isTyped || 2 * profile.numberLike < profile.cells) return [];
    return `${quoted(name)} stays text because of ${quoted(cell.text)} (${cell.place}).`;
  });
}

export async function withInferredTypes(job: Job): Promise<Job> {
  const { run, plan, input } = job;
  const profiles = await profileTextColumns(job);
  const mark = inferredMark(profiles);
  const inferred = losslessTypes(profiles, mark);
  if (mark) input.settle({ decimal: mark });
  if (inferred.size > 0) run.notify(`Inferred ${typesFlag(inferred)}${mark ? ` --decimal ${mark}` : ''}`);
  else run.notify('No text column can be stored as a number or boolean without loss.');
  const reasons = reasonsForText(profiles, mark);
  for (const reason of reasons.slice(0, MAX_NAMED_COLUMNS)) run.notify(reason);
  if (reasons.length > MAX_NAMED_COLUMNS)
    run.notify(`The same goes for ${plural(reasons.length - MAX_NAMED_COLUMNS, 'more column')}.`);
  const types = new Map([...inferred, ...plan.shaping.types]);
  return { ...job, plan: { ...plan, shaping: { ...plan.shaping, types } } };
}

function refuseTextVersion({ plan: { shaping, version } }: Job, likely: Map<string, string>): void {
  const column = version === undefined ? undefined : columnFor(shaping, version);
  if (column === undefined || likely.get(column) !== 'N') return;
  const [asNumber, asText] = ['N', 'S'].map((type) => typesFlag([[column, type]]));
  throw new DdbloadError(
    'usage',
    `--if-newer would compare ${quoted(column)} as text, where 9 comes after 10. Pass ${asNumber}, or ${asText} to compare it as text.`,
  );
}

/** Whether the run's whole input can be looked through at no cost worth counting. */
function isQuickToCheck({ input, run: { settings } }: Job): boolean {
  const isPart = settings.limit !== undefined || settings.shard !== undefined;
  const bytes = sum(input.sources.map(({ size = Number.POSITIVE_INFINITY }) => size));
  return !isPart && input.isRereadable && bytes <= MAX_CHECKED_BYTES;
}

/** Damage further down is for the real pass to report, in its turn. */
function profileIfSound(job: Job): Promise<Profiles> {
  return profileTextColumns(job).catch((error) => {
    if (error instanceof DdbloadError && error.code === 'input') return new Map();
    throw error;
  });
}

/** Points out the text columns that look like numbers or booleans. `--types` is offered only if every cell bears it out. */
export async function adviseOnTypes(job: Job, sampled: Profiles): Promise<void> {
  const { run, plan } = job;
  if (plan.shaping.transform) return;
  const likely = losslessTypes(sampled);
  refuseTextVersion(job, likely);
  if (likely.size === 0 || plan.keysOnly) return;
  const fact = 'Untyped columns are stored as text.';
  if (!isQuickToCheck(job)) {
    const looks = `Numbers or booleans were seen in ${someNames([...likely.keys()])}`;
    run.notify(`${fact} ${looks}; --infer-types checks every row, and types a column only if nothing is lost.`);
    return;
  }
  const profiles = job.samples[0]?.raw.shareRead === 1 ? sampled : await profileIfSound(job);
  const checked = [...losslessTypes(profiles)].slice(0, MAX_NAMED_COLUMNS);
  if (checked.length > 0) run.notify(`${fact} For numbers and booleans: ${typesFlag(checked)} (or --infer-types)`);
}
