// The commands, with their arguments and flags.
import { Option } from 'commander';
import type * as z from 'zod';
import {
  challengeOptions,
  ciOptions,
  consultOptions,
  dismissOptions,
  doctorOptions,
  findingsOptions,
  fixOptions,
  logOptions,
  releaseOptions,
  reviewOptions,
  showOptions,
  statusOptions,
  syncOptions,
} from '../schema/options.js';

interface Definition {
  summary: string;
  /** Ends its own help. */
  details?: string;
  /** Its heading in the help. */
  group?: keyof typeof groups;
  /** "[name]" or "<name>", with the values that it may take. */
  words?: [string, string[]?][];
  options?: z.ZodObject;
  flags?: (keyof typeof cliFlags)[];
  hidden?: boolean;
}

const formats = ['text', 'short', 'json', 'markdown', 'sarif', 'github', 'gitlab', 'html'];
const installables = ['skill', 'commit-hook', 'git-hook', 'stop-hook'];

export const cliFlags = {
  background: () => new Option('--background', 'return at once; `wait` gives the verdict'),
  quiet: () => new Option('--quiet', 'show no progress'),
  json: () => new Option('--json', 'print one JSON value, whatever happens'),
  format: () => new Option('--format <FORMAT>', 'the form of the report').choices(formats),
  listFormat: () => new Option('--format <FORMAT>', 'the form of the list').choices(['text', 'short', 'json']),
  output: () => new Option('--output <FILE>', 'write the report to FILE'),
  project: () => new Option('--project', 'in this repository, not in your home folder'),
  name: () => new Option('--name <NAME>', "the other reviewer's name (default: from the file)"),
};
const reporting = ['quiet', 'json', 'format', 'output'] as const;

/** The command that runs when none is named. */
export const dispatcher = '(default)';

export const groups = {
  review: 'Review and fix (these call Codex):',
  read: 'Work with the results (these call no model):',
  team: 'Teams and releases:',
  setup: 'Set up:',
};

export const commands: Record<string, Definition> = {
  review: {
    summary: 'review the change, and say PASS or FAIL',
    details: `Examples:
  codex-review review --base develop
  codex-review review --only packages/api --max-cost 1
  codex-review review error handling in the importer`,
    group: 'review',
    words: [['[focus...]']],
    options: reviewOptions,
    flags: ['background', ...reporting],
  },
  fix: {
    summary: 'get a reviewed patch for the blocking findings, or those named',
    group: 'review',
    words: [['[FINDING...]']],
    options: fixOptions,
    flags: ['quiet', 'json'],
  },
  challenge: {
    summary: 'look for the ways in which the change fails in production',
    group: 'review',
    words: [['[focus...]']],
    options: challengeOptions,
    flags: [...reporting],
  },
  consult: {
    summary: 'ask Codex anything; - reads the question from stdin',
    group: 'review',
    words: [['[question...]']],
    options: consultOptions,
    flags: [...reporting],
  },
  status: {
    summary: 'say whether this exact content is reviewed and clear',
    group: 'read',
    options: statusOptions,
    flags: [...reporting],
  },
  findings: {
    summary: 'list the open findings with their lines',
    group: 'read',
    options: findingsOptions,
    flags: ['json', 'listFormat'],
  },
  dismiss: {
    summary: 'record that findings do not block',
    group: 'read',
    words: [['<FINDING...>']],
    options: dismissOptions,
    flags: ['json'],
  },
  show: {
    summary: "print a run's report again, or a finding with its history",
    group: 'read',
    words: [['[ID]']],
    options: showOptions,
    flags: [...reporting],
  },
  log: {
    summary: "list this branch's runs, with tokens and cost",
    group: 'read',
    options: logOptions,
    flags: ['json'],
  },
  wait: {
    summary: 'wait for a background review, and give its verdict',
    group: 'read',
    words: [['[ID]']],
    flags: [...reporting],
  },
  cancel: { summary: 'end a background review', group: 'read', words: [['[ID]']], flags: ['json'] },
  compare: {
    summary: "set another reviewer's findings beside the last review's",
    group: 'read',
    words: [['<FILE>']],
    flags: ['name', 'json'],
  },
  sync: {
    summary: 'share reviews and dismissals through a git remote',
    group: 'team',
    words: [['[remote]']],
    options: syncOptions,
    flags: ['json'],
  },
  ci: {
    summary: 'run as a CI job: fetch, sync, review and publish',
    group: 'team',
    words: [['[focus...]']],
    options: ciOptions,
    flags: [...reporting],
  },
  release: {
    summary: 'say whether all since the last release is reviewed and clear',
    group: 'team',
    words: [['[TAG]']],
    options: releaseOptions,
    flags: [...reporting],
  },
  keygen: { summary: 'print a pair of keys, with which CI signs its reviews', group: 'team', flags: ['json'] },
  doctor: {
    summary: 'check git, Codex, the sandbox, the login and the model',
    group: 'setup',
    options: doctorOptions,
    flags: ['json'],
  },
  install: {
    summary: `install one of: ${installables.join(', ')}`,
    details: `  skill        teaches coding agents to ask for a review
  commit-hook  reviews each commit in the background
  git-hook     stops a push that has not passed
  stop-hook    reviews each turn of Claude Code that edits something`,
    group: 'setup',
    words: [['<what>', installables]],
    flags: ['project'],
  },
  uninstall: { summary: 'undo `install`', group: 'setup', words: [['<what>', installables]], flags: ['project'] },
  mcp: { summary: 'serve the commands to an agent, over MCP on stdio', group: 'setup' },
  hook: {
    summary: 'what an installed hook runs',
    hidden: true,
    words: [['<event>', ['start', 'stop', 'pre-push', 'post-commit', 'post-rewrite']], ['[remote]'], ['[url]']],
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
