// No output may destroy a file that the same command did not write. A file's first bytes tell who wrote it.
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { DdbloadError } from '../../errors.js';
import type { Notify } from '../text.js';
import type { Files } from './files.js';
import { absolute, isOnS3, withSuffix } from './location.js';

const START_BYTES = 1 << 20;
/** What these commands report may be the only record of a change, so they keep the name that the user gave. */
const CHANGING_COMMANDS = ['load', 'sync', 'undo'];

export interface OutputKind {
  /** The option that names the file, such as `--rejects`. */
  flag: string;
  /** What it holds, for messages: `a list of rejects`. */
  contents: string;
  /** The command that wrote a file with this start, as `command` sees it. Undefined if it is no file of this kind. */
  writerOf(start: string, command: string): string | undefined;
  /** For a kind that has other files beside it, which must move along. */
  move?(outputs: Outputs, from: string, to: string): Promise<void>;
}

/** One spelling for all the names of a file, which need not exist yet. */
function canonical(location: string): string {
  if (isOnS3(location)) return location;
  const path = absolute(location);
  try {
    // Only the native call corrects upper and lower case, where the file system ignores them.
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(canonical(dirname(path)), basename(path));
  }
}

/** The files that one run writes. */
export class Outputs {
  readonly #flags = new Map<string, string>();
  #inputNames: string[] = [];
  #inputs: Set<string> | undefined;

  /** `command` is `check` for any dry run. */
  constructor(
    readonly files: Files,
    readonly command: string,
    readonly notify: Notify,
  ) {}

  protectInputs(names: string[]): void {
    this.#inputNames = [...this.#inputNames, ...names];
    this.#inputs = undefined;
  }

  isNamedByOther(location: string, flag: string): boolean {
    return (this.#flags.get(canonical(location)) ?? flag) !== flag;
  }

  /** Throws if the file is an input, or another output of this run. */
  reserve(location: string, flag: string): void {
    const name = canonical(location);
    this.#inputs ??= new Set(this.#inputNames.map(canonical));
    if (this.#inputs.has(name))
      throw new DdbloadError('usage', `${flag} would overwrite the input ${location}. Choose another name.`);
    const otherFlag = this.#flags.get(name) ?? flag;
    if (otherFlag !== flag)
      throw new DdbloadError('usage', `${otherFlag} and ${flag} both name ${location}. Give each its own file.`);
    this.#flags.set(name, flag);
  }

  /** The command that wrote the file, and this one if it is missing or empty. Undefined if it is not of this kind. */
  async writerOf(location: string, kind: OutputKind): Promise<string | undefined> {
    const info = await this.files.info(location);
    if (info?.kind === 'folder') return undefined;
    if (!info?.size) return this.command;
    return kind.writerOf((await this.files.readStart(location, START_BYTES)).toString(), this.command);
  }

  /** Reserves the file, and throws if it holds anything but this kind of output. Returns the command that wrote it. */
  async check(location: string, kind: OutputKind): Promise<string> {
    if ((await this.files.info(location))?.kind === 'device') return this.command;
    this.reserve(location, kind.flag);
    const writer = await this.writerOf(location, kind);
    if (writer) return writer;
    const problem = `${kind.flag} names ${location}, which exists and is not ${kind.contents} from ddbload`;
    throw new DdbloadError('usage', `${problem}. Choose another name, or remove it.`);
  }

  /**
   * Returns a location that this command may overwrite. Commands that share a config file name the same file. Then a
   * command that changes the table gets the name, and the other's file has that command's name added to it.
   */
  async claim(location: string, kind: OutputKind): Promise<string> {
    const { files, command } = this;
    const writer = await this.check(location, kind);
    if (writer === command) return location;
    if (!CHANGING_COMMANDS.includes(command)) {
      const ownLocation = await this.claim(withSuffix(location, `.${command}`), kind);
      this.notify(`${location} was written by ddbload ${writer}, so this run writes ${ownLocation} instead.`, 'output');
      return ownLocation;
    }
    const aside = withSuffix(location, `.${writer}`);
    await this.check(aside, kind);
    await (kind.move ? kind.move(this, location, aside) : files.move(location, aside));
    this.notify(`${location} was written by ddbload ${writer}, and has been renamed to ${aside}.`);
    return location;
  }
}
