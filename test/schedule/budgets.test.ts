import { expect, test } from 'vitest';
import { type Allowance, budgetsFor } from '../../src/schedule/budgets.js';
import type { Table } from '../../src/table/table.js';
import { parseTableSpec, plannedTable } from '../../src/table/table-spec.js';

const UNLIMITED = Number.POSITIVE_INFINITY;

function table(wcu: number | undefined, changes: Partial<Table> = {}, maxWrites?: number): Table {
  const planned = plannedTable('t', parseTableSpec({ key: 'id:S', wcu, rcu: wcu }));
  return { ...planned, capacities: [{ ...planned.capacities[0], maxWrites }], ...changes };
}

const ceiling = (atStart: Table, more: Partial<Allowance> = {}, now = atStart) =>
  budgetsFor('writes', { atStart, shards: 1, ...more }, now)[0]!.ceiling;

test('an empty table gives all, and one whose traffic is unknown half', () => {
  expect(ceiling(table(1000))).toBe(1000);
  expect(ceiling(table(1000), { traffic: 'unknown' })).toBe(500);
  expect(ceiling(table(1000), { traffic: 'unknown', rate: { share: 1 } })).toBe(1000);
});

test('all that a boost adds is taken', () => {
  const boost = { originals: [1000], targets: [5000] };
  expect(ceiling(table(1000), { traffic: 'unknown', boost }, table(5000))).toBe(4500);
});

test('a share follows a decrease and never an increase', () => {
  const rate = { share: 0.8 };
  expect(ceiling(table(1000), { rate }, table(500))).toBe(400);
  expect(ceiling(table(1000), { rate }, table(9000))).toBe(800);
  expect(ceiling(table(1000), {}, table(9000))).toBe(1000);
});

test('on demand, a share is of the maximum, else of the warm throughput', () => {
  expect(ceiling(table(undefined))).toBe(UNLIMITED);
  expect(ceiling(table(undefined, {}, 900))).toBe(900);
  expect(ceiling(table(undefined, {}, 900), { rate: { share: 0.5 } })).toBe(450);
  expect(ceiling(table(undefined), { rate: { share: 0.5 } })).toBe(2000);
});

test('shards divide the rate of the whole job', () => {
  expect(ceiling(table(1000), { shards: 4, rate: { units: 600 } })).toBe(150);
});

test('DynamoDB Local is paced only on request', () => {
  const local = table(5, { arn: 'arn:aws:dynamodb:ddblocal:000000000000:table/t', itemCount: 9 });
  expect(ceiling(local)).toBe(UNLIMITED);
  expect(ceiling(local, { rate: { units: 300 } })).toBe(300);
});

test('reads share the read capacity in the same way', () => {
  const reads = (more: Partial<Allowance>) =>
    budgetsFor('reads', { atStart: table(1000), shards: 1, ...more })[0]!.ceiling;
  expect(reads({ traffic: 'unknown' })).toBe(500);
  expect(reads({ traffic: { atStart: [200], now: [200] } })).toBeCloseTo(770);
  expect(reads({ rate: 'unlimited' })).toBe(UNLIMITED);
});

const others = (now: number, atStart = now) => ({ traffic: { atStart: [atStart], now: [now] } });

test('other traffic is left its peak and a margin', () => {
  expect(ceiling(table(1000), others(0))).toBe(1000);
  expect(ceiling(table(1000), others(400))).toBeCloseTo(540);
  expect(ceiling(table(1000), others(200, 400))).toBeCloseTo(770);
  expect(ceiling(table(1000), { ...others(400), shards: 2 })).toBeCloseTo(270);
  expect(ceiling(table(1000), others(990))).toBe(10);
});

test('what auto scaling adds serves the growth of the application, and never speeds up the load', () => {
  expect(ceiling(table(1000), others(2000, 400), table(4000))).toBeCloseTo(540);
  expect(ceiling(table(1000), others(2000, 400), table(2400))).toBeCloseTo(100);
});

test('on demand, a table with items is kept within its warm throughput as that grows', () => {
  const warmed = table(undefined);
  warmed.capacities[0].warmWrites = 8000;
  expect(ceiling(table(undefined), others(0))).toBe(4000);
  expect(ceiling(table(undefined), { traffic: 'unknown' })).toBe(2000);
  expect(ceiling(table(undefined), others(1000), warmed)).toBeCloseTo(6850);
  expect(ceiling(table(undefined, {}, 2000), others(1000))).toBeCloseTo(850);
  expect(ceiling(table(undefined), { rate: { share: 0.5 } }, warmed)).toBe(2000);
  expect(ceiling(table(undefined), { rate: { share: 0.5 }, warm: [8000] }, warmed)).toBe(4000);
});

test('a held boost is taken whole, whether it came before or during the run', () => {
  const heldBoost = { originals: [10], targets: [2000] };
  expect(ceiling(table(2000), { traffic: 'unknown', heldBoost })).toBe(1995);
  expect(ceiling(table(10), { traffic: 'unknown', heldBoost }, table(2000))).toBe(1995);
  expect(ceiling(table(10), { heldBoost }, table(2000))).toBe(2000);
  expect(ceiling(table(2000), { traffic: 'unknown', heldBoost }, table(10))).toBe(5);
});
