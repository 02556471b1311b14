import { posix } from 'node:path';
import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import { sum } from '../util/collections.js';
import type { Briefing } from './prompts.js';

// The most that Codex hands the model of one command's output, with room to spare.
const nativeBytes = 32 * 1024;

export interface Situation {
  mode: 'review' | 'challenge';
  wanted: 'auto' | 'native' | 'inline';
  platform: string;
  briefing: Briefing;
  patches: Patch[];
  guidance: string;
  earlierFindings: number;
}

const instructionFile = /^(AGENTS(\.override)?\.md|CLAUDE\.md|SKILL\.md|\.codex-review\.toml)$/i;

/** Native takes every plain first review. */
export function chooseEngine(situation: Situation): { engine: 'native' | 'inline'; why: string } {
  if (situation.wanted === 'inline') return { engine: 'inline', why: 'it was asked for' };
  const obstacle = nativeObstacle(situation);
  if (situation.wanted === 'native' && obstacle)
    throw new Problem('usage', `The native engine cannot review this change: ${obstacle}.`, 'Use --engine auto.');
  return obstacle ? { engine: 'inline', why: obstacle } : { engine: 'native', why: 'this is a plain first review' };
}

function nativeObstacle({
  mode,
  platform,
  briefing,
  patches,
  guidance,
  earlierFindings,
}: Situation): string | undefined {
  const paths = briefing.entries.map(({ path }) => path);
  const obstacles: [boolean, string][] = [
    [mode === 'challenge', 'a challenge has its own rubric'],
    [briefing.diffOnly, 'the native reviewer needs commands to see the diff'],
    [briefing.focus !== null, 'the native reviewer takes no focus'],
    [earlierFindings > 0, 'earlier findings must be judged'],
    [briefing.isFixRound, 'only what no review covers is sent'],
    [sum(patches, ({ text }) => Buffer.byteLength(text)) > nativeBytes, 'the diff does not fit in one tool output'],
    [
      paths.some((path) => instructionFile.test(posix.basename(path)) || /^\.(codex|agents)\//.test(path)),
      'the change touches an instruction file',
    ],
    // It travels in an argument. Linux takes 128 KB in one, and Windows 32,767 characters in all.
    [
      Buffer.byteLength(JSON.stringify(guidance)) > (platform === 'win32' ? 12_000 : 100_000),
      "the repository's rules are too long",
    ],
  ];
  return obstacles.find(([applies]) => applies)?.[1];
}
