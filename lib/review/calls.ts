import { setMaxListeners } from 'node:events';
import type { Task } from '../codex/command.js';
import type { Run } from '../codex/run.js';
import { createThrottle } from '../codex/throttle.js';
import type { Part, Plan } from '../prompt/plan.js';
import type { Reviewer } from '../reviewer/reviewer.js';
import type { Context } from '../run/context.js';
import type { Answer } from '../schema/answer.js';
import type { ReviewerName } from '../schema/finding.js';
import { Problem, type Reason } from '../schema/reasons.js';
import type { Review } from './request.js';

/** One finished call to Codex. */
export interface Call extends Run {
  /** It started early enough, and still ran into the deadline. Its part should be sent in halves next time. */
  wasTooSlow: boolean;
}

/** Sends a plan's calls to Codex, a limited number at a time. */
export interface Calls {
  send: (task: Task, reviewer: ReviewerName) => Promise<Call>;
  /** Saves an answer's findings. Skip it if the run's own record is written next. */
  saveEarly: (answer: Answer, part: Part) => Promise<void>;
  /** Reports progress. */
  markPartDone: () => void;
  /** Aborts with the command, or when one call fails in a way that all of them would. */
  signal: AbortSignal;
  /** Every request that was paid for, retries included. */
  paid: Pick<Run, 'tokens' | 'model'>[];
}

const fatalReasons: Reason[] = [
  'auth',
  'quota',
  'rate_limited',
  'model_unavailable',
  'codex_setup',
  'sandbox_unavailable',
];

/** `clean` makes an answer safe to store. */
export function openCalls(
  { context, target, request }: Review,
  plan: Plan,
  reviewer: Reviewer,
  { clean, saveEarly }: { clean: (answer: Answer) => Promise<Answer>; saveEarly: Calls['saveEarly'] },
): Calls {
  const fatal = new AbortController();
  const signal = AbortSignal.any([context.signal, fatal.signal]);
  setMaxListeners(0, signal);
  const stopAllIfFatal = ({ failure }: Run): void => {
    if (failure && fatalReasons.includes(failure.reason)) fatal.abort(failure);
  };
  const jobs = request.options.jobs ?? target.config.jobs;
  const throttle = createThrottle(jobs * plan.reviewers.length, signal, context.deadline);
  const paid: Calls['paid'] = [];

  const send = async (task: Task, name: ReviewerName): Promise<Call> => {
    let startedAt = 0;
    const start = (): Promise<Run> => {
      startedAt = Date.now();
      return reviewer.run(task, signal);
    };
    const runs = await throttle(start, stopAllIfFatal);
    for (const { tokens, model } of runs) paid.push({ tokens, model });

    const run = runs.at(-1) as Run;
    const reports = run.answer.reports.map((report) => ({ ...report, seen_by: [name] }));
    const answer = await clean({ ...run.answer, reports });
    return { ...run, answer, failure: failureOf(run), wasTooSlow: wasTooSlow(run, startedAt, context) };
  };

  const total = plan.parts.length * plan.reviewers.length;
  let done = 0;
  const markPartDone = (): void => {
    done++;
    if (total > 1) context.onProgress({ kind: 'step', text: `reviewing ${plan.subject}: ${done}/${total} parts done` });
  };
  return { send, saveEarly, markPartDone, signal, paid };
}

function failureOf({ failure, compacted }: Run): Problem | null {
  if (failure || !compacted) return failure;
  const message = 'Codex compacted the conversation, so the reviewer no longer had the whole change.';
  return new Problem('context_overflow', message);
}

// A call that only got its turn near the deadline says nothing about the size of its part.
function wasTooSlow({ failure, threadId }: Run, startedAt: number, context: Context): boolean {
  const startedEarly = startedAt - context.startedAt < 0.75 * (context.deadline() - context.startedAt);
  return failure?.reason === 'timeout' && threadId !== null && startedEarly;
}
