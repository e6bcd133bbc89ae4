// The ways of writing a CSV cell that can be taken at face value.
import type { ColumnType } from '../../shape/shaping.js';
import type { Spelling } from '../../shape/shortcuts.js';
import type { CsvLayout } from '../layout.js';

/** In the order in which they must be tried: a null token would pass for text. */
export function spellingsOf(layout: CsvLayout, type: ColumnType, isFirst: boolean): Spelling[] {
  const { delimiter, quoting, spaced, nulls, quotedNulls, numbers } = layout;
  const separator = String.fromCharCode(delimiter);
  const isNumber = type === 'N' && numbers.dotIsDecimal && !/[\d.-]/.test(separator);
  const inQuotes = (quote: string): Spelling[] => {
    const lead = (isFirst ? '' : spaced ? `${separator} ` : separator) + quote;
    const isOneCell = (text: string) => !/["\\]/.test(text) && (quote !== '' || !text.includes(separator));
    const fixed = (texts: string[], spelling: (text: string) => Omit<Spelling, 'lead'>) =>
      texts.filter(isOneCell).map((text) => ({ ...spelling(text), lead: lead + text + quote }));
    return [
      ...fixed(quote && !quotedNulls ? [] : nulls, () => ({})),
      ...(type === 'S' || isNumber ? [{ type, lead, tail: quote, stop: quote ? 0 : delimiter }] : []),
      ...fixed(type === 'BOOL' ? ['false', 'true'] : [], (text) => ({ type: 'BOOL', value: text === 'true' })),
    ] as Spelling[];
  };
  const empty = { lead: isFirst ? '' : spaced ? `${separator} ` : separator };
  return [...(quoting ? inQuotes('"') : []), ...inQuotes(''), empty];
}
