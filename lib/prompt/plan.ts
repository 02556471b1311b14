import type { Finding, ReviewerName } from '../schema/finding.js';
import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import type { Access } from '../schema/result.js';
import { count, formatBytes } from '../util/words.js';
import { chooseReviewers, type Rubric, type Situation } from './engine.js';
import { halve, type Piece, splitIntoParts } from './parts.js';
import { type Briefing, nativeGuidance, promptWriter } from './prompts.js';

export interface Part {
  /** "2 of 5". Null for a change that is sent whole. */
  label: string | null;
  pieces: Piece[];
  /** The earlier findings that go with it. */
  earlier: Finding[];
  /** How often it was halved because it was too much for the model. */
  halvings: number;
}

/** What a run sends. */
export interface Plan {
  access: Access;
  isFixRound: boolean;
  /** One, or those that a deep review still lacks. */
  reviewers: ReviewerName[];
  /** The rubric that takes over if a native run gives no verdict. Null where the native engine was forced. */
  replacement: Rubric | null;
  why: string;
  /** What is reviewed, in a few words. */
  subject: string;
  /** For the native engine, beside its own rubric. */
  guidance: string;
  parts: Part[];
  /** Written on demand: all prompts of a large change together are many times its size. */
  write: (part: Part) => string;
}

/** What Codex accepts on stdin. */
export const maxPromptLength = 1_048_576;

// A sixteenth of a part is a few kilobytes. If that does not fit, the diff is not the cause.
const mostHalvings = 4;

export function planRun(
  patches: Patch[],
  earlier: Finding[],
  briefing: Briefing,
  situation: Pick<Situation, 'mode' | 'wanted' | 'platform' | 'missingReviewers'>,
): Plan {
  const parts = assign(splitIntoParts(patches), earlier).map((part, index, all) => ({
    ...part,
    label: all.length > 1 ? `${index + 1} of ${all.length}` : null,
    halvings: 0,
  }));
  const write = promptWriter(briefing);
  if (parts.some((part) => write(part).length > maxPromptLength)) throw promptTooLong(briefing);
  const guidance = nativeGuidance(briefing);
  return {
    ...chooseReviewers({ ...situation, briefing, patches, guidance, earlierFindings: earlier.length }),
    subject: briefing.isFixRound
      ? 'the edits since the last review'
      : `${count(briefing.entries.length, 'file')} against ${briefing.baseName}`,
    access: briefing.access,
    isFixRound: briefing.isFixRound,
    guidance,
    parts,
    write,
  };
}

/** Every prompt of the plan, one at a time. */
export function* promptsOf({ reviewers, parts, write }: Plan): Generator<string> {
  for (const _reviewer of reviewers) for (const part of parts) yield write(part);
}

// A part's diff is small, so only what all parts share can be the cause.
function promptTooLong({ rules, entries }: Briefing): Problem {
  if (rules.length > maxPromptLength / 2) {
    const message = `With ${formatBytes(rules.length)} of rules, a prompt passes Codex's limit.`;
    return new Problem('too_large', message, 'Shorten the rules, or what they import.');
  }
  const message = `With the names of ${count(entries.length, 'changed file')}, a prompt passes Codex's limit.`;
  return new Problem('too_large', message, 'Review the change in smaller ranges.');
}

/** A part that is too small to halve comes back whole, for one more try. Null means that it has had that. */
export function halvePart(part: Part): Part[] | null {
  if (part.halvings >= mostHalvings) return null;
  const halves = assign(halve(part.pieces), part.earlier);
  if (halves.length === 1) return [{ ...part, halvings: mostHalvings }];
  const [name = '1', total = 'several'] = part.label?.split(' of ') ?? [];
  return halves.map((half, index) => ({
    ...half,
    label: `${name}.${index + 1} of ${total}`,
    halvings: part.halvings + 1,
  }));
}

// A finding goes to the part that holds its lines. One whose file is not in the diff goes to the first.
function assign(parts: Piece[][], earlier: Finding[]): Pick<Part, 'pieces' | 'earlier'>[] {
  const holders = Map.groupBy(
    parts.flatMap((pieces, index) => pieces.map((piece) => ({ piece, index }))),
    ({ piece }) => piece.path,
  );
  const partOf = ({ path, line_start }: Finding): number => {
    const pieces = holders.get(path ?? '') ?? [];
    return (pieces.findLast(({ piece }) => piece.firstLine <= (line_start ?? 0)) ?? pieces[0])?.index ?? 0;
  };
  const assigned = Map.groupBy(earlier, partOf);
  return parts.map((pieces, index) => ({ pieces, earlier: assigned.get(index) ?? [] }));
}
