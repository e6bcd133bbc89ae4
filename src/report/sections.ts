// One card of the report for each kind of figure.
import { count, dollars, duration, kilobytes, percent } from '../util/text.js';
import { barChart, lineChart, type Series } from './charts.js';
import type { BenchStep, HotKey, ReportData, SizeBucket, TimelinePoint } from './data.js';
import { type Content, html } from './markup.js';
import { thin } from './thin.js';
import { keysWorthShowing } from './wording.js';

// About one point to every other pixel of a chart.
const MOST_POINTS = 240;
const LATENCY = 'Milliseconds';
const RATE = 'WCU a second';

export const card = (title: string, body: Content, wide = false) =>
  html`<section class="${wide ? 'wide' : 'half'}"><h2>${title}</h2>${body}</section>\n`;

export function grid(headings: string[], rows: Content[][]): Content {
  const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
  const body = rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>`;
}

function timeUnitFor(seconds: number): [name: string, seconds: number] {
  if (seconds <= 300) return ['Seconds', 1];
  return seconds <= 3 * 3600 ? ['Minutes', 60] : ['Hours', 3600];
}

function timelineCards(whole: TimelinePoint[], budgets: string[]): Content {
  const timeline = thin(whole, MOST_POINTS);
  const [x, unitSeconds] = timeUnitFor(timeline.at(-1)!.second);
  const over = (read: (point: TimelinePoint) => number | undefined): Series['points'] =>
    timeline.map((point) => [point.second / unitSeconds, read(point) ?? 0]);
  const capacities = budgets.map((budget, at) => {
    const provisioned = over((point) => point.provisioned[at]);
    const series: Series[] = [
      { name: 'Consumed', tone: 'main', filled: true, points: over((point) => point.consumed[at]) },
    ];
    if (provisioned.some(([, wcu]) => wcu > 0))
      series.push({ name: 'Provisioned', tone: 'limit', points: provisioned });
    return card(`Write capacity: ${budget}`, lineChart({ x, y: RATE }, series));
  });
  const throttling = lineChart({ x, y: 'Percent', yAtLeast: 5 }, [
    { name: 'Items throttled', tone: 'alarm', filled: true, points: over((point) => point.throttledShare * 100) },
  ]);
  const latency = lineChart({ x, y: LATENCY }, [
    { name: 'p50', tone: 'main', points: over((point) => point.latencyMs.p50) },
    { name: 'p99', tone: 'alarm', points: over((point) => point.latencyMs.p99) },
  ]);
  return [capacities, card('Throttling', throttling), card('Request latency', latency)];
}

function stepCards(steps: BenchStep[]): Content {
  const x = 'WCU set';
  const by = (read: (step: BenchStep) => number): Series['points'] => steps.map((step) => [step.wcu, read(step)]);
  const delivered = lineChart({ x, y: RATE }, [
    { name: 'Delivered', tone: 'main', points: by((step) => step.achievedWcu) },
    { name: 'Set', tone: 'limit', points: [[0, 0], ...by((step) => step.wcu)] },
  ]);
  const latency = lineChart({ x, y: LATENCY }, [
    { name: 'p50', tone: 'main', points: by((step) => step.latencyMs.p50) },
    { name: 'p99', tone: 'alarm', points: by((step) => step.latencyMs.p99) },
  ]);
  const table = grid(
    [x, 'Delivered', 'Rows a second', 'Throttled', 'p50 / p90 / p99 ms', 'Bottleneck', 'Per million rows'],
    steps.map(({ latencyMs: { p50, p90, p99 }, ...step }) => [
      count(step.wcu),
      count(step.achievedWcu),
      count(step.rowsPerSecond),
      percent(step.throttledShare),
      [p50, p90, p99].map((ms) => (ms < 10 ? ms.toFixed(1) : count(ms))).join(' / '),
      step.bottleneck,
      dollars(step.dollarsPerMillionRows),
    ]),
  );
  return [
    card('Setting against delivered', delivered),
    card('Latency by setting', latency),
    card('Steps', table, true),
  ];
}

function sizesCard(sizes: SizeBucket[]): Content {
  const bars = sizes.map(({ upToBytes, items }): [string, number] => [kilobytes(upToBytes), items]);
  return card('Item sizes', barChart({ x: 'Size, up to', y: 'Items', yAtLeast: 5 }, bars));
}

function hotKeysCard(hotKeys: HotKey[]): Content {
  const hottest = Math.max(1, ...hotKeys.map(({ wcu }) => wcu));
  const rows = hotKeys.map(({ index, key, rows, wcu, seconds = 0 }) => [
    [
      html`<code title="${key}">${key}</code>`,
      index && html`<small>in index ${index}</small>`,
      html`<div class="bar" style="width:${percent(wcu / hottest)}"></div>`,
    ],
    count(rows),
    count(wcu),
    duration(seconds),
  ]);
  return card('Hottest partition keys', grid(['Key', 'Rows', 'Units', 'Least time'], rows));
}

export function sectionsOf({ steps = [], timeline = [], budgets, sizes = [], hotKeys }: ReportData): Content {
  const shownKeys = keysWorthShowing(hotKeys);
  return [
    steps.length > 0 && stepCards(steps),
    timeline.length > 0 && timelineCards(timeline, budgets),
    // One bar would say no more than the mean size does.
    sizes.length > 1 && sizesCard(sizes),
    shownKeys.length > 0 && hotKeysCard(shownKeys),
  ];
}
