import { describe, expect, test } from 'vitest';
import { findAbandonedRaise } from '../../src/capacity/abandoned.js';
import { Raise } from '../../src/capacity/raise.js';
import { MINUTE, sleep, World } from './world.js';

/** The table has auto scaling, and its index has none. */
function mixedWorld(): World {
  const world = new World();
  world.plane.table.autoScale(5, 100);
  return world;
}

const warningsIn = (notices: string[]) => notices.filter((notice) => notice.startsWith('AWS will not restore'));

describe('the scheduled restore', () => {
  test('stays ahead of a run for as long as it lives', async () => {
    const world = mixedWorld();
    await world.finish(world.process().boost([[3000, 3000]], () => sleep(60 * MINUTE)));
    expect(world.plane.all).toMatchObject([{ history: [5, 3000, 5] }, { history: [7, 3000, 7] }]);
    await world.wait(10 * MINUTE);
    world.expectOriginal();
  });

  test('ends a held raise when its time is up, and the next run points to what is left to tidy', async () => {
    const world = mixedWorld();
    const dueAt = await world.finish(
      world.process().run(async (context) => {
        const raise = new Raise(context, { holdMs: 120 * MINUTE });
        await raise.to({ writes: [3000, 3000] });
        return raise.restoresItselfAt;
      }),
    );
    expect(new Date(dueAt!).toISOString()).toMatch(/^2030-01-15T14:00/);
    await world.wait(119 * MINUTE);
    expect(world.wcus).toEqual([3000, 3000]);
    await world.wait(5 * MINUTE);
    expect(world.wcus).toEqual([5, 7]);
    expect(await world.finish(world.process().run(findAbandonedRaise))).toMatch(
      /auto scaling changed. To put that back, run: ddbload restore/,
    );
    await world.finish(world.process('elsewhere').restore({ ifExpired: true }));
    world.expectOriginal();
  });

  test.each([
    ['keeps a capacity that the application has since taken to the maximum', false, 100],
    ['lowers a capacity that only suspended scale-in keeps at the maximum', true, 5],
  ])('is followed hours later by a restore that %s', async (_, scaleInSuspended, endsAt) => {
    const world = mixedWorld();
    const { table } = world.plane;
    table.hasPolicy = false;
    Object.assign(table.scaling!, { scaleInSuspended });
    await world.abandon([3000]);
    await world.wait(180 * MINUTE);
    expect(table.wcu).toBe(100);
    await world.finish(world.process('elsewhere').restore());
    expect([table.wcu, table.actions.size, world.plane.tags.size]).toEqual([endsAt, 0, 0]);
  });

  test('leaves a record that does not claim the same value when someone sets it later', async () => {
    const world = new World();
    const { table } = world.plane;
    await world.abandon([3000]);
    await world.wait(60 * MINUTE);
    table.set(3000);
    await world.wait(MINUTE);
    expect(await world.finish(world.process().run(findAbandonedRaise))).not.toMatch(/instead of 5/);
    await world.finish(world.process().boost([[4000]]));
    expect(table.history).toEqual([5, 3000, 5, 3000, 4000, 3000]);
    expect([table.scaling, world.plane.tags.size]).toEqual([undefined, 0]);
  });

  test('is not taken to have run merely because the reads have gone up and down', async () => {
    const world = new World();
    world.plane.denied = ['PutScheduledAction'];
    await world.abandon([3000]);
    for (const rcu of [90, 50]) {
      await world.wait(60 * MINUTE);
      world.plane.table.set(3000, rcu);
    }
    await world.wait(MINUTE);
    await world.finish(world.process().restore());
    world.expectOriginal();
  });

  test('waits for the decrease quota', async () => {
    const world = new World();
    world.plane.table.spendDecreases();
    const doomed = world.process();
    await world.finish(doomed.boost([[3000]], () => doomed.kill(), { acceptWait: true }));
    await world.wait(62 * MINUTE);
    expect(world.plane.table.history).toEqual([5, 3000, 5]);
  });

  test('lowers later what the run could not', async () => {
    const world = new World();
    const outcome = await world.finish(world.process().boost([[3000]], () => world.plane.table.spendDecreases()));
    expect(outcome?.stillRaised?.message).toMatch(/scheduled to lower it by 2030-01-15 13:02 UTC/);
    await world.wait(62 * MINUTE);
    expect(world.wcus).toEqual([5, 7]);
  });

  test('never raises a capacity that someone has lowered further', async () => {
    const world = new World();
    await world.abandon([3000]);
    world.plane.table.set(2);
    await world.wait(10 * MINUTE);
    expect(world.wcus).toEqual([2, 7]);
  });

  test("keeps auto scaling that someone set up during the run, and the user's own actions", async () => {
    const world = mixedWorld();
    const { table, indexes } = world.plane;
    table.schedule('nightly', { dueAt: Date.now() + 600 * MINUTE, min: 50, max: 500 });
    await world.finish(world.process().boost([[3000, 3000]], () => indexes.city!.autoScale(7, 4000)));
    expect(indexes.city).toMatchObject({ wcu: 7, hasPolicy: true, scaling: { min: 7, max: 4000 } });
    expect(world.plane.all.map(({ actions }) => [...actions.keys()])).toEqual([['nightly'], []]);
  });

  test('is removed from a table that was re-created meanwhile', async () => {
    const world = mixedWorld();
    await world.finish(world.process().boost([[3000, 3000]], () => Object.assign(world.plane, { id: 'second' })));
    expect(world.plane.all.map(({ scaling, actions }) => [scaling?.min, actions.size])).toEqual([
      [5, 0],
      [undefined, 0],
    ]);
  });

  test('that cannot be removed keeps its record, and is no failure', async () => {
    const world = new World();
    const process = world.process();
    const outcome = await world.finish(
      process.boost([[3000]], () => world.plane.denied.push('DeregisterScalableTarget')),
    );
    expect(outcome).toEqual({ restored: [{ from: 3000, to: 5 }] });
    expect(process.notices.at(-1)).toMatch(/could not be removed.*Grant .*:DeregisterScalableTarget.*ddbload restore/);
    world.plane.denied = [];
    await world.finish(world.process().restore());
    world.expectOriginal();
  });
});

describe('a raise goes ahead, says what is lost and leaves nothing behind', () => {
  test.each([
    ['RegisterScalableTarget'],
    ['PutScheduledAction'],
    ['DeleteScheduledAction'],
    ['DeregisterScalableTarget'],
    ['DeleteScheduledAction', 'PutScheduledAction', 'DeregisterScalableTarget'],
  ])('without %s', async (...denied) => {
    const world = new World();
    world.plane.denied = denied;
    const process = world.process();
    const during = (raise: Raise) => expect([world.wcus, raise.restoresItselfAt]).toEqual([[3000, 3000], undefined]);
    const outcome = await world.finish(process.boost([[1000], [3000, 3000]], during));
    expect(outcome).toEqual({ restored: expect.objectContaining({ length: 2 }) });
    expect(warningsIn(process.notices)).toEqual([expect.stringContaining(`application-autoscaling:${denied[0]}`)]);
    world.expectOriginal();
  });

  test.each([
    ['scheduleSuspended', /Scheduled scaling of the table is suspended/],
    ['scaleInSuspended', /only to its scaling maximum/],
  ])('when the user has set %s', async (setting, warning) => {
    const world = mixedWorld();
    Object.assign(world.plane.table.scaling!, { [setting]: true });
    const process = world.process();
    await world.finish(process.boost([[3000, 3000]]));
    expect(warningsIn(process.notices)).toEqual([expect.stringMatching(warning)]);
    world.expectOriginal();
  });

  test.each([
    ['111122223333', 0, 1],
    ['999999999999', 1, 0],
  ])("on a table given by ARN, when the caller's table of that name is in account %s", async (account, ...expected) => {
    const world = new World();
    const { plane } = world;
    const answer = plane.answer.bind(plane);
    plane.answer = (operation, input) => {
      const result = answer(operation, input);
      if (input.TableName === plane.name) result.Table.TableArn = plane.arn.replace('111122223333', account);
      return result;
    };
    const process = world.process();
    await world.finish(
      process.run(async (context) => {
        const raise = new Raise({ ...context, table: { ...context.table, arn: plane.arn, reference: plane.arn } });
        await raise.to({ writes: [3000] });
        await raise.restore();
      }),
    );
    expect([warningsIn(process.notices).length, plane.count('RegisterScalableTarget')]).toEqual(expected);
    world.expectOriginal();
  });
});

test('a run that takes over a version 1 record resumes scale-in, which that raise had suspended', async () => {
  const world = mixedWorld();
  const process = world.process();
  const { plane } = world;
  Object.assign(plane.table, { wcu: 900 });
  Object.assign(plane.table.scaling!, { max: 900, scaleInSuspended: true });
  plane.answer('TagResource', {
    Tags: [{ Key: 'ddbload:boost:1-a:0', Value: 'v1 cf76d050 held 1 :table=5/900+100:on' }],
  });
  await world.wait(MINUTE);
  await world.finish(process.boost([[3000]], () => process.kill()));
  await world.wait(10 * MINUTE);
  expect(plane.table).toMatchObject({ wcu: 5, scaling: { min: 5, max: 100, scaleInSuspended: false } });
  await world.finish(world.process('elsewhere').restore());
  world.expectOriginal();
});
