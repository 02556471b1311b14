import type { CheckedCodex } from '../codex/access.js';
import { defaultEffort } from '../codex/settings.js';
import { cleanAnswer } from '../reviewer/clean.js';
import { type Reviewer, withReviewer } from '../reviewer/reviewer.js';
import type { ReviewerOptions } from '../reviewer/setup.js';
import { toProblem } from '../schema/reasons.js';
import type { Access } from '../schema/result.js';
import { askInline } from './ask-inline.js';
import { askNative } from './ask-native.js';
import { type Calls, openCalls } from './calls.js';
import { openFinishedParts } from './finished-parts.js';
import type { Prepared } from './prepare.js';
import { combineReplies, emptyReply, type Reply } from './reply.js';
import { type Review, usualEffort } from './request.js';
import type { EarlySaves } from './save-early.js';

/** What came back from Codex for the whole change. */
export interface Replies extends Reply {
  /** Null if there was nothing to ask. */
  access: Access | null;
  codexVersion: string | null;
  paid: Calls['paid'];
  /** Removes the stored answers of finished parts. Call it once the log has the run. */
  forgetParts: () => void;
}

const nothingAsked: Replies = { ...emptyReply, access: null, codexVersion: null, paid: [], forgetParts: () => {} };

export function reviewerOptionsOf({ context, target, request }: Review): ReviewerOptions {
  const { model, profile } = request;
  // This also refuses a profile that does not exist, so it runs even if the request names an effort.
  const fallbackEffort = defaultEffort({ env: context.env, profile }, usualEffort);
  return {
    context,
    checkout: target,
    scratch: target.folders.scratch,
    read: target.config.read,
    model,
    profile,
    effort: request.effort ?? fallbackEffort,
  };
}

/** Puts the prepared change to each of its reviewers, all at once. */
export async function askReviewer(
  review: Review,
  prepared: Prepared,
  setup: { reviewerOptions: ReviewerOptions; checking: Promise<CheckedCodex>; earlySaves: EarlySaves },
): Promise<Replies> {
  const { reviewerOptions: options, checking, earlySaves } = setup;
  if (prepared.plan === null) return nothingAsked;
  return withReviewer<Replies>(options, prepared.content, checking, async (reviewer, abandoned = nothingAsked) => {
    const replies = await sendPlan(review, prepared, reviewer, options.effort, earlySaves);
    // If the shell broke and we started again with the file tools, the first try's cost and findings still count.
    const abandonedAnswers = [...abandoned.attempts.map(({ answer }) => answer), ...abandoned.replaced];
    return {
      ...replies,
      paid: [...abandoned.paid, ...replies.paid],
      replaced: [...abandonedAnswers, ...replies.replaced],
    };
  });
}

async function sendPlan(
  review: Review,
  prepared: Prepared,
  reviewer: Reviewer,
  effort: string,
  earlySaves: EarlySaves,
): Promise<Replies> {
  const { context, target } = review;
  const plan = prepared.planFor(reviewer.access);
  const changed = new Set(target.change.entries.map(({ path }) => path));
  const origin = {
    roots: [reviewer.folder, target.root],
    env: context.env,
    secrets: prepared.shown.secrets,
    realLineNumbers: prepared.shown.realLineNumbers,
    isKnown: (path: string) => prepared.files.has(path) || changed.has(path),
  };
  const calls = openCalls(review, plan, reviewer, {
    clean: (answer) => cleanAnswer(answer, origin),
    saveEarly: earlySaves.save,
  });
  const finished = openFinishedParts(review, plan, effort);

  context.onProgress({ kind: 'step', text: `reviewing ${plan.subject}` });
  const asking = plan.reviewers.map((name) =>
    name === 'native' ? askNative(plan, calls, finished) : askInline(plan, name, calls, finished),
  );
  const reply = combineReplies(await Promise.all(asking));

  // If something stopped the whole run, report that, and not how it showed in each part.
  const attempts = reply.attempts.map((attempt) =>
    attempt.failure && calls.signal.aborted ? { ...attempt, failure: toProblem(calls.signal.reason) } : attempt,
  );
  return {
    ...reply,
    attempts,
    notes: [...reviewer.notes(), ...reply.notes, ...describeParts(reply)],
    access: reviewer.access,
    codexVersion: reviewer.version,
    paid: calls.paid,
    forgetParts: finished.forget,
  };
}

function describeParts({ attempts, reused }: Reply): string[] {
  const notes: string[] = [];
  const finished = attempts.filter(({ failure }) => !failure).length;
  if (reused > 0) notes.push(`${reused} of ${attempts.length} parts were answered in an earlier run.`);
  if (finished > 0 && finished < attempts.length)
    notes.push(`${finished} of ${attempts.length} parts finished. The next run sends only the rest.`);
  return notes;
}
