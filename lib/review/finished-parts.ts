import * as z from 'zod';
import type { Part, Plan } from '../prompt/plan.js';
import { instructionsFor } from '../prompt/prompts.js';
import { type Answer, answerSchema } from '../schema/answer.js';
import type { ReviewerName } from '../schema/finding.js';
import { openJsonStore } from '../state/json-store.js';
import { digest } from '../util/digest.js';
import type { Review } from './request.js';

// `answer` is null for a part that was too large.
const storedSchema = z.object({ answer: answerSchema.nullable(), model: z.string().nullable() });

interface Finished {
  answer: Answer;
  model: string | null;
}

/** Keeps each part's answer until the whole run is in the log, so that a second run pays only for the missing parts. */
export interface FinishedParts {
  find: (part: Part, reviewer: ReviewerName) => Finished | undefined;
  keep: (part: Part, reviewer: ReviewerName, finished: Finished) => void;
  /** Whether an earlier run found that the part does not fit the model's context or the deadline. */
  wasTooLarge: (part: Part, reviewer: ReviewerName) => boolean;
  markTooLarge: (part: Part, reviewer: ReviewerName) => void;
  /** Removes the answers that this run kept or reused. */
  forget: () => void;
}

export function openFinishedParts({ target, request }: Review, plan: Plan, effort: string): FinishedParts {
  const store = openJsonStore(target.project, 'parts', storedSchema);
  const question = digest([target.change.key, request.focus, request.rules, request.model, effort, request.profile]);
  const nameOf = (part: Part, reviewer: ReviewerName): string => {
    const rubric = reviewer === 'native' ? reviewer : instructionsFor(reviewer, plan.access, plan.isFixRound);
    return digest([question, rubric, part.pieces, part.halvings]);
  };
  const used = new Set<string>();

  return {
    find(part, reviewer) {
      const name = nameOf(part, reviewer);
      const stored = store.read(name);
      if (!stored?.answer) return undefined;
      used.add(name);
      return request.options.full ? undefined : { answer: stored.answer, model: stored.model };
    },
    keep(part, reviewer, { answer, model }) {
      const name = nameOf(part, reviewer);
      store.write(name, { answer, model });
      used.add(name);
    },
    wasTooLarge: (part, reviewer) => store.read(nameOf(part, reviewer))?.answer === null,
    markTooLarge: (part, reviewer) => store.write(nameOf(part, reviewer), { answer: null, model: null }),
    forget() {
      for (const name of used) store.remove(name);
    },
  };
}
