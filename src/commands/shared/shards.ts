// Which part of the input is this shard's.
import type { Shard } from '../../encode/plan.js';
import type { Shaping } from '../../encode/shape/shaping.js';
import { DdbloadError } from '../../errors.js';
import type { Source } from '../../input/source.js';
import type { Run } from '../../pipeline/run.js';
import type { Table } from '../../table/table.js';
import { hasIncrementalExport } from './incremental.js';
import { mustCheckKeys } from './rekeying.js';

interface OwnPart {
  sources: Source[];
  /** Set if the encoder must still pick this shard's keys from the rows. */
  shard: Shard | undefined;
}

/** Splits by file or by Scan segment where that is asked for or safe, and otherwise by key. */
export function takeShard({ settings, notify }: Run, sources: Source[], table: Table, shaping: Shaping): OwnPart {
  const { shard, shardBy, inferTypes } = settings;
  if (!shard) return { sources, shard };
  // Two items that get the same new key are noticed only if they fall to the same shard.
  const mayCollide = mustCheckKeys(settings, sources, table, shaping);
  if (mayCollide && !shardBy)
    notify('The items get new keys, so each shard scans the whole table. --shard-by file divides the Scan instead.');
  const isOneTable = sources.length === 1 && sources[0]!.table !== undefined && !mayCollide;
  if (hasIncrementalExport(sources) && shardBy === 'file')
    throw new DdbloadError(
      'usage',
      'An incremental export must apply the changes to each key in order, so pass --shard-by key.',
    );
  const isFullExport = !hasIncrementalExport(sources) && sources.every(({ exported }) => exported);
  const byFile = shardBy ? shardBy === 'file' : isOneTable || isFullExport;
  if (!byFile) return { sources, shard };
  if (sources.some(({ version }) => version === undefined))
    throw new DdbloadError('usage', '--shard-by file needs files, not a stream.');
  if (shardBy && inferTypes)
    throw new DdbloadError('usage', '--infer-types could differ between shards that read other files. Pass --types.');
  const own = sources.flatMap((source, i) => {
    if ('partFor' in source && source.partFor) return [source.partFor(shard)];
    return i % shard.count === shard.index ? [source] : [];
  });
  return { sources: own, shard: undefined };
}
