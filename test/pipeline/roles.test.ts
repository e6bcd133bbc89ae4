import { expect, test } from 'vitest';
import { Roles } from '../../src/pipeline/roles.js';

const takers = (roles: Roles, workers: string) =>
  (['network', 'encoding'] as const).map((role) => roles.takers(role, [...workers]).join(''));

test.each([
  ['a', ['a', 'a']],
  ['ab', ['a', 'b']],
  ['abc', ['ab', 'bc']],
  ['abcd', ['ab', 'cd']],
])('workers %s start with a half for each role', (workers, expected) => {
  expect(takers(new Roles(), workers)).toEqual(expected);
});

test('a role that is shared falls to all, and the other does not', () => {
  const roles = new Roles();
  roles.share('encoding');
  expect(takers(roles, 'ab')).toEqual(['a', 'ab']);
});

test.each([
  [
    'encoding stays overloaded',
    [
      [0.3, 1],
      [0.3, 1],
      [0.5, 0.5],
    ],
    ['a', 'ab'],
  ],
  [
    'the network stays overloaded',
    [
      [1, 0.3],
      [1, 0.3],
    ],
    ['ab', 'b'],
  ],
  [
    'an overload passes',
    [
      [0.3, 1],
      [0.5, 0.5],
      [0.3, 1],
      [1, 0.3],
    ],
    ['a', 'b'],
  ],
  [
    'both are busy',
    [
      [0.8, 1],
      [0.8, 1],
      [0.8, 1],
    ],
    ['a', 'b'],
  ],
])('when %s', (_, looks, expected) => {
  const roles = new Roles();
  for (const look of looks) roles.look(look);
  expect(takers(roles, 'ab')).toEqual(expected);
});
