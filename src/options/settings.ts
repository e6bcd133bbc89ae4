// From the options as given to values that are known to be valid, alone and together.
import { DdbloadError, messageOf } from '../errors.js';
import type { InputOption } from '../input/given.js';
import { type CommandName, flagOf, OPTIONS, type OptionName, type OptionSpec, takesInput } from './catalog.js';
import { readConfig } from './config.js';
import { checkCombination } from './rules.js';

export type Settings = { [Name in OptionName]?: ReturnType<(typeof OPTIONS)[Name]['parse']> } & { input?: InputOption };

const CONTROLS = ['signal', 'hurry', 'onProgress', 'onNotice'];
/** The command line's own, which it reads from a config file itself. */
const PRINTING = ['json', 'quiet'];

/** These commands can share a job's config file, since what they leave aside cannot change the meaning of the rows. */
function mayIgnore(command: CommandName, name: string, value: unknown): boolean {
  if (command === 'verify') return name === 'mode' ? value === 'put' : name !== 'ifNewer';
  return command === 'check' || command === 'restore';
}

function parseInput(value: unknown): InputOption {
  const isIterable =
    typeof value === 'object' && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);
  if (isIterable || (typeof value === 'string' && value !== '')) return value as InputOption;
  throw new Error('must be a path, a list of paths, a stream or an iterable of objects');
}

function specOf(name: string, command: CommandName): Pick<OptionSpec, 'commands' | 'parse'> | undefined {
  if (name === 'input') return { commands: takesInput(command) ? [command] : [], parse: parseInput };
  return Object.hasOwn(OPTIONS, name) ? OPTIONS[name as OptionName] : undefined;
}

export function parseSettings(command: CommandName, options: object): Settings {
  const settings: Record<string, unknown> = {};
  function take(name: string, value: unknown, label: string, isFromConfig: boolean) {
    const spec = specOf(name, command);
    if (!spec || (isFromConfig && name === 'config'))
      throw new DdbloadError('usage', `${label} is not an option. See ddbload ${command} --help.`);
    if (!spec.commands.includes(command)) {
      if (isFromConfig && mayIgnore(command, name, value)) return;
      throw new DdbloadError('usage', `${label} does not apply to ${command}.`);
    }
    try {
      settings[name] = spec.parse(value);
    } catch (error) {
      throw new DdbloadError('usage', `${label} ${messageOf(error)}.`);
    }
  }

  const given = Object.entries(options).filter(([name, value]) => value !== undefined && !CONTROLS.includes(name));
  const file = given.find(([name]) => name === 'config')?.[1];
  for (const [name, { field, value }] of typeof file === 'string' ? readConfig(file) : []) {
    if (!PRINTING.includes(name)) take(name, value, `${file}: ${JSON.stringify(field)}`, true);
  }
  for (const [name, value] of given) take(name, value, name === 'input' ? 'The input' : flagOf(name), false);
  checkCombination(command, settings);
  return settings;
}
