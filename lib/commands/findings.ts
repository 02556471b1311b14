import { addExcerpts } from '../change/excerpts.js';
import { openCheckout } from '../run/checkout.js';
import { type Context, splitInput } from '../run/context.js';
import { buildResult, runCommand } from '../run/result.js';
import { openTarget } from '../run/target.js';
import { type Finding, isBlocking } from '../schema/finding.js';
import {
  type Caller,
  type FindingsOptions,
  findingsOptions,
  parseOptions,
  type StatusOptions,
} from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result, Verdict } from '../schema/result.js';
import { uniqueBy } from '../util/collections.js';
import { count } from '../util/words.js';
import { assessTarget } from './status.js';

/** Lists what is open for this content, or for every local branch. It calls no model, and is no verdict. */
export function findings(input: FindingsOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('findings', caller, async (context) => {
    const { all, ...options } = parseOptions(findingsOptions, given);
    return all ? listAllBranches(context, options) : listFindings(context, options, isOpen);
  });
}

/** The content's findings that `accepts` takes, each with its lines. @internal */
export async function listFindings(
  caller: Caller,
  options: StatusOptions,
  accepts: (finding: Finding) => boolean,
): Promise<Result> {
  const result = await runCommand('findings', caller, async (context) => {
    const target = await openTarget(context, options);
    const { assessment, advisory, threshold } = await assessTarget(context, target, options);
    const gated = assessment.findings.map((finding) => ({ ...finding, blocking: isBlocking(finding, threshold) }));
    const advice = advisory.map((finding) => ({ ...finding, blocking: false }));
    const listed = await addExcerpts(target.repository, target.change.tree, [...gated, ...advice].filter(accepts));
    const { unread } = assessment;
    const notes = unread.length > 0 ? [`${count(unread.length, 'changed file')} not reviewed yet.`] : [];
    return withList(buildResult(context, describeList(listed), { change: null, fail_on: threshold, notes }), listed);
  });
  return result.reason === 'no_changes' ? { ...result, ...describeList([]), change: null, notes: [] } : result;
}

/** @internal */
export function describeList(listed: Finding[]): Verdict {
  const amount = listed.filter(({ fix_edited }) => !fix_edited).length;
  const message =
    amount === 0 ? 'No finding is open.' : `${count(amount, 'finding')} ${amount === 1 ? 'is' : 'are'} open.`;
  return {
    verdict: 'done',
    reason: null,
    message,
    recommendation: 'Run `codex-review status` because this list is not a verdict.',
    next: 'codex-review status',
  };
}

async function listAllBranches(context: Context, options: StatusOptions): Promise<Result> {
  if (options.head || options.commit || options.staged || options.uncommitted)
    throw new Problem('usage', '--all goes only with --base.');
  const { repository } = await openCheckout(context);
  const branches: { branch: string; findings: Finding[] }[] = [];
  for (const ref of repository.refs.keys()) {
    if (!ref.startsWith('refs/heads/')) continue;
    const branch = ref.slice('refs/heads/'.length);
    // The branch that is checked out has its uncommitted edits too.
    const scope = branch === repository.branch ? options : { ...options, head: ref };
    const result = await listFindings(context, scope, isOpen);
    context.signal.throwIfAborted();
    context.facts.fail_on ??= result.fail_on;
    if (result.verdict !== 'done') context.notes.add(`${branch} is not listed. ${result.message}`);
    if (result.findings.length > 0) branches.push({ branch, findings: result.findings });
  }

  // A finding that several branches have is listed once, as blocking if it blocks any of them.
  const everywhere = branches.flatMap((each) => each.findings);
  const blockingIds = new Set(everywhere.filter(({ blocking }) => blocking).map(({ id }) => id));
  const open = uniqueBy(everywhere, ({ id }) => id).map((finding) => ({
    ...finding,
    blocking: blockingIds.has(finding.id),
  }));
  return withList(buildResult(context, describeList(open), { branches }), open);
}

// `buildResult` would mark findings as blocking by the threshold alone, but a challenge's advice never blocks.
function withList(result: Result, listed: Finding[]): Result {
  return { ...result, findings: listed };
}

function isOpen({ state }: Finding): boolean {
  return state === 'open';
}
