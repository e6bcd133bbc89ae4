// What closes every run on standard error. It must not be missed, so it is printed with --json and --quiet too.
import type { SummaryText } from '../commands/registry.js';
import type { Summary } from '../summary.js';
import { plural, quoted, shellWord } from '../util/text.js';
import type { LogEvent, LogLevel } from './log.js';

type RejectsText = Pick<SummaryText<Summary>, 'rejectsShown' | 'rejectsAre'>;

const events = (level: LogLevel, code: string, messages: (string | false | undefined)[]): LogEvent[] =>
  messages.flatMap((message) => (message ? [{ level, code, message }] : []));

function rejectEvents(summary: Summary, { rejectsShown = 5, rejectsAre }: RejectsText): LogEvent[] {
  if (!summary.rejects) return [];
  const { file, rows, options, examples } = summary.rejects;
  const shown = examples.slice(0, rejectsShown).map(({ source, line, reason }) => `${source}, line ${line}: ${reason}`);
  const what = rejectsAre ?? `${plural(summary.rows.rejected, 'rejected row')},`;
  const toFix =
    rows.length > 0 &&
    `The rejected rows are saved for you to fix and load: ${[...rows.map(shellWord), ...options].join(' ')}`;
  return [...events('warn', 'rejected-row', shown), ...events('warn', 'rejects', [`${what} listed in ${file}`, toFix])];
}

function leftOutEvents({ templatesLeftOut = {} }: Summary): LogEvent[] {
  const lines = Object.entries(templatesLeftOut).map(
    ([name, rows]) => `--set left ${quoted(name)} out of ${plural(rows, 'row')} that lacked a part of its template.`,
  );
  return events('info', 'template-left-out', lines);
}

export function closingEvents(summary: Summary, resumeLines: string[], text: RejectsText = {}): LogEvent[] {
  const { error, capacity, undoCommand } = summary;
  const stillRaised = capacity?.stillRaised?.message;
  return [
    ...leftOutEvents(summary),
    ...rejectEvents(summary, text),
    ...(error && error.message !== stillRaised ? events('error', error.code, [error.message]) : []),
    ...events('info', 'resume', resumeLines),
    ...events('info', 'undo', [undoCommand && `To undo this run: ${undoCommand}`]),
    ...events('error', 'still-raised', [stillRaised]),
  ];
}
