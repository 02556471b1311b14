import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import type { Review } from '../schema/record.js';
import type { Finding } from '../schema/result.js';
import { groupBy } from '../util/collections.js';
import { digest } from '../util/digest.js';
import { count } from '../util/words.js';
import { type Piece, splitIntoParts } from './parts.js';
import { type Briefing, instructions, promptWriter } from './prompts.js';

export type Question = NonNullable<Review['question']>;

export interface Part {
  /** Names the part's diff, so that a finished part is recognised in a later run. */
  key: string;
  files: string[];
  /** The ids of the earlier findings that go with it. */
  earlier: string[];
  /** Written on demand: all prompts of a large change together are many times its size. */
  prompt: () => string;
}

/** What Codex accepts on stdin. */
export const maxPromptLength = 1_048_576;

export function createQuestion(
  mode: 'review' | 'challenge',
  focus: string | null,
  model: string | null,
  effort: string,
): Question {
  const rubric = digest(instructions[mode]).slice(0, 12);
  return { key: digest([mode, focus, model, effort, rubric]), model, effort, rubric };
}

export function planParts(patches: Patch[], earlier: Finding[], briefing: Briefing): Part[] {
  const parts = splitIntoParts(patches);
  const holders = groupBy(
    parts.flatMap((pieces, index) => pieces.map((piece) => ({ piece, index }))),
    ({ piece }) => piece.path,
  );
  // A finding goes to the part that holds its lines. One whose file is not in the diff goes to the first.
  const partOf = ({ path, line_start }: Finding): number => {
    const pieces = holders.get(path ?? '') ?? [];
    return (pieces.findLast(({ piece }) => piece.firstLine <= (line_start ?? 0)) ?? pieces[0])?.index ?? 0;
  };
  const assigned = groupBy(earlier, partOf);
  const write = promptWriter(briefing);

  return parts.map((pieces: Piece[], index) => {
    const findings = assigned.get(index) ?? [];
    const prompt = (): string => write(pieces, findings, [index + 1, parts.length]);
    if (prompt().length > maxPromptLength) {
      throw new Problem(
        'too_large',
        `With the names of ${count(briefing.entries.length, 'changed file')}, a prompt passes Codex's limit.`,
        'Review the change in smaller ranges.',
      );
    }
    return {
      key: digest([briefing.fixRound, pieces]),
      files: [...new Set(pieces.map(({ path }) => path))],
      earlier: findings.map(({ id }) => id),
      prompt,
    };
  });
}
