// How figures and users' text appear in messages.

/** What a warning is about. docs/outputs.md explains each. */
export type WarningCode =
  | 'input'
  | 'repeated-keys'
  | 'time-to-live'
  | 'not-deleted'
  | 'permission'
  | 'table'
  | 'capacity'
  | 'deadline'
  | 'unanswered'
  | 'bulk-put'
  | 'output';

/** Receives one thing that the user should know, as a sentence. With a code it is a warning, which is never hidden. */
export type Notify = (message: string, warning?: WarningCode) => void;

// Intl takes longer to start than a small load takes to run.
export const count = (value: number): string => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function percent(share: number): string {
  return `${(share * 100).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.01) return `$${amount < 0.0001 ? '0.0001' : amount.toFixed(4)}`;
  return `$${amount < 1000 ? amount.toFixed(2) : count(amount)}`;
}

export const kilobytes = (bytes: number): string =>
  bytes < 1024 ? `${bytes} B` : `${Number((bytes / 1024).toFixed(1))} KB`;

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${(seconds / 3600).toFixed(1)} h`;
  return `${count(seconds / 86_400)} days`;
}

/** A name or value from the user's data, quoted and cut short. */
export const quoted = (text: string): string => JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);

const NAMES_SHOWN = 12;

export const someNames = (names: string[]): string =>
  names.slice(0, NAMES_SHOWN).map(quoted).join(', ') + (names.length > NAMES_SHOWN ? ', …' : '');

/** Characters that could move a terminal's cursor, retitle its window or reorder a line. */
const UNPRINTABLE = /[\p{Cc}\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Spells such characters as JSON does, so that users' text stays text. JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function shellCharacter(character: string): string {
  // Every shell has printf, but a substitution drops a line break.
  if (character === '\n') return "$'\\n'";
  const octal = [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`);
  return `"$(printf '${character === '\t' ? '\\t' : octal.join('')}')"`;
}

/** One argument of a command line that is safe to print, and can be pasted into a POSIX shell. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  const escaped = word.replaceAll("'", "'\\''").replace(UNPRINTABLE, (found) => `'${shellCharacter(found)}'`);
  return `'${escaped}'`;
}
