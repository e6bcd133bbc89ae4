// Every option is declared once. The command line, the library's types, config files and checkpoints all read this.

import type { InputOption } from '../input/given.js';
import { shellWord } from '../util/text.js';
import { CAPACITY, PACE, STEPS } from './declarations/capacity.js';
import { READING, SHAPING } from './declarations/rows.js';
import { FAULTS, FLEET, OUTPUT } from './declarations/running.js';
import { NEW_TABLE, SOURCE_TABLE, TARGET } from './declarations/table.js';
import { DELETING, WRITING } from './declarations/writing.js';
import type { LibrarySettings } from './library-settings.js';
import type { OptionGroup, OptionHelp } from './spec.js';

/** By their headings in the help. */
export const OPTION_GROUPS: Record<string, OptionGroup> = {
  Target: TARGET,
  'Source table': SOURCE_TABLE,
  'New table': NEW_TABLE,
  Reading: READING,
  Shaping: SHAPING,
  Writing: WRITING,
  Rate: PACE,
  Capacity: CAPACITY,
  'Errors and resuming': FAULTS,
  Deleting: DELETING,
  Bench: STEPS,
  Shards: FLEET,
  Output: OUTPUT,
};

/** How the command line prints. Every command has these, and the library has none of them. */
export const PRINTING_OPTIONS: OptionHelp[] = [
  { flags: '--json', help: 'print the summary as one JSON object' },
  { flags: '--log-format <text|json>', help: 'with json, print one event a line on standard error', default: 'text' },
  { flags: '--quiet', help: 'print only warnings, errors and the commands that resume or undo the run' },
];

export type Catalog = typeof TARGET &
  typeof SOURCE_TABLE &
  typeof NEW_TABLE &
  typeof READING &
  typeof SHAPING &
  typeof WRITING &
  typeof PACE &
  typeof CAPACITY &
  typeof FAULTS &
  typeof DELETING &
  typeof STEPS &
  typeof FLEET &
  typeof OUTPUT;

export type OptionName = keyof Catalog;

export const OPTIONS: OptionGroup = Object.assign({}, ...Object.values(OPTION_GROUPS));

/** The options of a run once they are parsed, and known to be valid alone and together. */
export type Settings = { readonly [Name in OptionName]?: ReturnType<Catalog[Name]['parse']> } & {
  readonly input?: InputOption;
} & Readonly<LibrarySettings>;

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** From a flag without its leading dashes to the option's name: `max-errors` gives `maxErrors`. */
export const optionNameOf = (flag: string): string => flag.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());

/** These options as they are written on a command line. Those without a value are left out. */
export const flagWords = (options: Partial<Record<OptionName, string>>): string[] =>
  Object.entries(options).flatMap(([name, value]) => (value ? [flagOf(name), shellWord(value)] : []));

export const specOf = (name: string) => (Object.hasOwn(OPTIONS, name) ? OPTIONS[name] : undefined);
