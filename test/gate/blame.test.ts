// Which content a finding counts against.
import { describe, expect, test } from 'vitest';
import { GatedRepository } from './memory/gate.js';
import { type Edits, lines } from './memory/repository.js';
import { callsFixed, callsOpen, type Reviewer, reports, silent } from './memory/reviewers.js';
import { buggy, corrected, fail, failedBranch, inDoubt, original, pass, source, withHeader } from './memory/stories.js';

const parentCode = source('const total = 0;', 'sendReceipt(customer);');
const clean = { verdict: 'pass', findings: [] };

/** The branch `child` on top of `feature`, which adds one line to app.js. Neither is reviewed yet. */
function stack(childEdits: Record<string, string>, parent = parentCode): GatedRepository {
  const repo = new GatedRepository({ 'app.js': original, 'caller.js': lines('run(input);') });
  repo.commit({ 'app.js': parent, 'parent.js': lines('export const shipping = loadRates();') });
  repo.branch('child');
  repo.commit(childEdits);
  return repo;
}

describe.each([
  ['its own file', 'child.js', 1, lines('chargeTwice(customer);')],
  ["the parent's file", 'app.js', 6, source('const total = 0;', 'sendReceipt(customer);', 'chargeTwice(customer);')],
  [
    "a very common line in the parent's file",
    'app.js',
    6,
    source('const total = 0;', 'sendReceipt(customer);', 'i++;'),
  ],
])('a finding of a child branch in %s', (_, path, line, text) => {
  test.each([false, true])('leaves the reviewed parent alone, with --full: %s', (full) => {
    const repo = stack({ [path]: text });
    repo.review(silent, { head: 'feature' });
    expect(repo.review(reports(path, line), { full })).toMatchObject(fail);
    expect(repo.status({ head: 'feature' })).toMatchObject(clean);
    expect(repo.status({ head: 'HEAD^' })).toMatchObject(clean);

    repo.checkout('main');
    const release = repo.head;
    repo.merge('feature');
    expect(repo.status({ base: release })).toMatchObject(clean);
    repo.merge('child');
    expect(repo.status({ base: release })).toMatchObject(fail);
  });

  test('is not put to the reviewer of the parent, or of a sibling', () => {
    const repo = stack({ [path]: text });
    repo.review(reports(path, line));
    repo.checkout('feature');
    expect(repo.review(silent)).toMatchObject({ ...clean, told: [] });
    repo.branch('sibling');
    repo.commit({ 'app.js': withHeader(parentCode) });
    expect(repo.review(silent)).toMatchObject({ ...clean, told: [] });
  });
});

describe("a finding on the parent's lines", () => {
  const buggyParent = source('const total = sum(items) + 1;');

  describe.each([
    ['another file', { 'child.js': lines('fine();') }, 4],
    ['the same file', { 'app.js': withHeader(buggyParent) }, 5],
  ])('does not fail a child that edits %s, measured from the parent', (_, edits, line) => {
    test("if the parent's review found it", () => {
      const repo = stack(edits, buggyParent);
      repo.review(reports('app.js', 4), { head: 'feature' });
      expect(repo.review(callsOpen)).toMatchObject(fail);
      expect(repo.review(callsOpen, { base: 'feature' })).toMatchObject({ ...clean, sent: null });
    });

    test("if the child's review found it", () => {
      const repo = stack(edits, buggyParent);
      expect(repo.review(reports('app.js', line))).toMatchObject(fail);
      expect(repo.review(callsOpen, { base: 'feature' })).toMatchObject(clean);
      expect(repo.review(callsOpen, { head: 'feature' })).toMatchObject(fail);
    });
  });

  test('does not fail a child that moves them to another file', () => {
    const repo = stack({ 'app.js': source(), 'sum.js': lines('const total = sum(items) + 1;') }, buggyParent);
    repo.review(reports('app.js', 4), { head: 'feature' });
    expect(repo.review(callsOpen, { base: 'feature' })).toMatchObject(clean);
    expect(repo.review(callsOpen)).toMatchObject({ verdict: 'fail', findings: [{ path: 'sum.js', line_start: 1 }] });
  });

  test('does not fail a child whose reviewer lists it again, unless as more severe', () => {
    const repo = stack({ 'app.js': withHeader(buggyParent) }, buggyParent);
    repo.review(reports('app.js', 4), { head: 'feature' });
    expect(repo.review(reports('app.js', 5), { base: 'feature' })).toMatchObject(clean);
    expect(repo.review(reports('app.js', 5, { priority: 0 }), { base: 'feature', full: true })).toMatchObject(fail);
  });

  test('fails a child that adds a second copy of them', () => {
    const repo = stack({ 'app.js': `${buggyParent}const total = sum(items) + 1;\n` }, buggyParent);
    repo.review(reports('app.js', 4), { head: 'feature' });
    expect(repo.review(callsOpen, { base: 'feature' })).toMatchObject(fail);
  });

  test("counts against both, if a review of only the child's edit found it", () => {
    const repo = stack({ 'child.js': lines('sendReceipt = null;') });
    repo.review(silent, { head: 'feature' });
    expect(repo.review(reports('app.js', 5))).toMatchObject({ ...fail, sent: ['child.js'] });
    expect(repo.status({ base: 'feature' })).toMatchObject(fail);
    expect(repo.status({ head: 'feature' })).toMatchObject(inDoubt);
    expect(repo.review(callsFixed, { head: 'feature' })).toMatchObject({ ...pass, sent: [] });
    expect(repo.status()).toMatchObject(fail);
  });

  test('counts against an earlier commit that has them, however common they are', () => {
    const counting = source('i++;');
    const repo = stack({ 'app.js': withHeader(counting).replace('i++;', '// Next\ni++;\n// Done') }, counting);
    repo.review(silent, { head: 'feature' });
    repo.review(reports('app.js', 6), { full: true });
    expect(repo.status({ head: 'feature' })).toMatchObject(inDoubt);
  });
});

describe('a finding that points at an unchanged caller', () => {
  test('belongs to the edit that was reviewed, and not to the reviewed parent', () => {
    const repo = stack({ 'child.js': lines('input = undefined; // On purpose') });
    repo.review(silent, { head: 'feature' });
    expect(repo.review(reports('caller.js', 1))).toMatchObject(fail);
    expect(repo.status({ base: 'feature' })).toMatchObject(fail);
    expect(repo.status({ head: 'feature' })).toMatchObject(clean);
  });

  test('does not spread from the parent to a child whose review confirms it', () => {
    const repo = stack({ 'child.js': lines('fine();') });
    repo.review(reports('caller.js', 1), { head: 'feature' });
    expect(repo.review(callsOpen)).toMatchObject(fail);
    expect(repo.status({ base: 'feature' })).toMatchObject(clean);
  });
});

test('uncommitted lines do not count against the commit below them', () => {
  const repo = new GatedRepository({ 'app.js': original });
  repo.commit({ 'app.js': parentCode });
  repo.review(silent);
  repo.write({ 'app.js': `${parentCode}chargeTwice(customer);\n` });
  expect(repo.review(reports('app.js', 9))).toMatchObject(fail);
  expect(repo.status({ head: 'HEAD' })).toMatchObject(clean);
});

test('very common code identifies nothing on another branch', () => {
  const repo = new GatedRepository({ 'app.js': source() });
  repo.commit({ 'app.js': source('const total =', '  sum(items) + 1;') });
  repo.review(reports('app.js', 4));
  repo.branch('other', 'main');
  repo.commit({ 'app.js': `${source()}const total = count(rows);\n` });
  expect(repo.review(silent)).toMatchObject({ ...clean, told: [] });
});

test('rewritten lines that are still wrong are followed to another branch', () => {
  const repo = failedBranch();
  const rewritten = source('const total = prices.reduce(add, 1);');
  repo.amend({ 'app.js': rewritten });
  expect(repo.review(callsOpen)).toMatchObject(fail);
  repo.branch('fresh', 'main');
  repo.commit({ 'app.js': withHeader(rewritten) });
  expect(repo.review(silent)).toMatchObject(inDoubt);
});

describe.each(['write', 'commit'] as const)('on a detached HEAD, as under jj (%s)', (save) => {
  function failedChange(): GatedRepository {
    const repo = new GatedRepository({ 'app.js': original });
    repo.detach();
    repo[save]({ 'app.js': buggy, 'notes.md': lines('Totals include shipping') });
    repo.review(reports('app.js', 4));
    repo.detach('main');
    return repo;
  }

  test('an unrelated change of the same file is not asked about a finding', () => {
    const repo = failedChange();
    repo[save]({ 'app.js': source('const total = 5;') });
    expect(repo.review(silent)).toMatchObject({ ...clean, told: [], sent: ['app.js'] });
  });

  test.each([
    ['keeps its other edits', { 'app.js': source('const total = 1;'), 'notes.md': lines('Totals include shipping') }],
    ['keeps some words of its lines', { 'app.js': source('const total = 1 + sum(items);') }],
  ])('a new version of the change is asked, if it %s', (_, edits) => {
    const repo = failedChange();
    repo[save](edits);
    expect(repo.review(silent)).toMatchObject(inDoubt);
  });
});

test("a finding on a function's first line fails the child that wrote its body", () => {
  const withBody = (body: string) => source('function deleteUser(request) {', `  ${body}`, '}');
  const repo = stack({ 'app.js': withBody('users.remove(request.id);') }, withBody('throw new Error();'));
  repo.review(reports('app.js', 4));
  expect(repo.review(callsOpen, { base: 'feature' })).toMatchObject(fail);
});

test('a sibling that shares one of several reported lines is not asked', () => {
  const repo = new GatedRepository({ 'app.js': source() });
  repo.commit({ 'app.js': source('charge(customer);', 'charge(customer, shipping);', 'return receipt;') });
  repo.review(reports('app.js', 4, { line_end: 6 }));
  repo.branch('sibling', 'main');
  repo.commit({ 'app.js': `${source()}return receipt;\n` });
  expect(repo.review(silent)).toMatchObject({ ...clean, told: [] });
});

test('a defect made only of parentheses is followed to another branch', () => {
  const guarded = source('if (!user.isAdmin()) deny();');
  const broken = source('if (!user.isAdmin) deny();');
  const repo = new GatedRepository({ 'app.js': guarded });
  repo.commit({ 'app.js': broken });
  repo.review(reports('app.js', 4));
  repo.commitOn('main', { 'app.js': withHeader(guarded) });
  repo.branch('again', 'main');
  repo.commit({ 'app.js': withHeader(broken) });
  expect(repo.review(silent)).toMatchObject(inDoubt);
});

describe('after a squash merge, a release keeps a finding', () => {
  function landed(): { repo: GatedRepository; release: string } {
    const repo = failedBranch();
    repo.checkout('main');
    const release = repo.head;
    repo.commit({ 'app.js': withHeader(buggy) });
    return { repo, release };
  }
  function squash(repo: GatedRepository, name: string, edits: Edits, reviewer: Reviewer): void {
    repo.branch(name, 'main');
    repo.commit(edits);
    expect(repo.review(reviewer)).toMatchObject(pass);
    repo.checkout('main');
    repo.commit(edits);
  }
  const rewritten = withHeader(source('const total = prices.reduce(add, 1);'));

  test('that a later change rewrote without fixing it', () => {
    const { repo, release } = landed();
    squash(repo, 'attempt', { 'app.js': rewritten }, callsOpen);
    expect(repo.status({ base: release }).findings).toMatchObject([{ state: 'open' }]);
  });

  test('that was moved and then rewritten, until a change in the new file fixes it', () => {
    const { repo, release } = landed();
    squash(repo, 'move', { 'app.js': null, 'sum.js': withHeader(buggy) }, callsOpen);
    squash(repo, 'attempt', { 'sum.js': rewritten }, callsOpen);
    expect(repo.status({ base: release }).findings).toMatchObject([{ state: 'open', path: 'sum.js' }]);
    squash(repo, 'fix', { 'sum.js': withHeader(corrected) }, callsFixed);
    expect(repo.status({ base: release }).findings).toEqual([]);
  });
});
