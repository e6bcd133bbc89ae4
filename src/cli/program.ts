// From the command line's words to a command and its options.
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { type CommandName, OPTIONS, type OptionSpec, takesInput } from '../options/catalog.js';
import { COMMANDS } from './commands.js';

export interface Invocation {
  command: CommandName;
  options: Record<string, unknown>;
}

const examplesText = (examples: string[]) => `\nExamples:\n${examples.map((line) => `  ${line}`).join('\n')}`;

function toOption({ flags, help, group }: OptionSpec): Option {
  const option = new Option(flags.replace(/>\.\.\.$/, '>').replace(/,\.\.\.>/, ',…>'), help).helpGroup(`${group}:`);
  return flags.endsWith('>...') ? option.argParser((value, earlier: string[] = []) => [...earlier, value]) : option;
}

/** Throws a CommanderError for a mistake, and after printing help or the version. */
export function parseArguments(words: string[]): Invocation {
  let invocation: Invocation | undefined;
  const { version } = createRequire(import.meta.url)('../../../package.json');
  const program = new Command('ddbload')
    .description('Bulk-load files into Amazon DynamoDB.')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError() {} })
    .addHelpText(
      'after',
      examplesText([COMMANDS.load.examples[0]!, COMMANDS.check.examples[0]!, 'ddbload load --help']),
    );

  for (const [command, { about, examples }] of Object.entries(COMMANDS) as [CommandName, (typeof COMMANDS)['load']][]) {
    const parser = program.command(command).description(about).addHelpText('after', examplesText(examples));
    if (takesInput(command))
      parser.argument('[input...]', 'files, folders, globs, s3:// objects or prefixes, or - for standard input');
    if (command === 'boost') parser.argument('<wcu>', 'the write capacity of the table and of each global index');
    const specs: OptionSpec[] = Object.values(OPTIONS);
    for (const spec of specs) {
      if (spec.commands.includes(command) && !(command === 'boost' && spec === OPTIONS.wcu))
        parser.addOption(toOption(spec));
    }
    parser
      .optionsGroup('Output:')
      .option('--json', 'print the summary as one JSON object')
      .option('--quiet', 'print only errors');
    parser.helpOption('-h, --help', 'show this help').action(() => {
      const operands =
        command === 'boost' ? { wcu: parser.args[0] } : parser.args.length > 0 ? { input: parser.args } : {};
      invocation = { command, options: { ...parser.opts(), ...operands } };
    });
  }
  program.parse(words, { from: 'user' });
  return invocation!;
}
