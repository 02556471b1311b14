import { posix } from 'node:path';
import type { Masked, Omission } from '../schema/result.js';

/** The most that Codex hands the model of one command's output, with room to spare. */
export const nativeBytes = 32 * 1024;

export interface Situation {
  mode: 'review' | 'challenge';
  focus: string | null;
  /** The content is the checkout's, and its base is a commit. */
  isCheckout: boolean;
  earlierFindings: number;
  paths: string[];
  diffBytes: number;
  masked: Masked[];
  omitted: Omission[];
  rules: string;
  /** Whether a plain `git diff` in the checkout prints the frozen change, and nothing else. */
  plainDiffMatches: boolean;
  tracksSecretFile: boolean;
  isFixRound: boolean;
}

const instructionFile = /^(AGENTS(\.override)?\.md|CLAUDE\.md|SKILL\.md|\.codex-review\.toml)$/i;

/** Why the native reviewer cannot take this change at all. */
export function nativeObstacle(situation: Situation): string | undefined {
  const { mode, focus, paths } = situation;
  return firstThatApplies([
    [mode === 'challenge', 'a challenge has its own rubric'],
    [focus !== null, 'the native reviewer takes no focus'],
    [!situation.isCheckout, 'the native reviewer can only compare the working tree with a commit'],
    [situation.earlierFindings > 0, 'earlier findings must be judged'],
    [situation.masked.length > 0, 'the diff holds a secret'],
    [situation.diffBytes > nativeBytes, 'the diff does not fit in one tool output'],
    [
      paths.some((path) => instructionFile.test(posix.basename(path)) || /^\.(codex|agents)\//.test(path)),
      'the change touches an instruction file',
    ],
    // They travel in an argument, and Windows takes 32,767 characters in all.
    [situation.rules.length > 12_000, "the repository's rules are too long"],
    [!situation.plainDiffMatches, '`git diff` does not show exactly this change'],
  ]);
}

/** Why inline is the better engine, although native could run. */
export function inlinePreference(situation: Situation): string | undefined {
  return firstThatApplies([
    [situation.isFixRound, 'only the difference from the last review is sent'],
    [situation.omitted.length > 0, 'omitted files go to the reviewer by name'],
    [
      situation.tracksSecretFile,
      "the sandbox hides a tracked key or .env file, which breaks the reviewer's `git diff`",
    ],
  ]);
}

function firstThatApplies(rules: [boolean, string][]): string | undefined {
  return rules.find(([applies]) => applies)?.[1];
}
