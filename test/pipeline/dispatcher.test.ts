// The dispatcher, scheduler and ledger on a virtual clock, against a table that can apply a request late.
import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Chunk } from '../../src/encode/chunk.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { Dispatcher, WINDOW_BYTES } from '../../src/pipeline/dispatcher.js';
import { Meter } from '../../src/pipeline/meter.js';
import { policyFor } from '../../src/pipeline/policy.js';
import { Limiter } from '../../src/schedule/limiter.js';
import { UnansweredWrites } from '../../src/schedule/unanswered-writes.js';
import type { TableClient } from '../../src/table/client.js';
import type { Action } from '../../src/table/requests/action.js';
import type { RowRef } from '../../src/table/requests/batches.js';
import { chunksOf, TABLE } from '../support/chunks.js';
import { seeded, times } from '../support/random.js';

const LATENCY_MS = 10;
const VERBS = ['put', 'upsert'] as const;
const versions = (count: number, v: string, first = 0) => times(count, (i) => ({ id: `k${first + i}`, v }));
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

afterEach(() => void vi.useRealTimers());

/** `fate` says of each request whether it hangs, or fails and is applied so many milliseconds later. */
function model(fate: (request: number) => number | 'hang' | undefined) {
  vi.useFakeTimers();
  const items = new Map<string, string>();
  const meter = new Meter(TABLE, 2);
  const unanswered = new UnansweredWrites();
  const seen = { requests: 0, rows: 0, waits: 0 };

  async function answer(verb: Action['verb'], rows: RowRef[]) {
    const sent = rows.map(({ chunk, at }) => JSON.parse(chunk.itemText(at)));
    const apply = () => {
      for (const { id, v } of sent) verb === 'delete' ? items.delete(id.S) : items.set(id.S, v.S);
    };
    const lateMs = fate(seen.requests++);
    seen.rows += rows.length;
    await new Promise((resolve) => lateMs !== 'hang' && setTimeout(resolve, LATENCY_MS));
    if (typeof lateMs === 'number') {
      setTimeout(apply, lateMs);
      return { latencyMs: LATENCY_MS, failure: { kind: 'transient', mayBeApplied: true } };
    }
    apply();
    return { latencyMs: LATENCY_MS, value: { unprocessed: [] } };
  }

  const client = {
    line: { isNarrow: false, bottleneck: 'latency', expectMuch() {} },
    send: ({ verb }: Action, batches: RowRef[][]) => Promise.all(batches.map((rows) => answer(verb, rows))),
    review() {},
  } as unknown as TableClient;

  /** `gapMs` passes after each chunk. */
  function start(verb: Action['verb'], chunks: Chunk[], gapMs = 0) {
    const [stop, ledger] = [new AbortController(), new Ledger()];
    const state = { ledger, stop, isOver: false, chunksRead: 0 };
    async function* input() {
      for (const chunk of chunks) {
        state.chunksRead++;
        yield chunk;
        if (gapMs > 0) await new Promise((resolve) => setTimeout(resolve, gapMs));
      }
    }
    const dispatcher = new Dispatcher({
      action: { verb },
      policy: policyFor({ verb }, false, 2),
      limiter: new Limiter([{ ceiling: Number.POSITIVE_INFINITY, nominal: 1e6, climbs: false }]),
      isCapped: () => false,
      waitsForLateWrite: () => seen.waits++,
      client,
      ledger,
      meter,
      unanswered,
    });
    dispatcher.run(input(), stop.signal, stop.signal).then(
      () => {
        state.isOver = true;
      },
      (error) => expect(error).toBe(stop.signal.reason),
    );
    return state;
  }
  return { items, meter, unanswered, seen, start };
}

const firstIsLate = (request: number) => (request === 0 ? 19_900 : undefined);

describe('the window', () => {
  const CHUNK_BYTES = 4 << 20;

  test('no more input is read once it is full', async () => {
    const chunks = await chunksOf(
      times(40, (i) => versions(5, 'a', 5 * i)),
      CHUNK_BYTES,
    );
    const run = model(() => 'hang').start('put', chunks);
    await pass(60_000);
    expect(run.chunksRead).toBe(WINDOW_BYTES / CHUNK_BYTES);
    expect(run.ledger.heldBytes).toBeLessThan(WINDOW_BYTES + CHUNK_BYTES);
  });

  test.each(VERBS)('a row that waits for a late write holds the checkpoint, but not the window (%s)', async (verb) => {
    const others = times(60, (i) => versions(5, 'a', 100 + 5 * i));
    const chunks = await chunksOf([versions(1, 'old'), versions(1, 'new'), ...others], CHUNK_BYTES);
    const { start, items, seen } = model(firstIsLate);
    const run = start(verb, chunks, 100);
    await pass(10_000);
    expect([items.size, run.ledger.mark().rows, run.isOver]).toEqual([301, 1, false]);
    await pass(11_000);
    expect([items.get('k0'), run.ledger.mark().rows, run.isOver]).toEqual(['new', 302, true]);
    expect(run.ledger.counts).toMatchObject({ read: 302, written: 302 });
    expect(seen.waits).toBeGreaterThan(0);
  });
});

describe('a write without an answer', () => {
  test.each(VERBS)('is only retried when no newer row has its key (%s)', async (verb) => {
    const chunks = await chunksOf([versions(25, 'a')]);
    const { start, meter, seen } = model(firstIsLate);
    const run = start(verb, chunks);
    await pass(500);
    expect([run.isOver, meter.unanswered, seen.waits]).toEqual([true, 1, 0]);
  });

  test('does not undo the row that superseded it', async () => {
    const chunks = await chunksOf([versions(25, 'old'), versions(25, 'new')]);
    const { start, items } = model(firstIsLate);
    const run = start('put', chunks, 5);
    await pass(30_000);
    expect(run.ledger.counts).toMatchObject({ written: 25, superseded: 25 });
    expect([...items.values()]).toEqual(times(25, () => 'new'));
  });

  test('does not bring back an item that a later pass deleted', async () => {
    const [puts, deletes] = await chunksOf([versions(25, 'a'), versions(25, 'a')]);
    const { start, items } = model(firstIsLate);
    start('put', [puts!]);
    await pass(1000);
    const run = start('delete', [deletes!]);
    await pass(30_000);
    expect([run.isOver, items.size]).toEqual([true, 0]);
  });

  test('is forgotten after 20 s', async () => {
    const chunks = await chunksOf([versions(25, 'old'), versions(25, 'new')]);
    const { start, seen, unanswered } = model(firstIsLate);
    start('put', chunks, 21_000);
    await pass(45_000);
    expect([seen.rows, unanswered.bytes]).toEqual([75, 0]);
  });

  test('includes the requests that a hurried stop leaves in flight', async () => {
    const chunks = await chunksOf([versions(50, 'a')]);
    const { start, meter, unanswered } = model(() => 'hang');
    const run = start('put', chunks);
    await pass(100);
    run.stop.abort();
    await pass(0);
    expect([meter.unanswered, unanswered.quietAt - performance.now()]).toEqual([2, 20_000]);
  });

  test.each(times(6, (seed) => [VERBS[seed % 2]!, seed] as const))(
    'never leaves a stale row, however many there are (%s, seed %i)',
    async (verb, seed) => {
      const random = seeded(seed);
      const lists = times(40, (chunk) =>
        times(30, (row) => ({ id: `k${Math.floor(random() ** 2 * 400)}`, v: `${chunk}.${row}` })),
      );
      const chunks = await chunksOf(lists);
      const { start, items, meter } = model(() => (random() < 0.2 ? random() * 20_000 : undefined));
      const run = start(verb, chunks, 1000);
      await pass(1_200_000);
      expect([run.isOver, run.ledger.mark().rows, meter.unanswered > 5]).toEqual([true, 1200, true]);
      expect(items).toEqual(new Map(lists.flat().map(({ id, v }) => [id, v])));
    },
  );
});
