// By default, a P2 blocks only while the latest verdict on it is "patch is incorrect". These two functions tell what
// a round's verdicts mean for the earlier findings that are still open.
import type { UnfixedFinding } from '../findings/track.js';
import type { RoundEvidence } from '../schema/evidence.js';
import { type Finding, isSevereEnough } from '../schema/finding.js';
import type { Attempt } from './judge.js';

/** The ids of the open findings that explain a "patch is incorrect", because nothing more severe does. */
export function findObjected(attempts: Attempt[], stillOpen: UnfixedFinding[]): string[] {
  const byId = new Map(stillOpen.map(({ id, finding }) => [id, finding]));
  const blocks = (finding: Pick<Finding, 'priority' | 'patch_incorrect'>): boolean => isSevereEnough(finding, 'auto');
  const objected = new Set<string>();
  for (const { answer, earlier } of attempts) {
    const open = earlier.flatMap((id) => byId.get(id) ?? []);
    const hasOtherGrounds = answer.reports.some(blocks) || open.some((finding) => isSevereEnough(finding, 'P1'));
    if (!answer.incorrect || hasOtherGrounds) continue;
    // If a P2 already blocks, the verdict is about that one, and the other advice stays advice.
    for (const { id } of open.some(blocks) ? open.filter(blocks) : open) objected.add(id);
  }
  return [...objected];
}

/** The P2s that stop blocking: after an edit, every reviewer that was told about one called the patch correct. */
export function findAccepted(
  attempts: Attempt[],
  told: UnfixedFinding[],
  wasEdited: (item: UnfixedFinding) => boolean,
): RoundEvidence['accepted'] {
  const inCorrectPatch = new Set<string>();
  const inIncorrectPatch = new Set<string>();
  for (const { answer, earlier } of attempts) {
    for (const id of earlier) (answer.incorrect ? inIncorrectPatch : inCorrectPatch).add(id);
  }

  const accepted: RoundEvidence['accepted'] = [];
  for (const item of told) {
    const { id, finding, isInherited, objections } = item;
    // A verdict on a change says nothing about the findings in its base.
    if (isInherited || !blocksOnlyByVerdict(finding)) continue;
    if (inCorrectPatch.has(id) && !inIncorrectPatch.has(id) && wasEdited(item))
      accepted.push({ id, objections: objections.map((record) => record.id) });
  }
  return accepted;
}

/** Whether a later "patch is correct" could make any difference to the finding. */
export function blocksOnlyByVerdict(finding: Finding): boolean {
  return finding.patch_incorrect && !isSevereEnough(finding, 'P1');
}
