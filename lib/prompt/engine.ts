import type { ReviewerName } from '../schema/finding.js';
import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import { sum } from '../util/collections.js';
import type { Briefing } from './prompts.js';

// The most that Codex hands the model of one command's output, with room to spare.
const nativeBytes = 32 * 1024;

export interface Situation {
  mode: 'review' | 'challenge';
  wanted: 'auto' | 'native' | 'inline';
  /** The reviewers that a deep review needs. Empty for an ordinary round. */
  missingReviewers: ReviewerName[];
  platform: string;
  briefing: Briefing;
  patches: Patch[];
  guidance: string;
  earlierFindings: number;
}

/** The reviewers that run on the inline engine. */
export type Rubric = Exclude<ReviewerName, 'native'>;

/** Native takes every plain first review. In a deep one, our angle on callers stands in where it cannot. */
export function chooseReviewers(situation: Situation): {
  reviewers: ReviewerName[];
  replacement: Rubric | null;
  why: string;
} {
  const { mode, wanted, missingReviewers } = situation;
  const isDeep = missingReviewers.length > 0;
  // The other reviewers judge the earlier findings.
  const obstacle =
    wanted === 'inline'
      ? 'it was asked for'
      : nativeObstacle(missingReviewers.length > 1 ? { ...situation, earlierFindings: 0 } : situation);
  if (wanted === 'native' && obstacle && !isDeep)
    throw new Problem('usage', `The native engine cannot review this change: ${obstacle}.`, 'Use --engine auto.');
  const standIn = isDeep ? 'callers' : mode;
  const reviewers = (isDeep ? missingReviewers : ['native' as const]).map((name) =>
    name === 'native' && obstacle ? standIn : name,
  );
  const why = obstacle ?? (isDeep ? 'this is a deep review' : 'this is a plain first review');
  return { reviewers, replacement: wanted === 'native' ? null : standIn, why };
}

function nativeObstacle({
  mode,
  platform,
  briefing,
  patches,
  guidance,
  earlierFindings,
}: Situation): string | undefined {
  const obstacles: [boolean, string][] = [
    [mode === 'challenge', 'a challenge has its own rubric'],
    [briefing.access !== 'shell', 'the native reviewer needs a shell, and this one has none'],
    [briefing.focus !== null, 'the native reviewer takes no focus'],
    [earlierFindings > 0, 'earlier findings must be judged'],
    [briefing.isFixRound, 'only what no review covers is sent'],
    [sum(patches, ({ text }) => Buffer.byteLength(text)) > nativeBytes, 'the diff does not fit in one tool output'],
    [briefing.editsRules, 'the change touches an instruction file'],
    // It travels in an argument. Linux takes 128 KB in one, and Windows 32,767 characters in all.
    [
      Buffer.byteLength(JSON.stringify(guidance)) > (platform === 'win32' ? 12_000 : 100_000),
      "the repository's rules are too long",
    ],
  ];
  return obstacles.find(([applies]) => applies)?.[1];
}
