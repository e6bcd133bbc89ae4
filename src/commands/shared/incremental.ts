// Incremental exports mix puts and deletes of whole items, which rules some options out.
import { DdbloadError } from '../../errors.js';
import { recordBytes } from '../../input/chunker.js';
import type { Input } from '../../input/input.js';
import type { Source } from '../../input/source.js';
import type { Run } from '../../pipeline/run.js';
import { someNames } from '../../util/text.js';

export const hasIncrementalExport = (sources: Source[]): boolean => sources.some(({ isIncremental }) => isIncremental);

export function refuseUnfitForIncremental({ settings, outputs }: Run, sources: Source[]): void {
  if (!hasIncrementalExport(sources)) return;
  const refuse = (message: string) => {
    throw new DdbloadError('usage', message);
  };
  const { mode = 'put', ifNewer, transform } = settings;
  const reason = 'An incremental export puts and deletes whole items in time order';
  if (mode !== 'put') refuse(`${reason}, so it cannot go with --mode ${mode}.`);
  if (ifNewer) refuse(`${reason}, so it cannot go with --if-newer.`);
  if (transform) refuse(`${reason}, and a delete has no item to give to --transform. Use --set and --rename.`);
  if (outputs.command === 'convert' && sources.every(({ isIncremental }) => isIncremental))
    refuse("AWS's importers cannot delete. Name the full export too, to convert the table as it ends up, or use load.");
}

/** Empty if the first record is broken, which is for the pass that reads it to report. */
async function exportedKeyOf(changes: Input): Promise<string[]> {
  const [chunk] = await changes.samples();
  try {
    return Object.keys(JSON.parse(recordBytes(chunk!, 0).toString()).Keys);
  } catch {
    return [];
  }
}

/** `keyColumns` are the attributes that the target's key is built from. */
export async function checkKeyForIncremental(run: Run, changes: Input, keyColumns: string[]): Promise<void> {
  const oldKey = await exportedKeyOf(changes);
  if (oldKey.length === 0) return;
  const unused = oldKey.filter((name) => !keyColumns.includes(name));
  // The changes show only some items, so no reading of them could rule a collision out.
  if (unused.length > 0 && !run.settings.maxDuplicates) {
    const sentences = [
      `The new key leaves out ${someNames(unused)} of the exported table's key, so a change of one item could replace or delete another.`,
      'Build the key from all of the old one, or accept that with --max-duplicates.',
    ];
    throw new DdbloadError('usage', sentences.join(' '));
  }
  const others = keyColumns.filter((name) => !oldKey.includes(name));
  if (others.length === 0) return;
  const sentences = [
    `The new key uses ${someNames(others)}, which the old key does not. An item in which that changes stays under its earlier key too.`,
    'A delete is rejected unless the export has old images (NEW_AND_OLD_IMAGES).',
  ];
  run.notify(sentences.join(' '), 'input');
}
