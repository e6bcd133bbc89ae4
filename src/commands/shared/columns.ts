// Holds the options against the input's columns, and settles the columns' types.

import { mergeProfiles, type Profiles } from '../../encode/shape/column-profile.js';
import { namedColumns, reachesInto, type Shaping, targetOf } from '../../encode/shape/shaping.js';
import { DdbloadError } from '../../errors.js';
import { positionOf } from '../../input/chunker.js';
import type { Reading } from '../../input/layout.js';
import { missingKeyColumn } from '../../input/open.js';
import type { Job } from '../../pipeline/job.js';
import { quoted, someNames } from '../../util/text.js';
import { adviseOnTypes, profileColumns, withInferredTypes } from './column-types.js';

/** The job with its samples encoded by its present plan. */
async function withSamples(job: Job, skipsTransform = false): Promise<Job> {
  const plan = { ...job.plan, profiles: true, fingerprints: true, skipsTransform };
  return { ...job, samples: await job.encoding.samples(await job.input.samples(), plan) };
}

function profilesOfSamples({ samples }: Job): Profiles {
  const profiles: Profiles = new Map();
  for (const { notes } of samples) mergeProfiles(profiles, notes.profiles!);
  return profiles;
}

function refuseClashingRenames(names: string[], shaping: Shaping): void {
  for (const [column, target] of shaping.rename) {
    const other = names.find((name) => name !== column && targetOf(shaping, name) === target);
    if (other === undefined || !names.includes(column) || targetOf(shaping, column) === undefined) continue;
    throw new DdbloadError(
      'usage',
      `--rename gives ${quoted(column)} the same name as ${quoted(other)}. Drop or rename one of them.`,
    );
  }
}

/** Where no row of the sample can be read as far as its key, the fault in them is the cause, and not a missing column. */
function syntaxErrorIn({ samples }: Job): DdbloadError | undefined {
  const { raw, notes } = samples[0]!;
  const broken = notes.rejects.filter(({ code }) => code === 'syntax' || code === 'number');
  if (broken.length < notes.records) return undefined;
  const { record, reason } = broken[0]!;
  return new DdbloadError('input', `${raw.name}, line ${positionOf(raw, record).line}: ${reason}.`);
}

/** JSON has no header, so a name counts as unknown only once the whole input has been searched for it. */
async function refuseUnknownNames(job: Job, reading: Reading, sampled: Profiles): Promise<void> {
  const { shaping } = job.plan;
  const opened = await job.input.inspect();
  const headers = opened.flatMap(({ columns }) => (columns ? [columns.names] : []));
  for (const header of headers) refuseClashingRenames(header, shaping);
  const known = new Set([...headers.flat(), ...sampled.keys()]);
  if (known.size === 0) return;
  const missingKey = headers.length === 0 ? reading.required.find((name) => !known.has(name)) : undefined;
  if (missingKey !== undefined)
    throw syntaxErrorIn(job) ?? missingKeyColumn(job.samples[0]!.raw.name, missingKey, [...known]);
  const unknown = () =>
    [...namedColumns(shaping)].filter(
      ([name, option]) => !known.has(name) && !(option === '--types' && reading.keys.includes(name)),
    );
  const lacksHeader = job.samples.some(({ raw }) => raw.layout.kind === 'json' && !opened[raw.source]!.columns);
  const mayComeLater = ([name, option]: [string, string]) =>
    lacksHeader || (option === '--set' && [...known].some((column) => reachesInto(name, column)));
  if (unknown().some(mayComeLater)) {
    await profileColumns(job, (profiles) => {
      for (const [name] of unknown()) if (profiles.has(name)) known.add(name);
      return unknown().length === 0 ? 'stop' : undefined;
    });
  }
  const [firstUnknown] = unknown();
  if (!firstUnknown) return;
  const [name, option] = firstUnknown;
  const similar = [...known].find((column) => column.toLowerCase() === name.toLowerCase());
  const advice = similar ? `Did you mean ${quoted(similar)}?` : `The input has ${someNames([...known])}.`;
  const filters = option === '--set' && name.includes(':') ? ' Filters include padN, shardN, iso, date and epoch.' : '';
  throw new DdbloadError(
    'usage',
    `${option} names ${quoted(name)}, which is not a column of the input. ${advice}${filters}`,
  );
}

/** Returns the job with its samples, and with the types that --infer-types finds. */
export async function settleColumns(opened: Job, reading: Reading): Promise<Job> {
  // A transform must not see rows whose types are yet to be found.
  const job = await withSamples(opened, opened.run.settings.inferTypes);
  const sampled = profilesOfSamples(job);
  await refuseUnknownNames(job, reading, sampled);
  if (job.run.settings.inferTypes) return withSamples(await withInferredTypes(job));
  await adviseOnTypes(job, sampled);
  return job;
}
