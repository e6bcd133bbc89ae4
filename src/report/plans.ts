// The top of the page: the answer, and the other ways to do the load.
import { dollars, duration } from '../util/text.js';
import { type PlanPoint, timeCostChart } from './charts.js';
import type { PricedPlan, ReportData, Verdict } from './data.js';
import { type Content, html } from './markup.js';
import { card, grid } from './sections.js';
import { remarksOn } from './wording.js';

export function verdictCard({ headline, details, command }: Verdict): Content {
  const paragraphs = details.map((sentence) => html`<p>${sentence}</p>`);
  return html`<section class="wide verdict"><h2>${headline}</h2>${paragraphs}${command && html`<pre>${command}</pre>`}</section>`;
}

/** A plan's number joins its row to its point, where names would overlap. */
export function planCards(plans: PricedPlan[], { verdict, deadlineSeconds, pricesAsOf }: ReportData): Content {
  const repeatsVerdict = plans.length === 1 && verdict?.command;
  if (plans.length === 0 || repeatsVerdict) return undefined;
  const rows = plans.map((plan, at) => [
    [
      `${at + 1}. ${plan.name}`,
      remarksOn(plan).map(
        (remark) => html`<small>${remark.startsWith('cheapest') ? html`<mark>${remark}</mark>` : remark}</small>`,
      ),
    ],
    plan.seconds === undefined ? 'unknown' : duration(plan.seconds),
    dollars(plan.dollars),
  ]);
  const points = plans.flatMap(({ seconds, dollars, meetsDeadline }, at): PlanPoint[] =>
    seconds ? [{ label: String(at + 1), seconds, dollars, tone: meetsDeadline === false ? 'alarm' : 'main' }] : [],
  );
  const footnote = html`<small>Capacity that you already pay for is not counted. Prices: ${pricesAsOf}.</small>`;
  const instead = !verdict?.command && plans.find(({ cheapest }) => cheapest);
  const command = instead && html`<small>For the cheapest:</small><pre>${instead.command}</pre>`;
  return [
    card('Ways to load it', [grid(['Plan', 'Time', 'Cost'], rows), footnote, command], points.length < 2),
    points.length > 1 && card('Time against cost', timeCostChart(points, deadlineSeconds)),
  ];
}
