import { afterEach, expect, test, vi } from 'vitest';
import { TrafficLog } from '../../src/capacity/traffic-log.js';
import type { Shard } from '../../src/encode/plan.js';
import { minuteOf } from '../../src/schedule/other-traffic.js';
import { parseTableSpec, plannedTable } from '../../src/table/table-spec.js';
import { folderStore } from '../../src/util/files/store.js';
import { scratch } from '../support/scratch.js';

const table = plannedTable('t', parseTableSpec({ key: 'id:S', gsi: ['byCity=city:S'] }));

afterEach(() => void vi.useRealTimers());

function setUp() {
  const store = folderStore(scratch().dir);
  const now = Date.now();
  function runThatUsed(units: number[], shard?: Shard) {
    const log = new TrafficLog(store, table, 'writes', shard);
    log.add(units, now);
    return log;
  }
  const ownUnits = async (log: TrafficLog) => (await log.ownUnits()).map((units) => units.get(minuteOf(now)));
  return { store, runThatUsed, ownUnits };
}

test('a run that has ended counts as our own, and another job that still runs does not', async () => {
  const { runThatUsed, ownUnits } = setUp();
  await runThatUsed([100, 40]).save('ended');
  await runThatUsed([5000, 5000]).save('running');
  expect(await ownUnits(runThatUsed([1, 2]))).toEqual([101, 42]);
});

test('a run that stopped saving counts as ended, and its file goes once the metrics have moved on', async () => {
  const { store, runThatUsed, ownUnits } = setUp();
  await runThatUsed([100, 40]).save('running');
  vi.setSystemTime(Date.now() + 60_000);
  expect(await ownUnits(runThatUsed([0, 0]))).toEqual([100, 40]);
  vi.setSystemTime(Date.now() + 15 * 60_000);
  expect(await ownUnits(runThatUsed([0, 0]))).toEqual([undefined, undefined]);
  expect(await store.list()).toEqual([]);
});

test('fellow shards count as they report, and those out of sight as much as this one', async () => {
  const { runThatUsed, ownUnits } = setUp();
  await runThatUsed([700, 70], { index: 0, count: 4 }).save('running');
  expect(await ownUnits(runThatUsed([100, 10], { index: 1, count: 4 }))).toEqual([1000, 100]);
});
