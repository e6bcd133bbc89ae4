import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';
import { ALL_LINKS, linksOf, PAGES, proseOf } from './manual.js';

/** As GitHub makes them from headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link leads to a file, and to a heading in it', () => {
  const broken = ALL_LINKS.filter(
    ({ target, anchor }) => !existsSync(ROOT + target) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ page, target, anchor }) => `${page}: ${target}#${anchor}`)).toEqual([]);
});

test('the README lists every page', () => {
  const listed = linksOf('README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => page !== 'README.md' && !listed.includes(page))).toEqual([]);
});
