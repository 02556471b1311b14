import type { CheckedCodex } from '../codex/access.js';
import { price } from '../config/prices.js';
import type { Range } from '../coverage/range.js';
import type { Assessment } from '../gate/assess.js';
import { recordsBehind, type Settlement, settle } from '../gate/settle.js';
import { listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { cleanAnswer } from '../reviewer/clean.js';
import { withReviewer } from '../reviewer/reviewer.js';
import type { Setting } from '../reviewer/setup.js';
import { withCleanupDeadline } from '../run/checkout.js';
import type { Session } from '../run/target.js';
import type { Answer } from '../schema/answer.js';
import type { Entry } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { defaultTimeout } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Finding, placeOf, type Result } from '../schema/result.js';
import { noTokens, totalUsage } from '../schema/usage.js';
import { groupBy } from '../util/collections.js';
import { digest } from '../util/digest.js';
import { nameSome } from '../util/words.js';
import { ask, type Outcome } from './ask.js';
import { type History, withTexts } from './history.js';
import type { Prepared } from './prepare.js';
import type { Request } from './request.js';

export { prepare } from './prepare.js';
export { preview } from './preview.js';

export type Asked = Omit<Outcome, 'engine'> & Pick<Result, 'engine' | 'access'> & { version: string | null };

const nothingAsked: Asked = {
  engine: null,
  access: null,
  version: null,
  reviewers: [],
  attempts: [],
  replaced: [],
  calls: [],
  model: null,
  notes: [],
  forgetParts: () => {},
};

/** Where no host is waiting, each wave of parts gets the default deadline. */
export function allowForWaves({ job, config }: Session, { options }: Request, { plan }: Prepared): void {
  const waves = Math.ceil((plan?.parts.length ?? 1) / (options.jobs ?? config.jobs));
  if ((options.timeout ?? config.timeout) === undefined) job.setDeadline(waves * defaultTimeout);
}

export async function askReviewer(
  session: Session,
  request: Request,
  { plan, planFor, material, shown, files }: Prepared,
  { setting, checking }: { setting: Setting; checking: Promise<CheckedCodex> },
): Promise<Asked> {
  const { job, repository, project, change, config } = session;
  if (plan === null) return nothingAsked;
  const { model, effort, profile } = setting;
  return withReviewer<Asked>(setting, material, checking, async (reviewer, abandoned = nothingAsked) => {
    const isKnown = (path: string): boolean => files.has(path) || change.entries.some((entry) => entry.path === path);
    const origin = { roots: [reviewer.folder, repository.root], env: job.env, secrets: shown.secrets, isKnown };
    const outcome = await ask({
      job,
      project,
      reviewer,
      plan: planFor(reviewer.access),
      key: digest([change.key, request.focus, model, effort, profile]),
      reusesParts: !request.options.full,
      jobs: request.options.jobs ?? config.jobs,
      clean: (answer) => cleanAnswer(answer, origin),
    });
    return {
      ...outcome,
      version: reviewer.version,
      access: reviewer.access,
      notes: [...reviewer.notes(), ...outcome.notes],
      // What a reviewer reported before it lost its shell was paid for, and still counts.
      calls: [...abandoned.calls, ...outcome.calls],
      replaced: [...abandoned.attempts.map(({ answer }) => answer), ...abandoned.replaced, ...outcome.replaced],
    };
  });
}

/** Reads what the answers refer to, and turns them into this round's record. It must end even after the deadline. */
export async function settleRound(
  session: Session,
  history: History,
  prepared: Prepared,
  { attempts, replaced }: Asked,
): Promise<{
  settlement: Settlement;
  record: RecordedReview;
  range: Range;
  moved: { tree: string | null; paths: string[] };
}> {
  const { job, change } = session;
  const { told } = prepared;
  const late = { ...session, repository: withCleanupDeadline(session.repository) };
  const answers = [...attempts.map(({ answer }) => answer), ...replaced];
  const calledFixed = new Set(
    answers.flatMap(({ judgements }) => judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id)),
  );
  const candidates = told.filter(({ finding }) => calledFixed.has(finding.id));
  // Some of those calls may not be accepted, and then others build on different records.
  const trees = new Set(
    [
      ...[candidates, ...candidates.map((item) => [item])].flatMap(recordsBehind),
      ...candidates.flatMap(({ faulted }) => faulted),
    ].map(({ tree }) => tree),
  );
  const [moved, editsSince] = await Promise.all([findMoved(late), listEditsSince(late, trees)]);

  const reported = answers.flatMap(({ reports }) => reports.map(({ path }) => path ?? ''));
  const changed = new Set(change.entries.map(({ path }) => path));
  const edits = [
    ...[...editsSince.values()].flatMap((entries) =>
      entries.length > 2000 ? entries.filter(({ path }) => changed.has(path)) : entries,
    ),
    ...prepared.entries,
  ];
  const paths = reported.length + told.length > 0 ? [...reported, ...changed] : [];
  const range = await withTexts(
    late,
    { ...history.range, files: prepared.files },
    paths,
    paths.length > 0 ? edits.flatMap(({ from, to }) => [from, to]) : [],
  );

  const takenIds = new Set(history.records.flatMap(({ reports }) => reports.map(({ id }) => id)));
  const settlement = settle({
    range,
    patchKey: prepared.patchKey,
    shown: prepared.entries,
    told,
    attempts,
    replaced,
    takenIds,
    editsSince,
  });
  const record = {
    ...settlement.evidence,
    id: job.id,
    dismissal: null,
    changeKey: change.key,
    patchKey: prepared.patchKey,
    tree: change.tree,
    branch: change.tip.branch,
    base: change.base.commit,
    head: change.tip.commit,
    committed: change.tree === change.tipTree,
    excluded: [],
  };
  return { settlement, record, range, moved };
}

/** What the result says beside its verdict and its findings. */
export function describeRound(
  session: Session,
  request: Request,
  history: History,
  { facts, plan, outOfSight }: Prepared,
  outcome: Asked,
  { unproven }: Settlement,
  { unfixed }: Assessment,
): Partial<Result> {
  const names = (findings: Finding[]): string =>
    nameSome(findings.filter(({ state }) => state === 'open').map((finding) => `${finding.id} (${placeOf(finding)})`));
  const inherited = names(unfixed.filter(({ isInherited }) => isInherited).map(({ finding }) => finding));
  const remarks = [
    inherited && `Still open in the base, and not counted against this change: ${inherited}.`,
    names(unproven) &&
      `Codex calls ${names(unproven)} fixed, but the content that was faulted has not changed. Change it, or dismiss the finding.`,
    names(outOfSight) &&
      `Codex was not asked about ${names(outOfSight)}, because it cannot see an omitted file. Review without excluding the file, or dismiss the finding.`,
  ];
  const usages = outcome.calls.map(({ tokens, model }) => tokens && price(tokens, model, session.config.prices));
  return {
    ...facts,
    engine: outcome.engine,
    access: outcome.access,
    reviewers: outcome.reviewers,
    model: outcome.model,
    fail_on: request.threshold,
    output: joinWords(outcome),
    usage: plan ? totalUsage(usages) : { ...noTokens, cost_usd: 0 },
    notes: [...session.notes, ...request.notes, ...history.notes, ...outcome.notes, ...remarks.filter(Boolean)],
  };
}

async function listEditsSince(
  { repository, change }: Session,
  trees: Set<string | null>,
): Promise<Map<string | null, Entry[]>> {
  const editsSince = new Map<string | null, Entry[]>();
  for (const tree of trees) {
    try {
      if (tree !== null && /^[0-9a-f]+$/.test(tree))
        editsSince.set(tree, await listEntries(repository, tree, change.tree));
    } catch (error) {
      // It was pruned, or made on another machine.
      if (!(error instanceof Problem && error.reason === 'git_failed')) throw error;
    }
  }
  return editsSince;
}

async function findMoved({ repository, change, folders }: Session): Promise<{ tree: string | null; paths: string[] }> {
  if (change.source === 'commit') return { tree: change.tree, paths: [] };
  try {
    const { tree } = await freeze(repository, change.source, folders);
    return { tree, paths: (await listEntries(repository, change.tree, tree)).map(({ path }) => path) };
  } catch {
    // It could be frozen before the run, so it is not as it was. The findings must not be lost over that.
    return { tree: null, paths: ['The checkout'] };
  }
}

function joinWords({ attempts, reviewers }: Asked): string {
  const wordsOf = ({ explanation, judgements, recommendation }: Answer): string =>
    [explanation, ...judgements.filter(({ note }) => note).map(({ id, note }) => `On ${id}: ${note}`), recommendation]
      .filter(Boolean)
      .join('\n\n');
  return [...groupBy(attempts, ({ reviewer }) => reviewer)]
    .flatMap(([reviewer, own]) =>
      own.flatMap(({ answer }, index) => {
        const label = [reviewers.length > 1 && `Reviewer ${reviewer}`, own.length > 1 && `Part ${index + 1}`]
          .filter(Boolean)
          .join(', ');
        return wordsOf(answer) ? `${label && `${label}: `}${wordsOf(answer)}` : [];
      }),
    )
    .join('\n\n');
}
