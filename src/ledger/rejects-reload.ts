// What it takes to load rejected rows again: which of them can share a file, and the options that read it rightly.
import { standaloneHeader } from '../input/hive.js';
import { type Layout, spellsEmptyString } from '../input/layout.js';
import { shellWord } from '../util/text.js';

export function shapeOf(layout: Layout): string {
  return layout.kind === 'csv'
    ? `csv ${layout.delimiter} ${layout.escapes} ${standaloneHeader(layout)}`
    : `json ${layout.values} ${layout.wrapper}`;
}

/** What was worked out from the whole file, and might not be from a few of its rows. */
export function settledOptions(layout: Layout): string[] {
  if (layout.kind !== 'csv') return layout.values === 'dynamodb' ? ['--format dynamodb-json'] : [];
  const { escapes, quoting, numbers } = layout;
  const allNames = [...(layout.pathColumns ?? []), ...layout.columns].map(({ name }) => name);
  return [
    escapes !== 'unsettled' && `--escape ${escapes}`,
    !quoting && '--quotes none',
    layout.bareValues && '--quotes text',
    layout.pathColumns && !layout.header && `--columns ${shellWord(allNames.join())}`,
    layout.dialect && `--dialect ${layout.dialect}`,
    layout.foundNulls && '--null NULL',
    layout.skipsLines && '--skip-lines 0',
    numbers.mark && `--decimal ${numbers.mark}`,
  ].filter((each) => typeof each === 'string');
}

/** The dialect that a rejected CSV row needs to be read as it was, which most rows do not. */
export function dialectFor(layout: Layout, record: string): string | undefined {
  if (layout.kind !== 'csv' || layout.dialect) return undefined;
  if (layout.emptyStrings && spellsEmptyString(record, layout)) return '--dialect postgres';
  const looksPadded = !layout.spaced && /(^|[,;|\t])"? | "?([,;|\t]|$)/.test(record.replace(/"[^" ][^"]*[^" ]"/g, '_'));
  const isPlainOtherwise = !layout.columns.some(({ padded, rowNumbers }) => padded || rowNumbers);
  return looksPadded && isPlainOtherwise ? '--dialect plain' : undefined;
}
