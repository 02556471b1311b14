// The simulator's model. It knows where the defects are, but has the weaknesses of a real one.
import { createReport } from '../memory/reviewers.js';
import { addedLines, toChange } from './world.js';

/**
 * Runs `review`, and returns its outcome.
 * A noisy reviewer misses defects, points at the wrong place, repeats itself in other words, and forgets to judge.
 * A lying one calls every finding fixed. So does any reviewer that cannot see the file with the defect.
 */
export function review(world, scope, { isNoisy = false, isLying = false, full = false, exclude = [] } = {}) {
  const noise = (chance) => isNoisy && world.random() < chance;
  // The content of old runs, and of other machines' runs, may be gone.
  const change = toChange(world, scope, () => !noise(0.1));
  const ask = ({ shown, told }) => {
    for (const { from, to } of shown) for (const line of addedLines(world.repository, from, to)) world.seen.add(line);
    const reports = isLying ? [] : reportNewDefects(world, scope, shown, noise);
    const judgements = [];
    for (const finding of told.filter(({ state }) => state === 'open')) {
      const present = defectsOf(world, finding).filter((defect) => defect.isIn(scope.content));
      if (present.length > 0 && noise(0.15)) {
        const repeat = toReport(world, present[0], finding.path, finding.line_start);
        const isSameReport =
          repeat.title === finding.title && finding.line_start === placeOf(world, scope, present[0]).line;
        present[0].isImprecise ||= !isSameReport;
        reports.push(repeat);
      }
      if (noise(0.3)) continue;
      const isHidden =
        present.length > 0 && present.every((defect) => isOutOfSight(world, scope, defect, finding, exclude));
      judgements.push({
        id: finding.id,
        state: present.length === 0 || isLying || isHidden ? 'fixed' : 'open',
        note: '',
      });
      if (present.length === 0) noteGuards(world, scope, finding);
    }
    return { reports, judgements, incorrect: reports.length > 0 };
  };
  return world.log.review(change, ask, { full, exclude });
}

/** The defects that a finding speaks of. Each report's body is the name of its defect. */
export function defectsOf({ defects }, { body, also }) {
  const names = [body, ...also.map((wording) => wording.body)];
  return defects.filter(({ name }) => names.includes(name));
}

/** The version of the file that has a defect's guard. */
export function guardFileOf({ render }, content, name) {
  return render(content).files.get(content.get(`guard ${name}`)?.path);
}

// Each defect is reported once, ever. After that, the gate alone has to remember it.
function reportNewDefects(world, scope, shown, noise) {
  const reports = [];
  for (const defect of world.defects) {
    if (defect.isReported || !defect.isIn(scope.content) || defect.isIn(scope.base.content)) continue;
    const place = placeOf(world, scope, defect);
    const edit = shown.find(({ path }) => path === place.path);
    if (!edit || noise(0.15)) continue;
    defect.isReported = true;

    // A reviewer that looks beyond the edit which it was shown has read the very line, and points to it.
    const isInEdit = defect.isMadeBy(world.repository.texts.get(edit.from));
    if (!isInEdit && defect.isRemoval) defect.isReported = false;
    else if (isInEdit && noise(0.25)) reports.push(toReport(world, defect, 'caller.js', 1));
    else if (isInEdit && defect.isRemoval)
      reports.push(toReport(world, defect, place.path, nearestOldLine(world, scope, place)));
    else reports.push(toReport(world, defect, place.path, place.line));
    defect.isImprecise = !isInEdit || defect.isRemoval || reports.at(-1).path !== place.path;
  }
  return reports;
}

// A report on a line that the change added belongs to that line alone, so a removal is reported on an old one.
function nearestOldLine({ repository }, { base, content }, { path, line }) {
  const file = repository.texts.get(repository.render(content).files.get(path) ?? '');
  const old = repository.texts.get(repository.render(base.content).files.get(path) ?? '');
  const isOld = (text) => old.includes(text);
  const index = file.findIndex((text, at) => at + 1 >= line && isOld(text));
  return index < 0 ? null : index + 1;
}

function placeOf(world, scope, defect) {
  return defect.placeIn(world.repository.render(scope.content).places);
}

// The gate can know that a defect is out of sight only if the finding points to it.
function isOutOfSight(world, scope, defect, finding, exclude) {
  return exclude.includes(finding.path) && exclude.includes(placeOf(world, scope, defect).path);
}

function noteGuards(world, { content }, finding) {
  for (const { name, fixedBy } of defectsOf(world, finding)) {
    if (content.has(`guard ${name}`)) fixedBy.add(guardFileOf(world.repository, content, name));
  }
}

function toReport({ pick }, { name }, path, line) {
  const title = pick([`Fault ${name}`, `The fault in ${name}`, `${name} breaks callers`]);
  return createReport(path, line, { title, body: name });
}
