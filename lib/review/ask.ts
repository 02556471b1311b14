import { setMaxListeners } from 'node:events';
import type { Task } from '../codex/command.js';
import type { Run } from '../codex/run.js';
import { createThrottle } from '../codex/throttle.js';
import { type Reason, toProblem } from '../schema/reasons.js';
import type { ReviewerName } from '../schema/result.js';
import { openJsonStore } from '../state/json-store.js';
import { askNative, askParts, type Inquiry, join, partSchema, type Reply } from './ask-parts.js';

/** What came back from Codex for a whole change. */
export interface Outcome extends Pick<Reply, 'attempts' | 'replaced' | 'model' | 'notes'> {
  engine: 'native' | 'inline';
  reviewers: ReviewerName[];
  /** Every call that was made. */
  calls: Pick<Run, 'tokens' | 'model'>[];
  /** Drops the finished parts, once the log has the run. */
  forgetParts: () => void;
}

// These would end every other call in the same way.
const fatal: Reason[] = ['auth', 'quota', 'rate_limited', 'model_unavailable', 'codex_setup', 'sandbox_unavailable'];

/** Puts the plan to each of its reviewers at once. */
export async function ask(inquiry: Inquiry): Promise<Outcome> {
  const { job, plan } = inquiry;
  const calls: Outcome['calls'] = [];
  const halt = new AbortController();
  const signal = AbortSignal.any([job.signal, halt.signal]);
  setMaxListeners(0, signal);
  const throttle = createThrottle(inquiry.jobs * plan.reviewers.length, signal, job.deadline);
  const call = async (task: Task, name: ReviewerName): Promise<Run> => {
    const haltIfFatal = ({ failure }: Run): void =>
      void (failure && fatal.includes(failure.reason) && halt.abort(failure));
    const runs = await throttle(() => inquiry.reviewer.run(task, signal), haltIfFatal);
    calls.push(...runs.map(({ tokens, model }) => ({ tokens, model })));
    const run = runs.at(-1) as Run;
    const reports = run.answer.reports.map((report) => ({ ...report, seen_by: [name] }));
    return { ...run, answer: await inquiry.clean({ ...run.answer, reports }) };
  };
  const total = plan.parts.length * plan.reviewers.length;
  let done = 0;
  const onDone = (): void =>
    void (total > 1 && job.tell({ kind: 'step', text: `reviewing ${plan.subject}: ${++done}/${total} parts done` }));
  const asking = { ...inquiry, call, onDone, store: openJsonStore(inquiry.project, 'parts', partSchema) };

  job.tell({ kind: 'step', text: `reviewing ${plan.subject}` });
  const reply = join(
    await Promise.all(plan.reviewers.map((name) => (name === 'native' ? askNative(asking) : askParts(asking, name)))),
  );
  const { attempts, reused } = reply;
  const finished = attempts.filter(({ failure }) => !failure).length;
  const reviewers = [...new Set(attempts.map(({ reviewer }) => reviewer))];
  const notes = [
    ...reply.notes,
    reused > 0 && `${reused} of ${attempts.length} parts were answered in an earlier run.`,
    finished > 0 &&
      finished < attempts.length &&
      `${finished} of ${attempts.length} parts finished. The next run sends only the rest.`,
  ];
  return {
    engine: reviewers.includes('native') ? 'native' : 'inline',
    reviewers,
    // What stopped the whole run outranks what one part met.
    attempts: attempts.map((attempt) =>
      attempt.failure && signal.aborted ? { ...attempt, failure: toProblem(signal.reason) } : attempt,
    ),
    replaced: reply.replaced,
    calls,
    model: reply.model,
    notes: notes.filter((note) => typeof note === 'string'),
    forgetParts: () => reply.stored.forEach(asking.store.remove),
  };
}
