// Which options need, or rule out, which others.
import { DdbloadError } from '../errors.js';
import { flagOf, type OptionName, type Settings } from './catalog.js';
import type { CommandName } from './spec.js';

/** What a command's descriptor says of its options. */
export interface Usage {
  name: CommandName;
  /** What follows the command's name on the command line: the input, or the value of an option. */
  operand?: { name: 'input' | OptionName; syntax: string; help: string };
  required?: OptionName[];
  /** `--key` may describe the table, in place of one that exists. */
  worksOffline?: true;
  /** The command may be given another command's config file, so it passes over the options there that it does not take. */
  sharesConfig?: true;
}

const AWS_TARGET: OptionName[] = ['endpointUrl', 'profile'];

const NEEDS: [OptionName[], anyOf: OptionName[]][] = [
  [['gsi', 'lsi'], ['key']],
  [
    ['rcu', 'tag'],
    ['key', 'schema', 'createTable'],
  ],
  [['maxDeletes', 'scope', 'deletedFile'], ['deleteMissing']],
  [['shardBy'], ['shard']],
  [['noCompare'], ['mode']],
  [['via'], ['staging']],
  [['staging'], ['via']],
];

/** A value for each option that something needs. Those that take none are not listed. */
const EXAMPLES: Partial<Record<OptionName, string>> = {
  for: '2h',
  key: 'id:S',
  mode: 'update',
  out: 'orders-out',
  shard: '0/4',
  staging: 's3://bucket/staging/',
  steps: '500,1000,2000',
  via: 'bulk-put',
};

const withExample = (name: OptionName) =>
  EXAMPLES[name] ? `${flagOf(name)}, such as ${flagOf(name)} ${EXAMPLES[name]}` : flagOf(name);

const CONFLICTS: [OptionName, OptionName[], reason: string][] = [
  ['local', ['localDir', ...AWS_TARGET], 'choose one place for the table'],
  ['localDir', AWS_TARGET, 'choose one place for the table'],
  ['schema', ['key'], 'the schema file already gives the keys'],
  ['all', ['table'], 'name one table, or restore them all'],
  ['boost', ['finishIn'], '--finish-in chooses the boost itself'],
  ['shard', ['boost', 'boostReads', 'finishIn'], 'run ddbload boost before the job and ddbload restore after it'],
  ['warm', ['wcu'], 'warm throughput is raised for on-demand tables only'],
  ['noCompare', ['undoFile', 'maxChanges'], 'the second option needs the items to be read first'],
  ['shard', ['expectRows'], 'a shard sees only its own rows'],
  ['via', ['boost', 'warm'], "Bulk Put Items uses none of the table's write capacity, so leave that out"],
  ['via', ['finishIn'], 'AWS promises no time for Bulk Put Items, so choose one of them'],
  ['via', ['local', 'localDir'], 'the embedded table has no Bulk Put Items, so try the load without --via'],
  ['via', ['shard'], 'a table takes one bulk operation at a time, so load the whole input in one run'],
  ['deleteMissing', ['limit'], 'every row not read would count as missing'],
];

const LEAST_BULK_PUT_RATE = 1024;

/** Why `--via bulk-put` cannot go with the values of the other options, with the remedy. */
function obstacleToRoute({ staging, rate, mode = 'put', ifNewer, noCompare }: Settings): string | undefined {
  if (!/^s3:\/\/[^/]/.test(staging!)) return `Bulk Put Items reads only from S3. Give ${withExample('staging')}.`;
  if (mode !== 'put' && mode !== 'insert')
    return `Bulk Put Items only puts whole items, which --mode ${mode} does not. Leave out --via and --staging.`;
  if (noCompare && (mode === 'insert' || ifNewer))
    return 'With --via, --mode insert and --if-newer need to read the table first. Leave out --no-compare.';
  if (typeof rate === 'object' && !('units' in rate && rate.units >= LEAST_BULK_PUT_RATE))
    return `With --via, --rate must be a number of at least ${LEAST_BULK_PUT_RATE}. Bulk Put Items uses none of the table's capacity, so you may leave it out.`;
  return undefined;
}

export function checkCombination(usage: Usage, settings: Settings): void {
  const { name: command, operand, required = [], worksOffline } = usage;
  const has = (name: OptionName) => settings[name] !== undefined && settings[name] !== false;
  const refuse = (message: string) => {
    throw new DdbloadError('usage', message);
  };
  if (operand?.name === 'input' && !settings.input)
    refuse('Name the input: a file, a folder, a glob, s3://..., ddb://TABLE or - for standard input.');
  const description = (['key', 'schema'] as const).find(has);
  const needsNoTable = has('all') || (description && worksOffline) || (has('key') && has('dryRun'));
  if (!has('table') && !needsNoTable)
    refuse(`Name the table, as in --table orders${worksOffline ? ', or describe it, as in --key id:S' : ''}.`);
  for (const name of required) if (!has(name)) refuse(`${command} needs ${withExample(name)}.`);
  if (command === 'boost' && !has('wcu') && !has('boostReads'))
    refuse('boost needs a write capacity, as in ddbload boost 5000, or --boost-reads.');
  for (const [names, anyOf] of NEEDS) {
    const name = names.find(has);
    if (name && !anyOf.some(has)) refuse(`${flagOf(name)} needs ${anyOf.map(withExample).join(' or ')}.`);
  }
  for (const [name, others, reason] of CONFLICTS) {
    const other = others.find(has);
    if (has(name) && other) refuse(`${flagOf(name)} cannot go with ${flagOf(other)}: ${reason}.`);
  }
  if (operand?.name !== 'wcu' && has('wcu') && !description && !has('createTable'))
    refuse('--wcu describes a new table, with --key. To raise a table, use --boost.');
  if (description && !worksOffline && !has('createTable') && !has('local') && !has('dryRun')) {
    refuse(
      `${flagOf(description)} describes a new table. Add --create-table, or leave it out to use the keys that the table has.`,
    );
  }
  const { mode = 'put' } = settings;
  if (mode === 'insert' && has('ifNewer'))
    refuse('--mode insert never overwrites, so --if-newer has no meaning with it.');
  const obstacle = has('via') && obstacleToRoute(settings);
  if (obstacle) refuse(obstacle);
  if (has('remove') && mode !== 'update' && mode !== 'upsert') refuse('--remove needs --mode update or --mode upsert.');
  if (command === 'sync' && mode === 'delete') refuse('sync has no --mode delete. Use load --mode delete.');
  if (has('deleteMissing') && mode !== 'put')
    refuse(
      `--delete-missing deletes whole items, but --mode ${mode} says that items may hold data from elsewhere. Leave out one of the two.`,
    );
}
