// The rule of docs/reviews.md, one history at a time. What needs real git or the log's lookups is in test/review/.
import { describe, expect, test } from 'vitest';
import { GatedRepository } from './memory/gate.js';
import { type Edits, lines, type Scope } from './memory/repository.js';
import { callsFixed, callsOpen, reports, silent } from './memory/reviewers.js';
import {
  buggy,
  corrected,
  fail,
  failedBranch,
  inDoubt,
  original,
  pass,
  rebaseOntoHeader,
  source,
  withHeader,
} from './memory/stories.js';

describe('without an edit, a reviewer cannot call a finding fixed', () => {
  const histories: Record<string, (repo: GatedRepository) => Scope & { full?: boolean }> = {
    '--full': () => ({ full: true }),
    'another branch': (repo) => {
      repo.branch('fresh');
      return { full: true };
    },
    'another scope': () => ({ commit: 'HEAD', full: true }),
    'a clean rebase': (repo) => {
      repo.commitOn('main', { 'elsewhere.js': lines('elsewhere();') });
      repo.rebase('main');
      return { full: true };
    },
    'a rebase onto an edit of the same file': (repo) => {
      rebaseOntoHeader(repo);
      return {};
    },
    'a merge of main': (repo) => {
      repo.commitOn('main', { 'app.js': withHeader(original) });
      repo.merge('main');
      return {};
    },
    'a merge into main, among other work': (repo) => {
      repo.checkout('main');
      const release = repo.head;
      repo.commit({ 'elsewhere.js': lines('elsewhere();') });
      repo.merge('feature');
      return { base: release };
    },
  };

  test.each(Object.entries(histories))('after %s', (_, play) => {
    const repo = failedBranch();
    const id = repo.status().findings[0]?.id;
    const options = play(repo);
    expect(repo.review(callsFixed, options)).toMatchObject({
      verdict: 'fail',
      findings: [{ id, state: 'open' }],
      sent: expect.any(Array),
    });
    expect(repo.status({ base: options.base })).toMatchObject(fail);
  });

  test.each(['rebase', 'merge'] as const)('after a %s, where a review of one commit found it', (update) => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'doc.md': lines('Words') });
    repo.commit({ 'app.js': buggy });
    repo.review(reports('app.js', 4), { commit: 'HEAD' });
    repo.commitOn('main', { 'other.md': lines('More') });
    repo[update]('main');
    expect(repo.review(callsFixed)).toMatchObject(fail);
  });
});

describe('silence leaves a finding in doubt, and the next run asks again', () => {
  const histories: Record<string, (repo: GatedRepository) => void> = {
    'an edit of another file': (repo) => repo.write({ 'other.js': lines('edited();') }),
    'an amended edit of its line': (repo) => repo.amend({ 'app.js': source('const total = 1 + sum(items);') }),
    'a squash onto a new branch, with an edit': (repo) => {
      repo.branch('fresh', 'main');
      repo.commit({ 'app.js': withHeader(buggy) });
    },
  };

  test.each(Object.entries(histories))('after %s', (_, play) => {
    const repo = failedBranch();
    const id = repo.status().findings[0]?.id;
    play(repo);
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.status()).toMatchObject(inDoubt);
    expect(repo.review(callsOpen)).toMatchObject({ verdict: 'fail', findings: [{ id }], sent: [] });
    expect(repo.status()).toMatchObject(fail);
  });
});

describe('a finding is not forgotten', () => {
  test('when the content had passed before', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': buggy });
    expect(repo.review(silent)).toMatchObject(pass);
    repo.review(reports('app.js', 4), { full: true });
    expect(repo.review(silent)).toMatchObject({ ...fail, sent: null });
    expect(repo.status()).toMatchObject(fail);
  });

  test('when an incomplete answer calls it fixed', () => {
    const repo = failedBranch();
    repo.write({ 'app.js': corrected });
    const incomplete = repo.review((earlier) => ({ ...callsFixed(earlier, new Map()), complete: false }));
    expect(incomplete).toMatchObject({ verdict: 'unverified', findings: [{ state: 'open' }] });
    expect(repo.review(callsFixed)).toMatchObject(pass);
  });

  test('when its fix is undone', () => {
    const repo = failedBranch();
    const id = repo.status().findings[0]?.id;
    repo.commit({ 'app.js': corrected });
    expect(repo.review(callsFixed)).toMatchObject(pass);
    repo.commit({ 'app.js': buggy, 'other.js': lines('edited();') });
    expect(repo.status()).toMatchObject({ verdict: 'fail', findings: [{ id }] });
    expect(repo.review(silent)).toMatchObject({ reason: 'in_doubt', findings: [{ id }] });
  });

  test.each([
    ['taken out', source('use(input);', '// A comment')],
    ['moved below what it guards', source('use(input);', 'guard(input);')],
    ['commented out', source('/*', 'guard(input);', '*/', 'use(input);')],
  ])('when its guard is %s, on its branch or after the merge', (_, unguarded) => {
    const repo = new GatedRepository({ 'app.js': source() });
    repo.commit({ 'app.js': source('use(input);') });
    repo.review(reports('app.js', 4));
    repo.commit({ 'app.js': source('guard(input);', 'use(input);') });
    expect(repo.review(callsFixed)).toMatchObject(pass);
    const guarded = repo.head;

    repo.commit({ 'app.js': unguarded });
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.status()).toMatchObject(inDoubt);

    repo.checkout('main');
    repo.reset(guarded);
    repo.branch('later');
    repo.commit({ 'app.js': withHeader(unguarded) });
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.status()).toMatchObject(inDoubt);
  });

  const waysToLoseTheGuard: Record<string, (repo: GatedRepository) => void> = {
    'reverted, with other work on top': (repo) => repo.commit({ 'guard.js': null, 'more.js': lines('more();') }),
    'dropped before a rebase': (repo) => {
      repo.reset('HEAD^');
      rebaseOntoHeader(repo);
    },
  };

  test.each(Object.entries(waysToLoseTheGuard))('when its fix in another file is %s', (_, loseGuard) => {
    const repo = failedBranch();
    repo.commit({ 'guard.js': lines('guard(items);') });
    expect(repo.review(callsFixed)).toMatchObject(pass);
    loseGuard(repo);
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.status()).toMatchObject(inDoubt);
  });

  test('when uncommitted work on main moves to a branch, and a formatter wraps the line', () => {
    const repo = new GatedRepository({ 'app.js': source() });
    repo.checkout('main');
    repo.write({ 'app.js': source("charge(user, 'EUR', total)") });
    repo.review(reports('app.js', 4));
    repo.branch('work');
    repo.write({ 'app.js': source('charge(', '  user,', '  "EUR",', '  total,', ');') });
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.status()).toMatchObject(inDoubt);
  });

  test('when it is about removed code, and the branch is rebased and gets a new name', () => {
    const repo = new GatedRepository({ 'app.js': source('requireAdmin();') });
    repo.commit({ 'app.js': source() });
    repo.review(reports('app.js', 4));
    repo.commitOn('main', { 'app.js': withHeader(source('requireAdmin();')) });
    repo.rebase('main');
    repo.branch('renamed');
    expect(repo.review(silent)).toMatchObject(inDoubt);
  });

  test('when an earlier commit of a branch that passed fails on a removed guard', () => {
    const repo = new GatedRepository({ 'app.js': source('requireAdmin();') });
    repo.commit({ 'app.js': source() });
    repo.commit({ 'doc.md': lines('Words') });
    expect(repo.review(silent)).toMatchObject(pass);
    expect(repo.review(reports('app.js', 4), { commit: 'HEAD^' })).toMatchObject(fail);
    expect(repo.status()).toMatchObject(fail);
  });
});

describe('a fix is accepted', () => {
  const fixed = { verdict: 'pass', findings: [{ state: 'fixed' }] };

  test('when it only moves a line', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.write({ 'app.js': `${original}check(input);\n` });
    repo.review(reports('app.js', 8));
    repo.write({ 'app.js': `check(input);\n${original}` });
    expect(repo.review(callsFixed)).toMatchObject(fixed);
  });

  test('after a rebase', () => {
    const repo = failedBranch();
    repo.commit({ 'app.js': corrected });
    rebaseOntoHeader(repo);
    expect(repo.review(callsFixed)).toMatchObject(fixed);
    expect(repo.status()).toMatchObject(pass);
  });

  test('before a rebase, and is not asked about again', () => {
    const repo = failedBranch();
    repo.commit({ 'app.js': corrected });
    expect(repo.review(callsFixed)).toMatchObject(fixed);
    rebaseOntoHeader(repo);
    expect(repo.review(silent)).toMatchObject({ verdict: 'pass', findings: [] });
    expect(repo.status()).toMatchObject(pass);
  });

  test('in another file, across a rebase and later work', () => {
    const repo = failedBranch();
    repo.commit({ 'other.js': lines('guard(items);') });
    repo.commitOn('main', { 'elsewhere.js': lines('elsewhere();') });
    repo.rebase('main');
    expect(repo.review(callsFixed)).toMatchObject(fixed);
    expect(repo.status()).toMatchObject(pass);
    repo.commit({ 'later.js': lines('later();') });
    expect(repo.review(silent)).toMatchObject(pass);
    expect(repo.status()).toMatchObject(pass);
  });

  test('in another file, on a branch that had merged another before the finding', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.branch('side');
    repo.commit({ 'side.js': lines('side();') });
    repo.checkout('feature');
    repo.commit({ 'app.js': buggy });
    repo.merge('side');
    repo.review(reports('app.js', 4));
    repo.commit({ 'guard.js': lines('guard(items);') });
    expect(repo.review(callsFixed)).toMatchObject(fixed);
  });

  test.each(['app.js', 'guard.js'])('in %s, although the reviewer was silent about it once', (path) => {
    const repo = failedBranch();
    repo.commit({ [path]: `guard(items);\n${buggy}` });
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.review(callsFixed)).toMatchObject({ ...fixed, sent: [] });
    expect(repo.status()).toMatchObject(pass);
  });
});

describe('the verdict belongs to the content', () => {
  test('going back restores the PASS, and going forward the FAIL', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': corrected });
    repo.review(silent);
    repo.commit({ 'caller.js': lines('print(total);') });
    expect(repo.review(reports('caller.js', 1))).toMatchObject(fail);
    repo.revert();
    expect(repo.status()).toMatchObject(pass);
    expect(repo.review(silent)).toMatchObject({ ...pass, sent: null });
    repo.revert();
    expect(repo.status()).toMatchObject(fail);
    expect(repo.review(silent)).toMatchObject({ ...fail, sent: null });
  });

  test('a commit does not fail for a file that it does not touch, and deleting that file is a fix', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'bad.js': buggy });
    repo.commit({ 'mine.js': lines('fine();') });
    expect(repo.review(reports('bad.js', 4))).toMatchObject(fail);
    expect(repo.review(callsOpen, { commit: 'HEAD' })).toMatchObject(pass);
    repo.commit({ 'bad.js': null, 'mine.js': lines('finer();') });
    expect(repo.review(callsFixed)).toMatchObject(pass);
    expect(repo.status()).toMatchObject(pass);
  });

  test('a dismissed finding stays dismissed across a rebase', () => {
    const repo = failedBranch();
    repo.dismissAll();
    rebaseOntoHeader(repo);
    expect(repo.review(silent)).toMatchObject({ verdict: 'pass', findings: [{ state: 'dismissed', line_start: 5 }] });
  });
});

describe('only what is unread is sent', () => {
  test.each(['rebase', 'merge'] as const)('after a %s over one of three reviewed files: that file', (update) => {
    const repo = new GatedRepository({ 'a.js': original, 'b.js': original, 'c.js': original });
    repo.commit({ 'a.js': corrected, 'b.js': corrected, 'c.js': corrected });
    repo.review(silent);
    repo.commitOn('main', { 'b.js': withHeader(original), 'elsewhere.js': lines('elsewhere();') });
    repo[update]('main');
    expect(repo.status()).toMatchObject({ reason: 'not_covered' });
    expect(repo.review(silent)).toMatchObject({ ...pass, sent: ['b.js'] });
    expect(repo.status()).toMatchObject(pass);
  });

  test('on the top of a stack whose branches were each reviewed: nothing', () => {
    const repo = new GatedRepository({ 'app.js': source() });
    repo.commit({ 'app.js': source('one();') });
    repo.review(silent);
    repo.branch('top');
    repo.commit({ 'app.js': source('one();', 'two();'), 'top.js': lines('top();') });
    repo.review(silent, { base: 'feature' });
    expect(repo.review(silent)).toMatchObject({ ...pass, sent: null });
  });

  test('a review does not cover some of its files without the others', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.write({ 'use.js': lines('use(input);'), 'guard.js': lines('guard(input);') });
    repo.review(silent);
    repo.write({ 'guard.js': null });
    expect(repo.status()).toMatchObject({ reason: 'not_covered' });
    expect(repo.review(silent)).toMatchObject({ ...pass, sent: ['guard.js'] });
  });
});

describe('code that moves', () => {
  const bug = 'return items[count + 1];';
  const withCaller = () => new GatedRepository({ 'app.js': source(), 'caller.js': lines('run(input);') });

  test.each<[string, Edits, Edits]>([
    ['a renamed file', { 'new.js': source(bug) }, { 'new.js': null, 'pay.js': withHeader(source(bug)) }],
    ['another file', { 'app.js': source(bug) }, { 'app.js': source(), 'helper.js': lines(bug) }],
  ])('a finding that points at a caller follows its cause into %s', (_, first, moved) => {
    const repo = withCaller();
    repo.write(first);
    repo.review(reports('caller.js', 1));
    repo.write(moved);
    expect(repo.review(silent)).toMatchObject(inDoubt);
    expect(repo.status()).toMatchObject(inDoubt);
  });

  test('an untracked file that is renamed and edited keeps its finding', () => {
    const repo = withCaller();
    repo.write({ 'a.js': buggy });
    repo.review(reports('a.js', 4));
    repo.write({ 'a.js': null, 'b.js': withHeader(buggy) });
    expect(repo.review(silent)).toMatchObject({ reason: 'in_doubt', findings: [{ path: 'b.js' }] });
  });

  test('moving a line after a rebase is a fix', () => {
    const repo = new GatedRepository({ 'app.js': source('use(input);') });
    repo.commit({ 'app.js': source('use(input);', 'guard(input);') });
    repo.review(reports('app.js', 5));
    repo.commitOn('main', { 'app.js': withHeader(source('use(input);')) });
    repo.rebase('main');
    repo.commit({ 'app.js': withHeader(source('guard(input);', 'use(input);')) });
    expect(repo.review(callsFixed)).toMatchObject(pass);
  });

  test('a guard that was edited and merged is still missed when a later branch takes it out', () => {
    const repo = withCaller();
    repo.commit({ 'app.js': source('use(input);') });
    repo.review(reports('app.js', 4));
    for (const guard of ['guard(input);', 'guard(input); // Needed']) {
      repo.commit({ 'app.js': `// ${guard.length}\n${source(guard, 'use(input);')}` });
      expect(repo.review(callsFixed)).toMatchObject(pass);
    }
    repo.checkout('main');
    repo.merge('feature');
    repo.branch('later');
    repo.commit({ 'app.js': `// 23\n${source('use(input);')}` });
    expect(repo.review(silent)).toMatchObject(inDoubt);
  });
});

describe('reviews of single commits', () => {
  test('a finding that a later, reviewed commit removed is in doubt, until one review of the branch', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': buggy });
    repo.commit({ 'app.js': corrected });
    repo.review(silent, { commit: 'HEAD' });
    repo.review(reports('app.js', 4), { commit: 'HEAD^' });
    expect(repo.status()).toMatchObject({ ...inDoubt, next: 'codex-review review' });
    expect(repo.review(callsFixed)).toMatchObject({ ...pass, sent: [] });
    expect(repo.status()).toMatchObject(pass);
  });

  test('a finding on removed code outlasts a rebase and a passing review of another commit', () => {
    const repo = new GatedRepository({ 'app.js': source('requireAdmin();') });
    repo.commit({ 'app.js': source() });
    repo.review(reports('app.js', 4));
    repo.commit({ 'doc.md': lines('Words') });
    repo.commitOn('main', { 'app.js': withHeader(source('requireAdmin();')) });
    repo.rebase('main');
    expect(repo.review(silent, { commit: 'HEAD' })).toMatchObject(pass);
    expect(repo.review(silent)).toMatchObject(inDoubt);
  });
});
