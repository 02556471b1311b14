// What must be true of the gate after any history.
import assert from 'node:assert/strict';
import { actions } from './actions.js';
import { defectsOf, guardFileOf, review } from './reviewer.js';
import { branchScope, releaseScope, toChange } from './world.js';

/** No content passes with a defect that was reported, or with a line that no reviewer saw. */
export function checkNoFalsePass(world, scope, tally) {
  const { repository, log, defects, seen } = world;
  const change = toChange(world, scope);
  if (change.entries.length === 0) return;
  const { verdict } = log.status(change);
  tally[verdict] = (tally[verdict] ?? 0) + 1;
  if (verdict !== 'pass') return;

  const base = scope.base.content;
  // To the log, a guard in the base that no reviewer called a fix is like any other line.
  const isKnowable = ({ name, isRemoval, fixedBy }) =>
    isRemoval || !base.has(name) || fixedBy.has(guardFileOf(repository, base, name));
  const isLive = (defect) =>
    defect.isReported && !defect.isDismissed && defect.isIn(scope.content) && !defect.isIn(base);
  const passed = defects.filter((defect) => isLive(defect) && isKnowable(defect)).map(({ name }) => name);
  assert.deepEqual(passed, [], 'Content with a reported defect passed');

  const old = new Set([...repository.render(base).files.values()].flatMap((version) => repository.texts.get(version)));
  const lines = change.entries.flatMap(({ to }) => repository.texts.get(to));
  assert.deepEqual(
    lines.filter((line) => !old.has(line) && !seen.has(line)),
    [],
    'Lines that no reviewer saw passed',
  );
}

/**
 * Content that never had a defect is neither blocked by it nor asked about it. That holds where the report pointed to
 * the defect's own line. Any other report belongs to the whole edit that was reviewed.
 */
export function checkNoFalseFail(world, scope, tally) {
  const change = toChange(world, scope);
  if (change.entries.length === 0) return;
  const past = new Set([...world.past.get(scope.content), ...(scope.branch.past ?? [])]);
  const isForeign = ({ name, isReported, isImprecise }) => isReported && !isImprecise && !past.has(name);
  if (!world.defects.some(isForeign)) return;
  tally.foreignDefects = (tally.foreignDefects ?? 0) + 1;
  // A change that edits the lines on which a confirmed fix rests is asked about that fix, whoever made it.
  const findings = world.log.assess(change).findings.filter(({ fix_edited }) => !fix_edited);
  const blamed = findings.filter((finding) => defectsOf(world, finding).every(isForeign));
  assert.deepEqual(
    blamed.map(({ body }) => body),
    [],
    `${scope.branch.name} is blamed for a defect that it never had`,
  );
}

/** Once the defects are gone, one review gives a PASS, and the next calls no model. */
export function checkWayOut(world) {
  for (const defect of world.defects) if (defect.isIn(world.content)) defect.mend(world);
  actions.edit(world);
  for (const scope of [branchScope(world), releaseScope(world)]) {
    const change = toChange(world, scope);
    checkLookup(world, change);
    assert.equal(review(world, scope).verdict, 'pass', 'One review did not lead to a PASS');
    assert.equal(review(world, scope).sent, null, 'The model was called again');
  }
}

// Looking records up by their keys gives the same findings as reading all of them, in any order.
function checkLookup({ log, random }, change) {
  const lookedUp = log.assess(change);
  log.records.sort(() => random() - 0.5);
  const fromAll = log.assess(change, { allRecords: true });
  assert.deepEqual(lookedUp.findings, fromAll.findings, 'The lookup missed a record, or their order mattered');
}
