// From the options as given to values that are known to be valid, alone and together.
import { DdbloadError, messageOf } from '../errors.js';
import { flagOf, type Settings, specOf } from './catalog.js';
import { readConfig } from './config.js';
import { checkLibrarySettings, LIBRARY_SETTINGS } from './library-settings.js';
import type { Controls } from './public.js';
import { checkCombination, type Usage } from './rules.js';

const CONTROLS: Record<keyof Controls, true> = {
  signal: true,
  hurry: true,
  onProgress: true,
  onNotice: true,
  onWarning: true,
  onReject: true,
};
/** The command line's own options, which it reads from a config file itself. */
const PRINTING = ['json', 'quiet', 'logFormat'];

function parseInput(value: unknown): unknown {
  const isIterable =
    typeof value === 'object' && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);
  if (isIterable || (typeof value === 'string' && value !== '')) return value;
  throw new Error('must be a path, a list of paths, a stream or an iterable of objects');
}

const isLibrarySetting = (name: string): name is keyof typeof LIBRARY_SETTINGS => Object.hasOwn(LIBRARY_SETTINGS, name);

/** A name that has no flag can only have come from a caller of the library. */
function labelOf(name: string): string {
  if (name === 'input') return 'The input';
  return specOf(name) ? flagOf(name) : `\`${name}\``;
}

/** Undefined if the command does not honour the option. */
function parserFor({ name: command, operand }: Usage, name: string): ((value: unknown) => unknown) | undefined {
  if (name === 'input') return operand?.name === 'input' ? parseInput : undefined;
  if (isLibrarySetting(name)) return LIBRARY_SETTINGS[name];
  const spec = specOf(name);
  return spec?.commands.includes(command) ? spec.parse : undefined;
}

export function parseSettings(usage: Usage, options: object): Settings {
  const settings: Record<string, unknown> = {};
  function take(name: string, value: unknown, label: string, isFromConfig: boolean) {
    const isKnown = name === 'input' || specOf(name) !== undefined || (!isFromConfig && isLibrarySetting(name));
    if (!isKnown || (isFromConfig && name === 'config'))
      throw new DdbloadError('usage', `${label} is not an option of ${usage.name}.`);
    const parse = parserFor(usage, name);
    if (!parse) {
      if (isFromConfig && usage.sharesConfig) return;
      throw new DdbloadError('usage', `${label} does not apply to ${usage.name}.`);
    }
    try {
      settings[name] = parse(value);
    } catch (error) {
      throw new DdbloadError('usage', `${label} ${messageOf(error)}.`);
    }
  }

  const given = Object.entries(options).filter(
    ([name, value]) => value !== undefined && !Object.hasOwn(CONTROLS, name),
  );
  const file = given.find(([name]) => name === 'config')?.[1];
  for (const [name, { field, value }] of typeof file === 'string' ? readConfig(file) : []) {
    if (!PRINTING.includes(name)) take(name, value, `${file}: ${JSON.stringify(field)}`, true);
  }
  for (const [name, value] of given) take(name, value, labelOf(name), false);
  checkLibrarySettings(settings);
  checkCombination(usage, settings);
  return settings;
}
