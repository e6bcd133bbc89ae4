import { describe, expect, test } from 'vitest';
import { Raise } from '../../src/capacity/raise.js';
import type { ControlPlane } from '../support/control-plane.js';
import { MINUTE, sleep, World } from './world.js';

describe('a raise', () => {
  test('takes the table and an index up and back, and says what it costs', async () => {
    const world = new World({ indexes: { city: 7, idle: 9, big: 9000 } });
    const process = world.process();
    const during = () => expect(world.wcus).toEqual([3005, 1007, 9, 9000]);
    expect(await world.finish(process.boost([[3005, 1006.2, 0, 3000]], during))).toEqual({
      restored: [
        { from: 3005, to: 5 },
        { index: 'city', from: 1007, to: 7 },
      ],
    });
    expect(process.notices[0]).toBe(
      'Raising the table from 5 to 3,005 WCU, index city from 7 to 1,007 WCU, for $2.60 an hour extra.',
    );
    expect(world.plane.count('UpdateTable')).toBe(2);
    expect(world.filesOn('here').size).toBe(0);
    world.expectOriginal();
  });

  test('in steps spends one decrease', async () => {
    const world = new World();
    await world.finish(world.process().boost([[500], [1000, 800], [700, 900], [2000]]));
    expect(world.plane.all).toMatchObject([
      { history: [5, 500, 1000, 2000, 5], decreasesToday: 1 },
      { history: [7, 800, 900, 7], decreasesToday: 1 },
    ]);
    expect(world.plane.count('DescribeLimits')).toBe(1);
  });

  test.each([
    ['that has enough', 4000, []],
    ['on demand', 0, [expect.stringContaining('on-demand')]],
  ])('leaves alone a table %s', async (_, wcu, notices) => {
    const world = new World({ wcu, indexes: {} });
    const process = world.process();
    expect(await world.finish(process.boost([[3000]]))).toEqual({ restored: [] });
    expect(world.plane.calls.filter((call) => !/^(Describe|List)/.test(call))).toEqual([]);
    expect(process.notices).toEqual(notices);
  });

  test('waits for an update that is under way, and takes its result for the original', async () => {
    const world = new World({ statusLagMs: 0 });
    world.plane.table.set(40);
    await world.finish(world.process().boost([[3000]], (raise) => expect(raise.originals).toEqual([40, 7])));
    expect(world.plane.table.history).toEqual([5, 40, 3000, 40]);
  });

  test('stops on the signal before it changes anything', async () => {
    const world = new World();
    const interrupt = new AbortController();
    setTimeout(() => interrupt.abort(), 1000);
    const run = world.process().run(async (context) => {
      const raise = new Raise(context);
      await raise.to({ writes: [3000] }, interrupt.signal);
      await raise.restore();
    });
    await world.finish(run);
    expect([world.plane.count('TagResource'), world.plane.count('UpdateTable')]).toEqual([1, 0]);
    world.expectOriginal();
  });

  test('takes over an abandoned one without spending a decrease on it', async () => {
    const world = new World();
    await world.abandon([3000, 3000]);
    const during = (raise: Raise) => expect([raise.originals, world.plane.tags.size]).toEqual([[5, 7], 1]);
    expect((await world.finish(world.process().boost([[3000]], during)))?.error).toBeUndefined();
    expect(world.plane.table.history).toEqual([5, 3000, 5]);
    world.expectOriginal();
  });

  test('follows one that has just ended elsewhere, whose tag still shows', async () => {
    const world = new World();
    for (const machine of ['here', 'there']) await world.finish(world.process(machine).boost([[3000]]));
    expect(world.plane.table.history).toEqual([5, 3000, 5, 3000, 5]);
  });

  test('of twenty scaled indexes with long names can be restored from its tags', async () => {
    const names = Array.from({ length: 20 }, (_, i) => `${'long-name.'.repeat(25)}${i}`);
    const world = new World({ indexes: Object.fromEntries(names.map((name, i) => [name, 10 + i])) });
    for (const each of world.plane.all) each.autoScale(1, 500);
    await world.abandon(Array(21).fill(3000));
    await world.wait(3 * MINUTE);
    expect(world.wcus).toEqual(Array(21).fill(3000));
    await world.finish(world.process('elsewhere').restore());
    world.expectOriginal();
  });

  test.each([
    ['tagging is denied', ['TagResource'], /only state records/],
    ['listing tags is denied', ['ListTagsOfResource'], /only state records/],
    ['auto scaling cannot be read', ['DescribeScalableTargets'], /Grant application-autoscaling:Describe/],
    ['its tag cannot be removed', ['UntagResource'], /Grant dynamodb:UntagResource/],
  ])('goes ahead with one notice when %s', async (_, denied, notice) => {
    const world = new World();
    world.plane.denied = [...denied, 'DescribeLimits'];
    const process = world.process();
    expect(await world.finish(process.boost([[1000], [3000]]))).toEqual({ restored: [{ from: 3000, to: 5 }] });
    expect(process.notices.filter((each) => notice.test(each))).toHaveLength(1);
  });
});

describe('a raise of reads', () => {
  test('shares the record of the writes, and the last decrease of the day lowers both', async () => {
    const world = new World();
    const { table } = world.plane;
    Object.assign(table, { decreasesToday: 3, lastDecrease: Date.now() });
    const process = world.process();
    const during = () =>
      expect([...world.plane.tags.values()]).toEqual([
        expect.stringMatching(/ :table:read=50\/1050:scheduled :table=5\/1005:scheduled$/),
      ]);
    expect(await world.finish(process.boost([{ reads: 1050 }, [1005]], during))).toEqual({
      restored: [
        { from: 1005, to: 5 },
        { kind: 'rcu', from: 1050, to: 50 },
      ],
    });
    expect(process.notices.slice(0, 2)).toEqual([
      'Raising the table from 50 to 1,050 RCU, for $0.13 an hour extra.',
      'Raising the table from 5 to 1,005 WCU, for $0.78 an hour extra.',
    ]);
    expect(table.decreasesToday).toBe(4);
    world.expectOriginal();
  });

  test.each([
    [0, 10],
    [3, 70],
  ])('is undone by AWS too, after %i decreases within %i minutes', async (decreasesToday, minutes) => {
    const world = new World();
    Object.assign(world.plane.table, { decreasesToday, lastDecrease: Date.now() });
    await world.abandon({ reads: 900, writes: [900] });
    await world.wait(minutes * MINUTE);
    expect(world.plane.table).toMatchObject({ wcu: 5, rcu: 50 });
  });

  test('is refused above the quota', async () => {
    const world = new World();
    const outcome = await world.finish(world.process().boost([{ reads: 40_001 }]));
    expect(String(outcome?.error)).toMatch(/40,001 RCU for the table is above the per-table quota/);
  });
});

test('on demand, a raise lifts the maximums that are configured, and keeps one that someone changes', async () => {
  const world = new World({ wcu: 0, indexes: { city: 0, free: 0 } });
  const { table, indexes } = world.plane;
  table.maximums = { MaxWriteRequestUnits: 100, MaxReadRequestUnits: 70 };
  indexes.city!.maximums = { MaxWriteRequestUnits: 50 };
  const process = world.process();
  const during = () => {
    expect(world.plane.all.map(({ maximums }) => maximums?.MaxWriteRequestUnits)).toEqual([900, 800, undefined]);
    indexes.city!.maximums = { MaxWriteRequestUnits: 60 };
  };
  expect(await world.finish(process.boost([[900, 800, 700]], during))).toEqual({
    restored: [{ kind: 'maxWrites', from: 900, to: 100 }],
  });
  expect(table.maximums).toEqual({ MaxWriteRequestUnits: 100, MaxReadRequestUnits: 70 });
  expect(process.notices[0]).toMatch(
    /table's on-demand maximum from 100 to 900 WCU.*after a crash run: ddbload restore/,
  );
  expect([indexes.city!.maximums!.MaxWriteRequestUnits, world.plane.tags.size]).toEqual([60, 0]);
});

describe('a raise is refused, with nothing changed,', () => {
  const refusals: [string, number[], (plane: ControlPlane) => unknown, RegExp][] = [
    ['above the quota of a table', [40_001], () => {}, /per-table quota of 40,000/],
    ['above the quota of the account', [40_000, 40_000, 10], () => {}, /80,010 WCU .* account quota/],
    [
      'when other tables use the quota',
      [3000],
      (plane) => Object.assign(plane, { wcuElsewhere: 79_000 }),
      /Ask for less/,
    ],
    [
      'when the table has no decrease left',
      [3000],
      ({ table }) => table.spendDecreases(),
      /table until 2030-01-15 13:00 UTC/,
    ],
    [
      'when an index has none',
      [3000, 3000],
      ({ indexes }) => indexes.city!.spendDecreases(),
      /index city .*--accept-restore-wait/,
    ],
    ['on a global table', [3000], (plane) => plane.replicaRegions.push('eu-west-1'), /global table/],
    ['without UpdateTable', [3000], (plane) => plane.denied.push('UpdateTable'), /Grant dynamodb:UpdateTable/],
    [
      'when auto scaling cannot be held',
      [3000],
      (plane) => plane.denied.push('RegisterScalableTarget'),
      /Grant .*:Register/,
    ],
  ];

  test.each(refusals)('%s', async (_, targets, arrange, message) => {
    const world = new World({ indexes: { city: 7, day: 7 } });
    world.plane.table.autoScale(5, 100);
    arrange(world.plane);
    const outcome = await world.finish(world.process().boost([targets]));
    expect(outcome).toEqual({
      restored: [],
      error: expect.objectContaining({ message: expect.stringMatching(message) }),
    });
    expect(world.plane.table.history).toEqual([5]);
    expect(world.filesOn('here').size).toBe(0);
    world.expectOriginal();
  });

  const foreseeable = refusals.filter(([cause]) => /above the quota|no decrease|has none|global/.test(cause));

  test.each(foreseeable)('also by its check, %s', async (_, writes, arrange, message) => {
    const world = new World({ indexes: { city: 7, day: 7 } });
    arrange(world.plane);
    const check = world.process().run((context) => new Raise(context).check({ writes }, new AbortController().signal));
    await expect(world.finish(check)).rejects.toThrow(message);
    expect(world.plane.calls.filter((call) => !/^(Describe|List)/.test(call))).toEqual([]);
  });

  test('when someone changes the table while the record is being written', async () => {
    const world = new World();
    setTimeout(() => world.plane.table.set(40), 1000);
    expect(String((await world.finish(world.process().boost([[3000]])))?.error)).toMatch(/Someone else changed/);
    await world.wait(MINUTE);
    expect(world.plane.table.history).toEqual([5, 40]);
  });

  test('when it would take over a lifted scaling minimum that it cannot read', async () => {
    const world = new World();
    world.plane.table.autoScale(5, 100);
    world.plane.denied = ['PutScheduledAction'];
    await world.abandon([3000]);
    world.plane.denied = ['DescribeScalableTargets'];
    const outcome = await world.finish(world.process().boost([[4000]]));
    expect(String(outcome?.error)).toMatch(/could not put back.*first run: ddbload restore/);
    world.plane.denied = [];
    await world.finish(world.process().restore());
    world.expectOriginal();
  });

  test('and keeps the record of an abandoned raise that it was to take over', async () => {
    const world = new World();
    await world.abandon([3000]);
    const process = world.process();
    await world.finish(process.boost([[50_000]]));
    expect(process.notices).toEqual([expect.stringContaining('table at 3,000 WCU instead of 5')]);
    expect(world.plane.tags.size).toBe(1);
  });
});

describe('the restore after a raise', () => {
  test.each([
    ['write capacity', 4321, 4321, true],
    ['read capacity', 3000, 5, false],
  ])("keeps someone else's %s", async (_, setTo, endsAt, isMentioned) => {
    const world = new World({ statusLagMs: 0 });
    const process = world.process();
    await world.finish(process.boost([[3000, 3000]], () => world.plane.table.set(setTo, 99)));
    expect(world.plane.all).toMatchObject([{ wcu: endsAt, rcu: 99 }, { wcu: 7 }]);
    expect(process.notices.some((notice) => notice.includes('4,321 WCU during the run, so that is kept'))).toBe(
      isMentioned,
    );
  });

  test.each([
    ['that has outgrown the original', 700, 2000, 1000],
    ['up to the scaling maximum', 700, 800, 800],
    ['up to the raise', 2500, 9000, 3000],
    ['only where the original is too little', 5, 2000, 5],
    ['only under auto scaling', 700, undefined, 5],
  ])('leaves room for other traffic %s', async (_, used, max, endsAt) => {
    const world = new World();
    const { table } = world.plane;
    if (max) table.autoScale(5, max);
    const process = world.process();
    const outcome = await world.finish(
      process.boost([[3000]], undefined, { otherTraffic: () => ({ writes: [used] }) }),
    );
    expect(outcome).toEqual({ restored: endsAt < 3000 ? [{ from: 3000, to: endsAt }] : [] });
    expect(table.wcu).toBe(endsAt);
    expect(process.notices.some((notice) => notice.startsWith('Other traffic now needs'))).toBe(endsAt > 5);
    // The fake's policy finds the table idle.
    await world.wait(2 * MINUTE);
    world.expectOriginal();
  });

  test('keeps a scaling maximum that someone else set, and a suspension from before', async () => {
    const world = new World();
    const { table } = world.plane;
    table.autoScale(5, 100);
    table.scaling!.scaleInSuspended = true;
    await world.finish(world.process().boost([[3000]], () => Object.assign(table.scaling!, { max: 9000 })));
    expect(table).toMatchObject({ wcu: 5, scaling: { max: 9000, scaleInSuspended: true } });
  });

  test('lowers what it can, prices the rest, and leaves it to cron at once', async () => {
    const world = new World();
    const outcome = await world.finish(
      world.process().boost([[3000, 2007]], () => world.plane.indexes.city!.spendDecreases()),
    );
    expect(outcome?.restored).toEqual([{ from: 3000, to: 5 }]);
    expect(outcome?.stillRaised?.dollarsPerHour).toBeCloseTo(1.3);
    expect(outcome?.stillRaised?.message).toMatch(
      /city at 2,007 .*\$1\.30 an hour.*13:01 UTC. Auto scaling is scheduled to lower it by .*13:02 UTC. Run: ddbload restore -t items --wait$/,
    );
    await world.wait(2500);
    await world.finish(world.process('elsewhere').restore({ ifExpired: true, wait: true }));
    world.expectOriginal();
  });

  test('hands a raise that it cannot lower back to auto scaling', async () => {
    const world = new World();
    world.plane.table.autoScale(5, 100);
    const outcome = await world.finish(world.process().boost([[3000]], () => world.plane.denied.push('UpdateTable')));
    expect(outcome?.stillRaised?.message).toMatch(/UpdateTable is not allowed/);
    await world.wait(5000);
    world.plane.denied = [];
    await world.finish(world.process().restore());
    expect(world.plane.table.history).toEqual([5, 3000, 100, 5]);
    world.expectOriginal();
  });

  test.each([
    ['DescribeTable', /table at 3,000 WCU instead of 5/],
    ['RegisterScalableTarget', /^Auto scaling of items still has the raised minimum or maximum/],
  ])('reports what remains once %s is denied', async (operation, message) => {
    const world = new World();
    world.plane.table.autoScale(5, 100);
    const outcome = await world.finish(world.process().boost([[3000]], () => world.plane.denied.push(operation)));
    expect(outcome?.stillRaised?.message).toMatch(message);
    expect([world.plane.tags.size, world.filesOn('here').size]).toEqual([1, 1]);
  });

  test('waits out the quota when that was accepted, unless the signal ends the wait', async () => {
    for (const isInterrupted of [false, true]) {
      const world = new World();
      world.plane.table.spendDecreases();
      const interrupt = new AbortController();
      if (isInterrupted) void sleep(10 * MINUTE).then(() => interrupt.abort());
      const run = world.process().boost([[3000]], (raise) => raise.restore(interrupt.signal), { acceptWait: true });
      expect('stillRaised' in (await world.finish(run))!).toBe(isInterrupted);
      expect(world.wcus).toEqual([isInterrupted ? 3000 : 5, 7]);
    }
  });

  test('leaves alone a table that was re-created meanwhile', async () => {
    const world = new World();
    const outcome = await world.finish(
      world.process().boost([[3000]], () => Object.assign(world.plane, { id: 'second' })),
    );
    expect([outcome, world.wcus, world.filesOn('here').size]).toEqual([{ restored: [] }, [3000, 7], 0]);
  });
});
