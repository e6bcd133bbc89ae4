// What makes two runs the same job.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Identity } from '../../ledger/checkpoint.js';
import { OPTIONS, type OptionName, type Settings } from '../../options/catalog.js';
import type { SendingJob } from '../../pipeline/job.js';
import type { Table } from '../../table/table.js';
import { absolute, isTableAddress } from '../../util/files/location.js';

const hashOf = (value: unknown) =>
  hash(
    'sha256',
    JSON.stringify(value, (_, each) => (each instanceof Map ? [...each].sort() : each)),
  ).slice(0, 24);

/** The same for every run of one command line, whatever its options and whatever the files now hold. */
export function jobName({ run: { settings }, table, input }: SendingJob): string {
  const paths = ([settings.input].flat() as string[]).filter((given) => !isTableAddress(given));
  // A name alone would not tell the tables of two Regions or accounts apart.
  const inputs = [...paths.map(absolute), ...input.sources.flatMap((source) => source.table?.arn ?? [])];
  return hashOf([
    table.arn,
    settings.localDir && resolve(settings.localDir),
    inputs,
    settings.shard?.index,
    settings.shard?.count,
  ]);
}

/** Of the record and the lock of a load through Bulk Put Items. A table takes one operation at a time, whatever the input. */
export const bulkPutStateName = ({ arn }: Table): string => `bulk-put-${hash('sha256', arn).slice(0, 16)}`;

function versionOf(transform: Settings['transform'], name: string | undefined) {
  if (typeof transform === 'function') return name ? { name } : { source: String(transform) };
  return transform && readFileSync(transform, 'utf8');
}

/** A hash of the options that decide which items are written. */
export function hashOfOptions(settings: Settings): string {
  const names = Object.keys(OPTIONS).filter((name) => OPTIONS[name]!.changesItems) as OptionName[];
  // An option that is not given adds nothing, so a new one leaves the hashes in stored checkpoints valid.
  const given = names.filter((name) => settings[name] !== false).map((name) => [name, settings[name]]);
  const { mode = 'put', transform, ...others }: Settings = Object.fromEntries(given);
  return hashOf({ ...others, mode, transform: versionOf(transform, settings.transformVersion) });
}

export function identityOf({ run, table, input }: SendingJob): Identity {
  return {
    content: hashOf(input.sources.map(({ version }) => version)),
    options: hashOfOptions(run.settings),
    table: hashOf(table.id),
  };
}

/** Equal for runs of the same content and options on the same table. Undefined for a stream, which has no version. */
export const jobHash = (job: SendingJob): string | undefined =>
  job.input.isDurable ? hashOf([identityOf(job), job.run.settings.shard?.count]) : undefined;

/** As `jobHash`, for one shard of a job that has read all its input. A stream is known by the digest of its rows. */
export function undoHash(job: SendingJob, rowDigest: string): string {
  const { options, table } = identityOf(job);
  const { shard } = job.run.settings;
  return hashOf([jobHash(job) ?? [rowDigest, options, table], shard?.index, shard?.count]);
}
