interface ReasonText {
  verdict: 'skipped' | 'error' | 'unverified';
  cause: string;
  next: string;
  /** Ends the recommendation, where the cause would only be repeated. */
  because?: string;
  /** Whether the same call, unchanged, can end differently. */
  retry: boolean;
}

const skipped = (cause: string, next: string): ReasonText => ({ verdict: 'skipped', cause, next, retry: false });
const usageError = (cause: string, next: string): ReasonText => ({ verdict: 'error', cause, next, retry: false });
const lasting = (cause: string, next: string): ReasonText => ({ verdict: 'unverified', cause, next, retry: false });
const retryable = (cause: string, next: string): ReasonText => ({ verdict: 'unverified', cause, next, retry: true });

/** Every way in which a run ends without a PASS or a FAIL. The docs' table is generated from this. */
export const reasons = {
  no_changes: skipped(
    'nothing changed',
    'Choose a change with --base REF, --head REF, --commit SHA, --uncommitted or --staged.',
  ),
  under_codex: skipped(
    'Codex would review its own work',
    'To run anyway, give codex-review --force, or set GSTACK_FORCE_CODEX_REVIEW=1 for a hook.',
  ),
  dry_run: skipped('this was a dry run', 'Run without --dry-run to call Codex.'),
  background: skipped('the review only started', 'Run `codex-review wait` for its verdict.'),
  waiting: skipped('the request waits for a go-ahead', 'Someone with write access can comment `/codex-review review`.'),
  nothing_to_do: skipped('there is nothing to review or to fix', 'Do nothing.'),
  usage: usageError('the call is wrong', 'See `codex-review --help`.'),
  not_a_repository: usageError('this is not a git checkout', 'Run the command inside one.'),
  bad_ref: usageError('a ref is unknown', 'Fetch it, or name another.'),
  shallow_clone: usageError(
    'the clone is too shallow',
    'Run `git fetch --unshallow`. In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab).',
  ),
  bad_config: usageError('a settings file is invalid', 'Correct the file.'),
  codex_missing: lasting(
    'Codex is missing or does not start',
    'Run `npm install --global @openai/codex`, or set CODEX_REVIEW_CODEX to the binary.',
  ),
  codex_too_old: lasting('Codex is too old', 'Run `npm install --global @openai/codex@latest`.'),
  auth: lasting('Codex is not logged in', "Run `codex login`, or check the provider's API key."),
  quota: lasting('the usage limit is reached', 'Wait until it resets, or use another account.'),
  model_unavailable: lasting('the model is unavailable', 'Choose another with --model, or update Codex.'),
  refused: lasting('the provider refused the request', 'Reword the focus, or have a person review the change.'),
  sandbox_unavailable: lasting(
    'the reviewer got neither a shell nor its file tools',
    'Run `codex-review doctor`. Until that is fixed, --diff-only reviews the diff alone.',
  ),
  codex_setup: lasting(
    "the provider or Codex's set-up rejects the request",
    "Correct what the message names, in Codex's config or in the flags. `codex-review doctor` tries the set-up.",
  ),
  context_overflow: lasting(
    "the review does not fit the model's context",
    "Choose a model with a larger context, or check `model_context_window` and `model_auto_compact_token_limit` in Codex's config.",
  ),
  rate_limited: retryable(
    'the provider is too busy',
    'Wait a few minutes, then run again, which keeps finished parts.',
  ),
  network: retryable('the connection to the model failed', 'Check the network, then run the command again.'),
  timeout: retryable('the deadline passed', 'Run again, which keeps finished parts, or raise --timeout.'),
  interrupted: { ...retryable('the run was interrupted', 'Run the command again.'), because: 'there is no verdict' },
  codex_failed: retryable('Codex failed', 'Run `codex-review doctor`.'),
  empty_output: retryable('Codex gave no answer', 'Run the command again.'),
  no_verdict: retryable('Codex gave no usable verdict', 'Read its answer, then run the command again.'),
  no_patch: retryable(
    'Codex gave no patch that fixes the findings',
    'Read its answer, then fix or dismiss them yourself.',
  ),
  bad_edit: retryable('an edit from Codex was refused', 'Run the command again, or fix the findings yourself.'),
  not_covered: lasting('no completed review covers this content', 'Run `codex-review review`.'),
  in_doubt: retryable('no reviewer has judged a finding on this content', 'Run `codex-review review`.'),
  newer_record: lasting('a later release wrote a record of this content', 'Upgrade codex-review.'),
  content_changed: retryable('the content changed during the review', 'Review again once the edits have stopped.'),
  too_large: lasting(
    'the change is too large',
    'Review it in smaller ranges, list generated files under `exclude`, or raise `max_diff_bytes`.',
  ),
  over_budget: lasting(
    'the estimated cost is above the limit',
    'Raise `max_cost` in the config or give --max-cost, or else review less at once.',
  ),
  state_unwritable: lasting(
    'the state folder cannot be used',
    'Free some space or correct its permissions, or set CODEX_REVIEW_HOME to another folder.',
  ),
  file_unreadable: lasting('a file cannot be used', 'Check that path and its permissions.'),
  git_failed: lasting('git failed', 'Correct what git reports.'),
  forge_failed: retryable('GitHub or GitLab failed', "Check the token's permissions, then run the job again."),
  run_died: retryable('the background run died', 'Start the review again.'),
  internal: retryable('codex-review crashed', 'Run it again with CODEX_REVIEW_DEBUG=1, and report the stack as a bug.'),
};

export type Reason = keyof typeof reasons;

/** Nothing went wrong: the content has yet to be reviewed. */
export function awaitsReview(reason: Reason | null): boolean {
  return reason === 'not_covered' || reason === 'in_doubt';
}

/** The sentence that ends a message whose next step is a command. */
function adviseRunning(command: string): string {
  return `Run \`${command}\`.`;
}

/** An expected failure. Its message says what happened; its reason supplies the next step. */
export class Problem extends Error {
  /** Set where the next step is to run one command. */
  command: string | null = null;

  /** A problem that the user solves by running this command. */
  static solvedBy(command: string, reason: Reason, detail: string, next = adviseRunning(command)): Problem {
    return Object.assign(new Problem(reason, detail, next), { command });
  }

  constructor(
    readonly reason: Reason,
    detail: string = `${reasons[reason].cause.replace(/^./, (letter) => letter.toUpperCase())}.`,
    readonly next: string = reasons[reason].next,
    options?: ErrorOptions,
  ) {
    super(detail, options);
  }

  /** The cause, the next step, and whether trying again helps. */
  explain(): string {
    const { verdict, retry } = reasons[this.reason];
    const again = retry ? 'Trying again may help.' : 'Repeating the same call will not help.';
    return [
      this.message.replace(/(?<![.?!])$/, '.'),
      this.next,
      verdict === 'unverified' && !awaitsReview(this.reason) && again,
    ]
      .filter(Boolean)
      .join(' ');
  }
}

/** `isInStateFolder` tells our own files from the user's. */
export function toProblem(error: unknown, isInStateFolder: (path: string) => boolean = () => true): Problem {
  if (error instanceof Problem) return error;
  const { code = '', message = String(error), ...paths } = Object(error) as NodeJS.ErrnoException & { dest?: string };
  // If a copy runs out of space, that is at its destination, although Node names its source first.
  const path = /^E(NOSPC|DQUOT|ROFS|FBIG)$/.test(code) ? (paths.dest ?? paths.path) : paths.path;
  const problem = (reason: Reason, detail: string): Problem => new Problem(reason, detail, undefined, { cause: error });
  if (!/^E(NOSPC|DQUOT|ROFS|ACCES|PERM|NOTDIR|ISDIR|EXIST|FBIG|LOCKED|LOOP)$/.test(code))
    return problem('internal', `codex-review crashed: ${message}`);
  // An error with no path comes from a file that is open, and only the state folder's are kept open.
  if (path !== undefined && !isInStateFolder(path))
    return problem('file_unreadable', `${path} cannot be used: ${message}`);
  const isFull = /^E(NOSPC|DQUOT)$/.test(code);
  return problem(
    'state_unwritable',
    isFull ? `The disk of the state folder is full (${code}).` : `The state folder cannot be used: ${message}`,
  );
}
