// The ways of writing a CSV cell that can be taken at face value.
import type { ColumnType } from '../../../encode/shape/shaping.js';
import type { Spelling } from '../../../encode/shape/shortcuts.js';
import type { CsvLayout } from '../../layout.js';

/** In the order to try them: a null token would pass for text, and quotes are likeliest under a header with them. */
export function spellingsOf(layout: CsvLayout, type: ColumnType, isFirst: boolean): Spelling[] {
  const { delimiter, quoting, spaced, nulls, quotedNulls, numbers, header } = layout;
  const separator = String.fromCharCode(delimiter);
  const isNumber = type === 'N' && numbers.dotIsDecimal && !/[\d.-]/.test(separator);
  const between = spaced ? `${separator} ` : separator;
  const before = isFirst ? '' : between;
  const inQuotes = (quote: string): Spelling[] => {
    const isOneCell = (text: string) => !/["\\]/.test(text) && (quote !== '' || !text.includes(separator));
    const fixed = (text: string, value?: boolean): Spelling[] =>
      isOneCell(text)
        ? [{ type: value === undefined ? undefined : 'BOOL', value, lead: before + quote + text + quote }]
        : [];
    const spellings = (quote && !quotedNulls ? [] : nulls).flatMap((token) => fixed(token));
    if (type === 'S' || isNumber)
      spellings.push({ type, lead: before + quote, tail: quote, stop: quote ? 0 : delimiter });
    if (type === 'BOOL') spellings.push(...fixed('false', false), ...fixed('true', true));
    return (quote || !quoting) && layout.emptyStrings ? spellings : [...spellings, ...fixed('')];
  };
  // What a cell without quotes is depends on its text, so it is read the long way.
  if (layout.bareValues) return [...inQuotes('"'), { type: undefined, lead: before }];
  if (!quoting) return inQuotes('');
  return (header.startsWith('"') ? ['"', ''] : ['', '"']).flatMap(inQuotes);
}
