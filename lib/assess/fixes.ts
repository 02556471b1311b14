import type { LogRecord, Mark } from '../schema/record.js';
import { bringsLines, isLastWord, isPartOf, type Sighting, type View } from './sightings.js';

/** Whether the content in which a fix was confirmed is part of the range. */
export function holds(fix: Sighting, view: View): boolean {
  const { path, side } = fix.mark;
  return isPartOf(fix.record, view) || isLastWord(fix, view) || (path !== null && view.lineage.passes(path, side));
}

/** Whether a confirmed fix came after a sighting, and has not been undone. */
export function clears(fix: Sighting, sighting: Sighting, view: View): boolean {
  if (sighting.record.review.change_key === view.range.key) return false;
  const isElsewhere = fix.mark.side === sighting.mark.side && fix.mark.path === sighting.mark.path;
  return isElsewhere ? clearsFromElsewhere(fix, sighting, view) : clearsInFile(fix.mark, sighting.mark, view);
}

/** No washing: a claim that a finding is fixed counts only if the content that was faulted has changed. */
export function canBeFixed(
  { sightings, mark }: { sightings: Sighting[]; mark: Mark },
  view: View,
  patchKey: string | null,
): boolean {
  const { range, lineage, previous } = view;
  const isSameContent = ({ record: { review } }: Sighting): boolean => {
    // On one base, equal lines in another order are an edit. On another, they are a rebase.
    const isRebased = review.entries.some(({ path, from }) => lineage.baseSide(path) !== from);
    return (
      review.change_key === range.key ||
      review.change?.tree === range.tree ||
      (isRebased && review.patch_key === patchKey)
    );
  };
  if (sightings.some(isSameContent)) return false;

  // Within one piece of work, the fix may lie in any file. Once other work has joined it, it must touch this one.
  if (sightings.some(({ record }) => previous.includes(record) && !gainedOtherWork(record, view))) return true;
  return sightings.every(({ record: { review }, mark: seen }) => {
    const liesOutside = !review.entries.some(({ path }) => path === seen.path);
    return seen.side !== mark.side || (liesOutside && review.entries.some(({ path, to }) => lineage.side(path) !== to));
  });
}

function clearsInFile(fixed: Mark, faulted: Mark, view: View): boolean {
  const { side, passes, ancestors } = view.lineage;
  const path = faulted.path ?? '';
  const linesAreBack = fixed.anchor === null && fixed.side !== side(path) && bringsLines(faulted, path, view);
  if ((side(path) === faulted.side && fixed.path === faulted.path) || linesAreBack) return false;
  // Where the range holds both versions, their order there decides, whatever the clocks said.
  const holdsBoth = fixed.path === faulted.path && passes(path, fixed.side) && passes(path, faulted.side);
  return holdsBoth ? ancestors(path, fixed.side).has(faulted.side) : fixed.since > faulted.since;
}

function clearsFromElsewhere(fix: Sighting, sighting: Sighting, view: View): boolean {
  const { side, ancestors, contains } = view.lineage;
  if (fix.mark.since <= sighting.mark.since || !(isPartOf(fix.record, view) || isLastWord(fix, view))) return false;
  const before = new Map(sighting.record.review.entries.map(({ path, to }) => [path, to]));
  const edits = fix.record.review.entries.filter(({ path, to }) => before.get(path) !== to);
  const isUndone = edits.length > 0 && edits.every(({ path, from }) => side(path) === (before.get(path) ?? from));
  // A review of an older state of the work cannot have seen the fault fixed.
  const isOlder = edits.every(({ path, to }) => before.has(path) && ancestors(path, before.get(path) ?? '').has(to));
  return !isUndone && !(isOlder && contains(sighting.record));
}

// The range now starts further back, or has merged a branch since the record was made.
function gainedOtherWork({ review }: LogRecord, { range }: View): boolean {
  const commits = new Map(range.commits.map((commit) => [commit.id, commit]));
  if (commits.has(review.change?.merge_base ?? '')) return true;
  if (
    !commits.has(review.head ?? '') &&
    review.change?.base_tree === range.baseTree &&
    review.head !== review.change.merge_base
  )
    return false;
  const known = new Set([review.head]);
  for (const id of known) for (const parent of commits.get(id ?? '')?.parents ?? []) known.add(parent);
  return range.commits.some(
    ({ id, parents }) => !known.has(id) && parents.slice(1).some((parent) => commits.has(parent)),
  );
}
