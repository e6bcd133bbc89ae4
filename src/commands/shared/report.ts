// Gathers what `--report` shows.

import { basename } from 'node:path';
import { messageOf } from '../../errors.js';
import type { Job } from '../../pipeline/job.js';
import type { Writer } from '../../pipeline/writer.js';
import type { ReportData, TimelinePoint } from '../../report/data.js';
import { emptySummary, type RowCounts, type Summary } from '../../summary.js';
import { capacityName } from '../../table/table.js';
import type { OutputKind } from '../../util/files/outputs.js';
import { count } from '../../util/text.js';

const POINT_EVERY_MS = 1000;

export const REPORT: OutputKind = {
  flag: '--report',
  contents: 'a report',
  writerOf: (start) => /^<!doctype html>.*?<title>ddbload (\w+): /s.exec(start)?.[1],
};

type ReportParts = Omit<ReportData, 'command' | 'subject' | 'simulated' | 'budgets' | 'facts'> & {
  facts?: ReportData['facts'];
};

const ROW_LABELS: Record<keyof RowCounts, string> = {
  read: 'Rows read',
  written: 'Rows written',
  superseded: 'Replaced by a later row',
  skipped: 'Needed no write',
  rejected: 'Rows rejected',
  unsent: 'Rows not sent',
};

/** `check` writes nothing and `bench` reads nothing, so their other counts would only mislead. */
const SHOWN_COUNTS: Record<ReportData['command'], (keyof RowCounts)[]> = {
  load: ['read', 'written', 'superseded', 'skipped', 'rejected', 'unsent'],
  check: ['read', 'rejected'],
  bench: ['written'],
};

function factsOf(command: ReportData['command'], { rows, duplicateKeys, wcu }: Summary): ReportData['facts'] {
  const kinds = SHOWN_COUNTS[command];
  const counts: [string, number][] = [
    ...kinds.map((kind): [string, number] => [ROW_LABELS[kind], rows[kind]]),
    ['Repeated keys', duplicateKeys],
    ['Write units: table', wcu.table],
    ...Object.entries(wcu.indexes).map(([name, units]): [string, number] => [`Write units: ${name}`, units]),
  ];
  return counts.filter(([, value]) => value > 0).map(([label, value]) => [label, count(value)]);
}

function inputName(input: unknown): string {
  const [first, ...others] = [input].flat();
  if (typeof first !== 'string' || first === '-') return 'the input';
  return others.length > 0 ? `${basename(first)} and ${others.length} more` : basename(first);
}

/** Writes the page when the run ends, however it ends. Call it early, so that this follows the other cleanups. */
export async function reportAtEnd<S extends Summary>(
  { run, table }: Job,
  command: ReportData['command'],
  parts: (summary: Partial<S>) => ReportParts,
): Promise<void> {
  const path = run.settings.report;
  if (!path) return;
  await run.outputs.check(path, REPORT);
  run.defer(async () => {
    const summary = { ...emptySummary(), ...run.result() };
    if (summary.rows.read === 0) return;
    const { facts = [], ...ownParts } = parts(summary as Partial<S>);
    const data = {
      command,
      subject: run.settings.table ? table.name : inputName(run.settings.input),
      simulated: summary.simulated ?? false,
      budgets: table.capacities.map(capacityName),
      facts: [...factsOf(command, summary), ...facts],
      ...ownParts,
    };
    const { reportPage } = await import('../../report/write.js');
    try {
      const location = await run.outputs.claim(path, REPORT);
      await run.files.write(location, reportPage(data));
      run.notify(`The report is in ${location}`);
    } catch (error) {
      // The rows are in the table whether or not the page can be written.
      run.notify(`There is no report. ${messageOf(error)}`, 'output');
    }
  });
}

/** What the writing achieved, a point a second. */
export class Timeline {
  readonly points: TimelinePoint[] = [];
  /** Adds the last point. */
  stop = (): void => {};

  start(writer: Writer): void {
    const { meter } = writer;
    const start = meter.read();
    let before = start;
    const addPoint = () => {
      const now = meter.read();
      const { rates, throttledShare, latencyMs } = meter.between(before, now);
      before = now;
      const provisioned = rates.map((_, budget) => writer.table.capacities[budget]?.wcu ?? 0);
      this.points.push({ second: (now.at - start.at) / 1000, consumed: rates, provisioned, throttledShare, latencyMs });
    };
    const timer = setInterval(addPoint, POINT_EVERY_MS);
    this.stop = () => {
      clearInterval(timer);
      // A sliver of a second would show as a false peak or dip.
      if (this.points.length === 0 || performance.now() - before.at > POINT_EVERY_MS / 2) addPoint();
    };
  }
}
