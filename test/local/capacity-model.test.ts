import { expect, test } from 'vitest';
import { CapacityModel } from '../../src/local/capacity-model.js';

const modelOf = (...budgets: number[]) => new CapacityModel({ budgets, burstSeconds: 3, partitions: 8 });

/** How many writes get through at one instant. */
function drain(model: CapacityModel, nowMs: number, units = [1], partition = 0): number {
  let admitted = 0;
  while (!model.admit(nowMs, partition, units)) admitted++;
  return admitted;
}

test('a budget opens with a second, refills at its rate and banks no more than its burst', () => {
  const model = modelOf(100);
  expect([0, 500, 60_000].map((nowMs) => drain(model, nowMs))).toEqual([100, 50, 300]);
});

test('an item larger than the bucket is admitted and then paid off', () => {
  const model = modelOf(1);
  expect(model.admit(0, 0, [400])).toBeUndefined();
  expect(model.admit(399_000, 0, [1])).toEqual({ budget: 0, hotPartition: false });
  expect(model.admit(400_000, 0, [1])).toBeUndefined();
});

test('a full index stops only the writes that touch it, and a refused write costs nothing', () => {
  const model = modelOf(100, 10);
  expect(drain(model, 0, [1, 1])).toBe(10);
  expect(model.admit(0, 0, [1, 1])).toEqual({ budget: 1, hotPartition: false });
  expect(drain(model, 0, [1, 0])).toBe(90);
});

test('a partition takes 1,000 WCU a second whatever the table has', () => {
  const model = modelOf(40_000);
  expect([drain(model, 0), drain(model, 60_000), drain(model, 60_000, [1], -1)]).toEqual([1000, 1000, 1000]);
  expect(model.admit(60_000, 8, [1])).toEqual({ budget: 0, hotPartition: true });
});

test('a new rate counts from its moment, and a lower one shrinks the bank', () => {
  const model = modelOf(10);
  drain(model, 0);
  model.setRate(0, 200, 1000);
  expect(drain(model, 2000)).toBe(210);
  model.setRate(0, 5, 60_000);
  expect(drain(model, 60_000)).toBe(15);
});
