// The `ddbload load` command line that goes with a check.
import { flagOf, type OptionName, specOf } from '../../options/catalog.js';
import { valuesInConfig } from '../../options/config.js';
import type { Run } from '../../pipeline/run.js';
import { shellWord } from '../../util/text.js';

/** Options to set, or with `undefined` to leave out. */
export type OptionChanges = Partial<Record<OptionName, unknown>>;

/** These name the check's own outputs, would stop the load from writing, or belong to the plan for Bulk Put Items. */
const NOT_PASSED_ON: OptionChanges = {
  report: undefined,
  rejects: undefined,
  dryRun: undefined,
  via: undefined,
  staging: undefined,
};

/** The library also takes values that a command line cannot hold, such as functions. */
function wordsFor(name: string, value: unknown): string[] {
  if (value === undefined || value === false) return [];
  if (value === true) return [flagOf(name)];
  const flag = name === 'table' ? '-t' : flagOf(name);
  if (typeof value === 'function') return [flag, 'FILE'];
  const isPairs = typeof value === 'object' && value !== null && !Array.isArray(value);
  const values = isPairs ? Object.entries(value).map((pair) => pair.join('=')) : [value].flat().map(String);
  return (specOf(name)?.repeats ? values : [values.join()]).flatMap((each) => [flag, shellWord(each)]);
}

function inputWords(input: unknown): string[] {
  if (input === undefined) return [];
  const names = [input].flat();
  return names.every((name) => typeof name === 'string') ? names.map(shellWord) : ['INPUT'];
}

/** A command line cannot take an option of a config file away, so where it must, it spells that file out. */
function givenOptions({ given }: Run, changes: OptionChanges): Record<string, unknown> {
  const { config, ...others } = given;
  if (typeof config !== 'string') return given;
  const values = valuesInConfig(config);
  const isTakenAway = (name: string) => Object.hasOwn(changes, name) && changes[name as OptionName] === undefined;
  return Object.keys(values).some(isTakenAway) ? { ...values, ...others } : given;
}

/** The options as the user gave them, as far as the command takes them. */
export function commandLine(run: Run, command: 'load' | 'convert', changes: OptionChanges = {}): string {
  const { settings } = run;
  const given = givenOptions(run, changes);
  const newTable = (settings.key || settings.schema) && command === 'load' && { createTable: true };
  const options = {
    table: settings.table ? given.table : 'TABLE',
    ...newTable,
    ...given,
    ...NOT_PASSED_ON,
    ...changes,
  };
  const taken = Object.entries(options).filter(([name]) => specOf(name)?.commands.includes(command));
  return ['ddbload', command, ...inputWords(given.input), ...taken.flatMap((option) => wordsFor(...option))].join(' ');
}
