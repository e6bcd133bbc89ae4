// A key that does not tell the rows apart loses most of them. The first rows show that, before anything is written.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Chunk } from '../../encode/chunk.js';
import { sameItem } from '../../encode/item/difference.js';
import type { WireItem } from '../../encode/item/unmarshal.js';
import type { EncodePlan } from '../../encode/plan.js';
import { DdbloadError } from '../../errors.js';
import type { Job } from '../../pipeline/job.js';
import { encodeInput } from '../../pipeline/passes.js';
import { orAbort } from '../../util/abortable.js';
import { count, quoted } from '../../util/text.js';
import { hasIncrementalExport } from './incremental.js';
import { failsOnRepeatedKey, needsCollisionPass } from './rekeying.js';

const FIRST_ROWS = 10_000;
const LEAST_REPEATS = 20;
/** Very large rows are judged by fewer of them. */
const MOST_HELD_BYTES = 48 << 20;
/** The rows of a slow stream are not kept waiting for longer than this, unless most of them replace each other. */
const STREAM_WAIT_MS = 2000;

interface RowInChunk {
  chunk: Chunk;
  at: number;
}

const itemOf = ({ chunk, at }: RowInChunk): WireItem => JSON.parse(chunk.itemText(at));

function firstRows(chunks: Chunk[]): RowInChunk[] {
  const rows: RowInChunk[] = [];
  for (const chunk of chunks) {
    for (let at = 0; at < chunk.index.length && rows.length < FIRST_ROWS; at += chunk.stride) rows.push({ chunk, at });
  }
  return rows;
}

/** How many rows have the key of an earlier row, and other values than the latest such row. */
function countOverwrites(rows: RowInChunk[]): number {
  const latest = new Map<number, RowInChunk>();
  const pairs: [RowInChunk, RowInChunk][] = [];
  for (const row of rows) {
    // Of 32 bits, V8 holds only 31 without allocating.
    const hash = row.chunk.keyHashOf(row.at) >> 1;
    const earlier = latest.get(hash);
    if (earlier?.chunk.hasSameKey(earlier.at, row.chunk, row.at)) pairs.push([earlier, row]);
    latest.set(hash, row);
  }
  // Most inputs are cleared here, with no item parsed.
  if (2 * pairs.length <= rows.length) return 0;
  return pairs.filter(([earlier, row]) => !sameItem(itemOf(earlier), itemOf(row))).length;
}

/** An attribute that every row has and that, beside the key, tells all differing rows apart. */
function distinguishingAttribute(keyNames: string[], rows: RowInChunk[]): string | undefined {
  const items = [...new Set(rows.map(({ chunk, at }) => chunk.itemText(at)))].map((text): WireItem => JSON.parse(text));
  const tellsApart = (name: string) =>
    items.every((item) => Object.hasOwn(item, name)) &&
    new Set(items.map((item) => JSON.stringify([...keyNames, name].map((each) => item[each])))).size === items.length;
  return Object.keys(items[0]!).find(tellsApart);
}

/** Returns the refusal if the key is wrong, and 'doubtful' if it seems so but the rows are too few to tell. */
function judge({ table }: Job, chunks: Chunk[]): 'sound' | 'doubtful' | DdbloadError {
  const rows = firstRows(chunks);
  const overwrites = countOverwrites(rows);
  if (2 * overwrites <= rows.length) return 'sound';
  if (overwrites < LEAST_REPEATS) return 'doubtful';
  const keyNames = table.key.map(({ name }) => name);
  const other = distinguishingAttribute(keyNames, rows);
  const sentences = [
    `Of the first ${count(rows.length)} rows, ${count(overwrites)} repeat the key (${keyNames.join(', ')}) of an earlier row with other values, so most rows would be lost.`,
    other === undefined
      ? 'No single other column tells these rows apart.'
      : `With ${quoted(other)} as part of the key, each of them would be an item of its own: make it the sort key, or build a key from it with --set.`,
    'If the last row of each key should win, pass --mode put or --max-duplicates 100%.',
  ];
  return new DdbloadError('guard', sentences.join(' '));
}

interface KeyJudgement {
  /** Set if the key is wrong. */
  refusal?: DdbloadError;
  /** The whole input from its start. A stream cannot give its first rows again, and a file is spared encoding them twice. */
  chunks: AsyncIterable<Chunk>;
  /** Call it if `chunks` will not be read. */
  discard(): void;
}

/** Looks whether most of the first rows replace each other. Undefined if the options or the input leave nothing to judge. */
export async function judgeKey(job: Job, plan: EncodePlan): Promise<KeyJudgement | undefined> {
  const { run, input } = job;
  const { mode, ifNewer, maxDuplicates } = run.settings;
  // A table's items are held to a stricter rule, and in incremental exports a later change is meant to win.
  const isFromTables =
    failsOnRepeatedKey(job) || input.sources.every(({ table }) => table) || hasIncrementalExport(input.sources);
  if (mode || ifNewer || maxDuplicates || isFromTables) return undefined;
  const chunks = encodeInput(job, plan)[Symbol.asyncIterator]();
  const startTimer = () => (input.isRereadable ? [] : [sleep(STREAM_WAIT_MS, 'time up' as const, { ref: false })]);
  let timer = startTimer();
  const held: Chunk[] = [];
  let next = chunks.next();
  for (let rows = 0, bytes = 0; rows < FIRST_ROWS && bytes < MOST_HELD_BYTES; ) {
    // A fault of the input is left to the pass that counts the rows before it.
    const step = await orAbort(Promise.race([next.catch(() => undefined), ...timer]), run.signal);
    if (step === 'time up') {
      if (judge(job, held) !== 'doubtful') break;
      timer = startTimer();
      continue;
    }
    if (!step || step.done) break;
    held.push(step.value);
    rows += step.value.rows;
    bytes += step.value.weight;
    next = chunks.next();
  }
  next.catch(() => {});
  const close = () => void chunks.return?.().catch(() => {});
  run.defer(close);

  async function* fromTheStart() {
    while (held.length > 0) yield held.shift()!;
    for (let step = await next; !step.done; step = await chunks.next()) yield step.value;
  }
  function discard(): void {
    close();
    for (const chunk of held.splice(0)) chunk.release();
  }
  const verdict = judge(job, held);
  return { refusal: verdict instanceof DdbloadError ? verdict : undefined, chunks: fromTheStart(), discard };
}

/**
 * Refuses a run whose key would lose rows. The caller must read or discard the chunks of the result, which are encoded by
 * `plan`. `indexesKeysFirst` is as for `needsCollisionPass`.
 */
export async function refuseWrongKey(
  job: Job,
  { indexesKeysFirst, plan = job.plan }: { indexesKeysFirst: boolean; plan?: EncodePlan },
): Promise<KeyJudgement | undefined> {
  if (needsCollisionPass(job, indexesKeysFirst)) await (await import('./key-collisions.js')).refuseCollisions(job);
  const judgement = await judgeKey(job, plan);
  if (judgement?.refusal) throw judgement.refusal;
  return judgement;
}
