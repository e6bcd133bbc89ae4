import { expect, test } from 'vitest';
import { ItemComparer } from '../../src/commands/shared/compare/changes.js';
import { times } from '../support/random.js';

const changesOf = (before: object, after: object) =>
  Object.fromEntries(new ItemComparer().changes(JSON.stringify(before), JSON.stringify(after)));

const [one, two] = [{ N: '1' }, { N: '2' }];

test('the order of attributes, map entries and set members is no change, but that of a list is', () => {
  const before = { a: one, map: { L: [{ M: { x: one, y: two } }] }, set: { SS: ['p', 'q'] }, list: { L: [one, two] } };
  const after = { list: { L: [two, one] }, set: { SS: ['q', 'p'] }, map: { L: [{ M: { y: two, x: one } }] }, a: one };
  expect(changesOf(before, after)).toEqual({ list: 'changed' });
});

test('each kind of change is told apart, also among thousands of other attributes', () => {
  const before = {
    gone: one,
    last: { S: 'abcde' },
    swapped: { M: { x: one, y: two } },
    type: one,
    filled: { NULL: true },
  };
  const after = { new: one, last: { S: 'abcdf' }, swapped: { M: { x: two, y: one } }, type: { S: '1' }, filled: one };
  const expected = {
    gone: 'removed',
    new: 'added',
    last: 'changed',
    swapped: 'changed',
    type: 'retyped',
    filled: 'changed',
  };
  expect(changesOf(before, after)).toEqual(expected);
  const others = Object.fromEntries(times(5000, (i) => [`other${i}`, one]));
  expect(changesOf({ ...others, ...before }, { ...others, ...after })).toEqual(expected);
});
