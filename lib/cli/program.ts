// Builds the parser and the help from the commands' definitions.
import { Argument, Command, Option } from 'commander';
import * as z from 'zod';
import { flagName } from '../schema/options.js';
import { cliFlags, commands, dispatcher, groups } from './definitions.js';
import { type Invocation, version } from './invocation.js';

const introduction = `A second opinion from Codex, with a gate that fails closed.

Examples:
  codex-review                    review this branch, with uncommitted edits
  codex-review fix --apply        fix what blocks, if the patch passes a review
  codex-review dismiss ID --reason 'The caller holds the lock'
  codex-review status             may this ship? calls no model
  codex-review 'Is the retry loop safe to run twice?'`;

const exitCodes = `Exit codes: 0 PASS or done, 1 FAIL, 2 usage error, 3 not verified, 4 skipped,
124 deadline, 130 and 143 interrupted.`;

type Parsed = Omit<Invocation, 'context' | 'script'>;

/** Commander throws where it would exit, and prints nothing but help and the version. */
export function createProgram(onCommand: (parsed: Parsed) => void): Command {
  const program = new Command('codex-review')
    .description(introduction)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText('after', `\n${exitCodes}`);

  for (const [name, { summary, details, group, words = [], options, flags = [], hidden }] of Object.entries(commands)) {
    const command = program.command(name, { hidden, isDefault: name === dispatcher }).description(summary);
    if (details) command.addHelpText('after', `\n${details}`);
    if (group) command.helpGroup(groups[group]);
    for (const [word, choices] of words)
      command.addArgument(choices ? new Argument(word).choices(choices) : new Argument(word));
    const positional = ['focus', 'question', 'finding'];
    const keys = Object.keys(options?.shape ?? {}).filter((key) => !positional.includes(key));
    for (const key of keys) command.addOption(toOption(key, options?.shape[key]));
    const ownFlags = flags.map((flag) => cliFlags[flag]());
    for (const flag of ownFlags) command.addOption(flag);

    const pick = (names: string[]) =>
      Object.fromEntries(Object.entries(command.opts()).filter(([key]) => names.includes(key)));
    command.action(() =>
      onCommand({
        name,
        words: command.args,
        options: pick(keys),
        flags: pick(ownFlags.map((flag) => flag.attributeName())),
        help: () => program.helpInformation(),
      }),
    );
  }
  return program.commandsGroup(groups.setup).helpCommand('help [command]', "show a command's options");
}

function toOption(key: string, schema: z.ZodOptional): Option {
  const { description, value, short } = schema.meta() as { description: string; value?: string; short?: string };
  const option = new Option(
    `${short ? `-${short}, ` : ''}--${flagName(key)}${value ? ` <${value}>` : ''}`,
    description,
  );
  // Commander would take --no-shell for the negation of an option named shell.
  option.negate = false;
  if (schema.unwrap() instanceof z.ZodArray)
    return option.argParser((text, earlier: string[] = []) => [...earlier, text]);
  // Text that is no number is passed on as it is, for the error to name it.
  return schema.unwrap() instanceof z.ZodNumber
    ? option.argParser((text) => (/^-?\d*\.?\d+$/.test(text) ? Number(text) : text))
    : option;
}
