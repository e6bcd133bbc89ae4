import { expect, test } from 'vitest';
import type { ReportData, TimelinePoint } from '../../src/report/data.js';
import { thin } from '../../src/report/thin.js';
import { reportPage } from '../../src/report/write.js';

const BARE: ReportData = { command: 'load', subject: 'things', simulated: false, facts: [], budgets: ['table'] };

const point = (second: number, consumed = 90, provisioned = 100, p99 = 20): TimelinePoint => ({
  second,
  consumed: [consumed],
  provisioned: [provisioned],
  throttledShare: 0,
  latencyMs: { p50: 5, p99 },
});

function pageOf(data: Partial<ReportData>): string {
  return reportPage({ ...BARE, ...data });
}

const headingsOf = (page: string) => [...page.matchAll(/<h2>(.*?)<\/h2>/g)].map(([, heading]) => heading);

test('there are sections only for the data given', () => {
  const bare = pageOf({ timeline: [], hotKeys: [] });
  expect(headingsOf(bare)).toEqual([]);
  expect(bare).not.toContain('Simulated');

  const page = pageOf({
    simulated: true,
    timeline: [point(1)],
    sizes: [
      { upToBytes: 1024, items: 5 },
      { upToBytes: 2048, items: 1234 },
    ],
  });
  expect(headingsOf(page)).toEqual(['Write capacity: table', 'Throttling', 'Request latency', 'Item sizes']);
  expect(page.match(/<svg/g)).toHaveLength(4);
  for (const text of ['Simulated', 'Provisioned', '2 KB', '1,234']) expect(page).toContain(`>${text}<`);
  expect(page).not.toMatch(/NaN|undefined/);
});

test('an on-demand table has no provisioned line', () => {
  expect(pageOf({ timeline: [point(1, 90, 0), point(2, 95, 0)] })).not.toContain('Provisioned');
});

/** A page with this text in each of the 14 places that show a name or a key. */
function pageShowing(text: string): string {
  const latencyMs = { p50: 1, p90: 2, p99: 3 };
  const step = { wcu: 5, achievedWcu: 4, rowsPerSecond: 4, throttledShare: 0, latencyMs, dollarsPerMillionRows: 1 };
  return pageOf({
    subject: text,
    facts: [[text, text]],
    budgets: [text],
    timeline: [point(1)],
    hotKeys: [{ key: text, index: text, rows: 2000, wcu: 2000, seconds: 2 }],
    plans: [true, false].map((cheapest) => ({ name: text, seconds: 9, dollars: 1, cheapest, command: text })),
    steps: [{ ...step, bottleneck: text }],
    verdict: { headline: text, details: [text], command: text },
  });
}

test('every name and key stays text, and the page loads nothing', () => {
  const page = pageShowing(`"'></title><img src=x>&amp;`);
  expect(page.split('&#34;&#39;&#62;&#60;/title&#62;&#60;img src=x&#62;&#38;amp;').length - 1).toBe(14);
  expect(page).not.toMatch(/<img|<script|<link|href=|url\(|@import/);
  expect(page).toContain(`content="default-src 'none';`);
});

test('control and bidirectional characters are spelled out', () => {
  const text = 'a\u001b[2J\u009b\u202e\u2066z';
  const page = pageShowing(text);
  expect(page).toContain(String.raw`>a\u001b[2J\u009b\u202e\u2066z</code>`);
  expect(page.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
});

test('a day of seconds still makes a small page', () => {
  const page = pageOf({ timeline: Array.from({ length: 86_400 }, (_, second) => point(second)) });
  expect(page).toContain('>Hours<');
  expect(page.length).toBeLessThan(100_000);
});

test('thinning averages rates, keeps the worst p99 and keeps the end', () => {
  const timeline = [point(1, 10, 100, 900), point(2, 30), point(3, 50)];
  expect(thin(timeline, 2)).toEqual([point(2, 20, 100, 900), point(3, 50)]);
  expect(thin(timeline, 3)).toEqual(timeline);
});
