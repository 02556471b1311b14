// `status` and `review`, on the pure assessment, with a reviewer that is noisy but never lies.
import { assess, isSettled } from '../../../lib/gate/assess.js';
import { judge } from '../../../lib/gate/judge.js';
import { settle } from '../../../lib/gate/settle.js';
import { Problem } from '../../../lib/schema/reasons.js';
import { commitsBeyond } from './repository.js';

const criteria = { threshold: 'auto', isExcluded: () => false, canCover: () => true };

/** A scope is `{ base, tip, content, branch }`. */
export function toRange({ diff, render, hash, texts }, { base, tip, content, branch, isSlice = false }) {
  const entries = diff(base.content, content);
  return {
    key: hash(entries),
    tree: render(content).id,
    baseCommit: base.id,
    branch: branch.name,
    isSlice,
    entries,
    commits: commitsBeyond(base, tip),
    uncommitted: diff(tip.content, content),
    formerCommits: new Set(commitsBeyond(base, ...branch.reflog).map(({ id }) => id)),
    formerBases: new Set(branch.reflog.map(({ id }) => id)),
    files: render(content).files,
    texts,
  };
}

export function status(records, range) {
  const { unread, findings } = assess(records, range, criteria);
  const coverage = unread.length > 0 ? new Problem('not_covered') : { omitted: 0, wasAnyReviewed: true };
  return {
    findings,
    unread,
    verdict: judge({ attempts: [], findings, threshold: 'auto', coverage, moved: [], command: '' }).verdict,
  };
}

/** Adds the round's record to `records`, and returns whether the model was called. */
export function review(world, scope, { isNoisy, isFull = false }) {
  const { repository, records, random } = world;
  const range = toRange(repository, scope);
  const assessment = assess(records, range, { ...criteria, canCover: () => !isFull });
  if (isSettled(assessment)) return false;

  const shown = assessment.unread.map(({ reviewedSince: _, ...entry }) => ({ ...entry, whole: true }));
  const told = assessment.unfixed.map(({ finding }) => finding);
  const attempts = [
    { failure: null, earlier: told.map(({ id }) => id), answer: answerOn(world, scope, shown, told, isNoisy) },
  ];
  // The content of other machines' runs, and of old ones, may be gone.
  const stored = [...new Set(records.flatMap(({ tree }) => tree ?? []))].filter(() => !isNoisy || random() < 0.9);
  const editsSince = new Map(stored.map((tree) => [tree, repository.diff(repository.trees.get(tree), scope.content)]));
  const takenIds = new Set(records.flatMap(({ reports }) => reports.map(({ id }) => id)));
  const patchKey = repository.hash(
    range.entries.map(({ path, from, to }) => [
      path,
      changedLines(repository, from, to),
      changedLines(repository, to, from),
    ]),
  );
  const { evidence } = settle({
    range,
    patchKey,
    shown,
    told: assessment.unfixed,
    attempts,
    replaced: [],
    takenIds,
    editsSince,
  });
  // Ids say nothing of the order of the runs, and no record has a time.
  const id = repository.hash(random());
  const committed = range.uncommitted.length === 0;
  records.push({
    ...evidence,
    id,
    dismissal: null,
    changeKey: range.key,
    patchKey,
    tree: range.tree,
    branch: range.branch,
    base: scope.base.id,
    head: scope.tip.id,
    committed,
    excluded: [],
  });
  return true;
}

function changedLines({ texts }, from, to) {
  return texts.get(to).filter((line) => !texts.get(from).includes(line));
}

function answerOn({ repository, defects, random, pick, seen }, { base, content }, shown, told, isNoisy) {
  const { places } = repository.render(content);
  const noise = (chance) => isNoisy && random() < chance;
  const report = (defect, place) => {
    const title = pick([`Fault ${defect.name}`, `Wrong result from ${defect.name}`, `${defect.name} breaks callers`]);
    const line = place.line && Math.max(1, place.line + (noise(0.25) ? pick([-2, -1, 1, 3, 40]) : 0));
    return {
      priority: 1,
      title,
      body: defect.name,
      path: place.path,
      line_start: line,
      line_end: line,
      confidence: null,
      seen_by: [],
      patch_incorrect: true,
    };
  };
  const isPresent = (name) => defects.find((defect) => defect.name === name).isIn(content);
  for (const { from, to } of shown) for (const line of changedLines(repository, from, to)) seen.add(line);

  // Each defect is reported once, ever.
  const noticed = defects.filter(
    (defect) =>
      !defect.isReported &&
      defect.isIn(content) &&
      !defect.isIn(base.content) &&
      shown.some(({ path }) => path === defect.placeIn(places, base).path) &&
      !noise(0.15),
  );
  const reports = noticed.map((defect) => {
    defect.isReported = true;
    return report(defect, noise(0.25) ? places.get('caller') : defect.placeIn(places, base));
  });
  const judgements = [];
  for (const finding of told.filter(({ state }) => state === 'open')) {
    const present = namesIn(finding).filter(isPresent);
    if (present.length > 0 && noise(0.15))
      reports.push(report({ name: present[0] }, { path: finding.path, line: finding.line_start }));
    if (noise(0.3)) continue;
    judgements.push({ id: finding.id, state: present.length > 0 ? 'open' : 'fixed', note: '' });
    for (const { name, fixedBy } of defects) {
      if (present.length === 0 && namesIn(finding).includes(name) && content.has(`guard ${name}`))
        fixedBy.add(guardFileOf(repository, content, name));
    }
  }
  return {
    form: 'structured',
    reports,
    judgements,
    incorrect: reports.length > 0,
    complete: true,
    explanation: '',
    recommendation: '',
  };
}

/** The defects that a finding speaks of. */
export function namesIn({ body, also }) {
  return [body, ...also.map((words) => words.body)];
}

export function guardFileOf({ render }, content, name) {
  return render(content).files.get(content.get(`guard ${name}`)?.path);
}
