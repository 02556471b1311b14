import { Argument, Command, Option } from 'commander';
import * as z from 'zod';
import {
  challengeOptions,
  ciOptions,
  consultOptions,
  dismissOptions,
  doctorOptions,
  findingsOptions,
  flagName,
  logOptions,
  releaseOptions,
  reviewOptions,
  showOptions,
  statusOptions,
  syncOptions,
} from '../schema/options.js';
import { type Invocation, version } from './invocation.js';

interface Definition {
  summary: string;
  /** "[name]" or "<name>", with the values that it may take. */
  words?: [string, string[]?][];
  options?: z.ZodObject;
  flags?: (keyof Invocation['flags'])[];
  hidden?: boolean;
}

const formats = ['text', 'json', 'markdown', 'sarif', 'github', 'gitlab', 'html'];
const installables = ['skill', 'git-hook', 'stop-hook'];

const cliFlags: Record<keyof Invocation['flags'], () => Option> = {
  background: () => new Option('--background', 'return at once; `wait` gives the verdict'),
  quiet: () => new Option('--quiet', 'show no progress'),
  json: () => new Option('--json', 'print one JSON value, whatever happens'),
  format: () => new Option('--format <FORMAT>', 'the form of the report').choices(formats),
  output: () => new Option('--output <FILE>', 'write the report to FILE'),
  project: () => new Option('--project', 'in this repository, not in your home folder'),
  name: () => new Option('--name <NAME>', "the other reviewer's name (default: from the file)"),
};
const reporting = ['quiet', 'json', 'format', 'output'] as const;

/** The command that runs when none is named. */
export const dispatcher = '(default)';

export const commands: Record<string, Definition> = {
  review: {
    summary: 'review the change and apply the gate',
    words: [['[focus...]']],
    options: reviewOptions,
    flags: ['background', ...reporting],
  },
  challenge: {
    summary: 'look for the ways in which the change fails in production',
    words: [['[focus...]']],
    options: challengeOptions,
    flags: [...reporting],
  },
  consult: {
    summary: 'ask Codex anything; - reads the question from stdin',
    words: [['[question...]']],
    options: consultOptions,
    flags: [...reporting],
  },
  status: {
    summary: 'is this exact content reviewed and clear? never calls Codex',
    options: statusOptions,
    flags: [...reporting],
  },
  findings: {
    summary: 'list the open findings with their lines; never calls Codex',
    options: findingsOptions,
    flags: ['json'],
  },
  log: {
    summary: "list this branch's runs, with tokens and cost",
    options: logOptions,
    flags: ['json'],
  },
  show: {
    summary: "print a run's report again (default: this branch's newest), or a finding with its history",
    words: [['[ID]']],
    options: showOptions,
    flags: [...reporting],
  },
  dismiss: {
    summary: 'record that findings do not block',
    words: [['<FINDING...>']],
    options: dismissOptions,
    flags: ['json'],
  },
  compare: {
    summary: "set another reviewer's findings beside the last review's",
    words: [['<FILE>']],
    flags: ['name', 'json'],
  },
  wait: {
    summary: 'give the report and exit code of a background review',
    words: [['[ID]']],
    flags: [...reporting],
  },
  cancel: {
    summary: 'end a background review',
    words: [['[ID]']],
    flags: ['json'],
  },
  sync: {
    summary: 'share gated records and dismissals through a git remote',
    words: [['[remote]']],
    options: syncOptions,
    flags: ['json'],
  },
  ci: {
    summary: 'run as a CI job: fetch, sync, review and publish for the event that started it',
    words: [['[focus...]']],
    options: ciOptions,
    flags: [...reporting],
  },
  release: {
    summary: 'is everything since the last release reviewed and clear? never calls Codex',
    words: [['[TAG]']],
    options: releaseOptions,
    flags: [...reporting],
  },
  keygen: { summary: 'print a new pair of keys, with which CI signs its records', flags: ['json'] },
  doctor: {
    summary: 'check git, the repository, Codex, the sandbox, the login and the model, and list what is installed',
    options: doctorOptions,
    flags: ['json'],
  },
  mcp: { summary: 'serve review, challenge, consult, status and findings over MCP on stdio' },
  hook: {
    summary: "run as a Claude Code hook at a turn's start or stop, or as git's pre-push hook",
    words: [['<event>', ['start', 'stop', 'pre-push']], ['[remote]'], ['[url]']],
  },
  install: {
    summary: 'install the skill or a hook',
    words: [['<what>', installables]],
    flags: ['project'],
  },
  uninstall: {
    summary: 'undo `install`',
    words: [['<what>', installables]],
    flags: ['project'],
  },
  '(worker)': { summary: '', hidden: true, words: [['<ID>']] },
  [dispatcher]: {
    summary: '',
    hidden: true,
    words: [['[question...]']],
    options: reviewOptions.extend(consultOptions.shape),
    flags: ['background', ...reporting],
  },
};

type Parsed = Omit<Invocation, 'context' | 'script'>;

/** Commander throws where it would exit, and prints nothing but help and the version. */
export function createProgram(onCommand: (parsed: Parsed) => void): Command {
  const program = new Command('codex-review')
    .description(
      'A second opinion from Codex, with a gate that fails closed.\nWith no command, reviews the change. With free text, consults.',
    )
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText(
      'after',
      '\nExit codes: 0 PASS or done, 1 FAIL, 2 wrong call, 3 not verified, 4 skipped, 124 deadline, 130 and 143 interrupted.',
    );

  for (const [name, { summary, words = [], options, flags = [], hidden }] of Object.entries(commands)) {
    const command = program.command(name, { hidden, isDefault: name === dispatcher }).description(summary);
    for (const [word, choices] of words)
      command.addArgument(choices ? new Argument(word).choices(choices) : new Argument(word));
    const positional = ['focus', 'question', 'finding'];
    const keys = Object.keys(options?.shape ?? {}).filter((key) => !positional.includes(key));
    for (const key of keys) command.addOption(toOption(key, options?.shape[key]));
    for (const flag of flags) command.addOption(cliFlags[flag]());

    const pick = (names: string[]) =>
      Object.fromEntries(Object.entries(command.opts()).filter(([key]) => names.includes(key)));
    command.action(() =>
      onCommand({
        name,
        words: command.args,
        options: pick(keys),
        flags: pick(flags),
        help: () => program.helpInformation(),
      }),
    );
  }
  return program.helpCommand(true);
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
