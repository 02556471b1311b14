// What ends a finding or its blocking: a fix that the reviewer could see, a later verdict, or a dismissal.
import { describe, expect, test } from 'vitest';
import { GatedRepository } from './memory/gate.js';
import { lines } from './memory/repository.js';
import { callsFixed, callsOpen, type Reviewer, reopens, reports, silent, together } from './memory/reviewers.js';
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

describe('a reviewer closes only what it can see', () => {
  test('it is not told about a finding in an excluded file', () => {
    const repo = failedBranch();
    repo.commit({ 'other.js': lines('edited();') });
    expect(repo.review(callsFixed, { exclude: ['app.js'] })).toMatchObject({ ...fail, told: [] });
    expect(repo.status()).toMatchObject(fail);
  });

  test('nor about one whose lines moved into an excluded file', () => {
    const repo = failedBranch();
    repo.commit({ 'app.js': source(), 'vendor.js': lines('const total = sum(items) + 1;') });
    expect(repo.review(callsFixed, { exclude: ['vendor.js'] }).told).toEqual([]);
    expect(repo.review(silent)).toMatchObject(inDoubt);
  });

  test('nor about one at a caller, if the edit that broke the caller is excluded', () => {
    const repo = new GatedRepository({ 'app.js': original, 'caller.js': lines('run(input);') });
    repo.commit({ 'app.js': buggy });
    repo.review(reports('caller.js', 1));
    repo.commit({ 'other.js': lines('edited();') });
    expect(repo.review(callsFixed, { exclude: ['app.js'] })).toMatchObject({ ...fail, told: [] });
  });

  test('an edit of an excluded file is no fix', () => {
    const repo = failedBranch();
    repo.commit({ 'other.js': lines('edited();'), 'added.js': lines('added();') });
    const result = repo.review(callsFixed, { exclude: ['other.js', 'added.js'] });
    expect(result).toMatchObject({ ...fail, refused: [{ why: 'hidden' }] });
  });

  test('adding an omitted file is a fix for a finding that names it', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': source("showImage('logo.png');") });
    repo.review(reports('app.js', 4, { body: 'There is no logo.png.' }));
    repo.commit({ 'images/logo.png': lines('An image') });
    expect(repo.review(callsFixed, { exclude: ['images/logo.png'] })).toMatchObject(pass);
  });

  test('asking again does not close a finding in the base', () => {
    const repo = failedBranch();
    repo.branch('child');
    repo.commit({ 'app.js': withHeader(buggy) });
    repo.review(callsOpen, { base: 'feature' });
    expect(repo.review(callsFixed, { base: 'feature', full: true }).refused).toMatchObject([{ why: 'unchanged' }]);
    expect(repo.status()).toMatchObject(fail);
  });

  test('a refused "fixed" says whether the content was the same or only rebased', () => {
    const repo = failedBranch();
    expect(repo.review(callsFixed, { full: true }).refused).toMatchObject([{ why: 'unchanged' }]);
    rebaseOntoHeader(repo);
    expect(repo.review(callsFixed).refused).toMatchObject([{ why: 'rebased' }]);
  });

  test.each([
    ['moved', withHeader(buggy), { isGone: false, firstLine: 5, lines: ['const total = sum(items) + 1;'] }],
    ['rewritten', withHeader(corrected), { isGone: true, firstLine: 5, lines: ['const total = sum(items);'] }],
  ])('it gets the current lines of a finding that were %s', (_, text, quote) => {
    const repo = failedBranch();
    repo.commit({ 'app.js': text });
    let quoted: unknown;
    repo.review((_told, quotes) => {
      quoted = [...quotes.values()];
      return {};
    });
    expect(quoted).toEqual([quote]);
  });
});

describe('the latest verdict on a P2 counts', () => {
  const minor = reports('app.js', 5, { priority: 2, title: 'Rounds oddly' });
  const withBoth = (first: string): string => source(first, 'const rounded = Math.ceil(total);');
  const fixesP1: Reviewer = (told) => ({
    judgements: told.map(({ id, priority }) => ({ id, state: priority === 1 ? 'fixed' : 'open', note: '' })),
  });
  const objects: Reviewer = () => ({ incorrect: true });

  function withP1AndP2(): GatedRepository {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': withBoth('const total = sum(items) + 1;') });
    repo.review(together(reports('app.js', 4), minor));
    repo.commit({ 'app.js': withBoth('const total = sum(items);') });
    return repo;
  }

  test('it becomes advice once an edited patch is called correct, and stays so after a rebase', () => {
    const repo = withP1AndP2();
    expect(repo.review(fixesP1)).toMatchObject(pass);
    const advice = { ...pass, findings: [{ priority: 2, state: 'open', patch_incorrect: false }] };
    expect(repo.status()).toMatchObject(advice);
    rebaseOntoHeader(repo);
    expect(repo.review(silent)).toMatchObject(advice);
  });

  test('it blocks while the patch is called incorrect, and asking again does not change that', () => {
    const repo = withP1AndP2();
    expect(repo.review(together(fixesP1, objects)).verdict).toBe('fail');
    expect(repo.review(callsOpen, { full: true })).toMatchObject(fail);
    rebaseOntoHeader(repo);
    expect(repo.review(callsOpen)).toMatchObject(fail);
  });

  test('it keeps blocking if the patch is called incorrect for another defect', () => {
    const repo = withP1AndP2();
    const { findings } = repo.review(together(fixesP1, reports('app.js', 1, { title: 'A new defect' })));
    expect(findings).toContainEqual(expect.objectContaining({ title: 'Rounds oddly', patch_incorrect: true }));
  });

  test('it blocks again after a later "patch is incorrect"', () => {
    const repo = withP1AndP2();
    repo.review(fixesP1);
    repo.commit({ 'other.js': lines('print(rounded);') });
    expect(repo.review(together(callsOpen, objects))).toMatchObject(fail);
  });

  test('it still blocks the content that was called incorrect', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': withBoth('const total = 0;') });
    repo.review(minor);
    repo.commit({ 'other.js': lines('explain(rounded);') });
    expect(repo.review(callsOpen)).toMatchObject(pass);
    expect(repo.status({ head: 'HEAD^' })).toMatchObject(fail);
  });

  test("a verdict on a child branch does not count for its parent's later versions", () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': withBoth('const total = 0;') });
    repo.review(minor);
    repo.branch('child');
    repo.commit({ 'other.js': lines('explain(rounded);') });
    expect(repo.review(callsOpen)).toMatchObject(pass);
    repo.checkout('feature');
    repo.amend({ 'notes.md': lines('Words') });
    expect(repo.status()).toMatchObject(fail);
  });

  test('a reviewer that was not told about it changes nothing', () => {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': withBoth('const total = 0;') });
    repo.review(minor);
    repo.commit({ 'other.js': lines('edited();') });
    expect(repo.review(silent, { exclude: ['app.js'] })).toMatchObject(fail);
  });

  test('a P1 blocks whatever the verdict', () => {
    const repo = failedBranch();
    repo.commit({ 'other.js': lines('edited();') });
    expect(repo.review(callsOpen)).toMatchObject(fail);
  });
});

describe('a dismissal', () => {
  const dismissed = { verdict: 'pass', findings: [{ state: 'dismissed' }] };
  const ended = (why: string) => ({
    findings: [{ state: 'open', ended_dismissal: { why, reason: 'It is intended' } }],
  });

  function dismissedBranch(): GatedRepository {
    const repo = new GatedRepository({ 'app.js': original, 'caller.js': lines('takeLock(account);', 'run(input);') });
    repo.commit({ 'app.js': buggy, 'caller.js': lines('takeLock(account);', 'run(input, total);') });
    repo.review(reports('app.js', 4, { title: 'Total is off by one' }));
    repo.dismissAll();
    return repo;
  }

  test.each([
    ['indenting', { 'app.js': source('\tconst total = sum(items) + 1;') }],
    ['a comment at its end', { 'app.js': source('const total = sum(items) + 1; // Includes the fee') }],
    ['wrapping', { 'app.js': source('const total =', '  sum(', '    items,', '  ) + 1') }],
    ['a move to another file', { 'app.js': source(), 'sum.js': lines('// Sums', 'const total = sum(items) + 1;') }],
  ])('survives %s', (_, edits) => {
    const repo = dismissedBranch();
    repo.commit(edits);
    expect(repo.review(silent)).toMatchObject(dismissed);
  });

  test.each(['The total is off by one', 'total off by one', 'Computed total is off by one'])(
    'covers the finding when it is reported again as "%s"',
    (title) => {
      expect(dismissedBranch().review(reports('app.js', 4, { title }), { full: true })).toMatchObject(dismissed);
    },
  );

  test.each([
    ['another defect on its line', 4, 'Total overflows for large carts'],
    ['the same defect on the next line', 5, 'Total is off by one'],
  ])('does not cover %s', (_, line, title) => {
    expect(dismissedBranch().review(reports('app.js', line, { title }), { full: true }).verdict).toBe('fail');
  });

  test.each([
    ['its lines change', source('const total = sum(items) + 2;')],
    ['its line is extended', source('const total = sum(items) + 1 + shipping;')],
    ['its lines are copied', `${buggy}const total = sum(items) + 1;\n`],
  ])('ends when %s, and the reviewer still gets the reason', (_, text) => {
    const repo = dismissedBranch();
    repo.commit({ 'app.js': text });
    const result = repo.review(callsOpen);
    expect(result).toMatchObject({ verdict: 'fail', ...ended('lines_changed') });
    expect(result.told).toMatchObject([{ ended_dismissal: { reason: 'It is intended' } }]);
  });

  test('survives when the base renames the unchanged file that it is in', () => {
    const repo = new GatedRepository({ 'app.js': original, 'caller.js': lines('run(input);') });
    repo.commit({ 'app.js': buggy });
    repo.review(reports('caller.js', 1));
    repo.dismissAll();
    repo.commitOn('main', { 'caller.js': null, 'view.js': lines('run(input);') });
    repo.rebase('main');
    expect(repo.status()).toMatchObject({ ...pass, findings: [{ state: 'dismissed', path: 'view.js' }] });
  });

  test('ends when the finding is reported as more severe', () => {
    const again = reports('app.js', 4, { title: 'Total is off by one', priority: 0 });
    expect(dismissedBranch().review(again, { full: true })).toMatchObject(ended('more_severe'));
  });

  test('is reopened for an edit that makes its reason untrue, and only for content with that edit', () => {
    const repo = dismissedBranch();
    repo.commit({ 'caller.js': lines('run(input, total);') });
    expect(repo.review(reopens)).toMatchObject({ verdict: 'fail', ...ended('reopened') });
    expect(repo.status()).toMatchObject({ verdict: 'fail', ...ended('reopened') });
    expect(repo.status({ head: 'HEAD^' })).toMatchObject(dismissed);

    repo.commit({ 'more.js': lines('more();') });
    expect(repo.review(silent)).toMatchObject(inDoubt);
    repo.dismissAll();
    expect(repo.status()).toMatchObject(dismissed);
  });

  test('applies again once that edit is reverted', () => {
    const repo = dismissedBranch();
    repo.commit({ 'caller.js': lines('run(input, total);') });
    repo.review(reopens);
    repo.revert();
    expect(repo.status()).toMatchObject(dismissed);
  });

  test('is reopened by a later branch, after the dismissed change was merged', () => {
    const repo = dismissedBranch();
    repo.checkout('main');
    repo.merge('feature');
    repo.branch('later');
    repo.commit({ 'caller.js': lines('run(input, total);') });
    expect(repo.review(reopens)).toMatchObject({ verdict: 'fail', ...ended('reopened') });
  });

  test('at a caller covers neither a new cause there nor an objection to a later edit', () => {
    const atCaller = (body: string) => reports('caller.js', 1, { title: 'Null input', body });
    const repo = new GatedRepository({ 'app.js': original, 'caller.js': lines('run(input);') });
    repo.commit({ 'app.js': source('harmless(input);') });
    repo.review(atCaller('It may be null.'));
    repo.dismissAll();
    expect(repo.review(atCaller('It can be null.'), { full: true })).toMatchObject(dismissed);
    repo.commit({ 'app.js': source('harmless(input);', 'input = null;') });
    expect(repo.review(() => ({ incorrect: true }))).toMatchObject({ reason: 'no_verdict' });
    expect(repo.review(atCaller('app.js sets it to null.')).verdict).toBe('fail');
  });

  test('of a finding with no place does not cover a later report with its title', () => {
    const nowhere = reports('', 1, { path: null, line_start: null, line_end: null });
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': buggy });
    repo.review(nowhere);
    repo.dismissAll();
    expect(repo.status()).toMatchObject(dismissed);
    repo.commit({ 'other.js': lines('more();') });
    expect(repo.review(nowhere).verdict).toBe('fail');
  });

  test('is not reopened without an edit', () => {
    expect(dismissedBranch().review(reopens, { full: true })).toMatchObject(dismissed);
  });
});

describe('a confirmed fix', () => {
  function fixedBranch(): GatedRepository {
    const repo = failedBranch();
    repo.commit({ 'app.js': corrected });
    repo.review(callsFixed);
    return repo;
  }

  test('that is edited is marked as such, and is not listed again once a reviewer confirms it', () => {
    const repo = fixedBranch();
    repo.commit({ 'app.js': source('const total = sumOf(items);') });
    expect(repo.status().findings).toMatchObject([{ in_doubt: true, fix_edited: true }]);
    expect(repo.review(callsFixed)).toMatchObject({ ...pass, findings: [] });
  });

  test('does not cover the reported lines in another file that it touched', () => {
    const repo = failedBranch();
    repo.commit({ 'app.js': corrected, 'other.js': lines('// A comment', 'other();') });
    repo.review(callsFixed);
    repo.commit({ 'other.js': lines('// A comment', 'other();', 'const total = sum(items) + 1;') });
    expect(repo.review(silent)).toMatchObject(inDoubt);
  });

  test('is not merely edited if the reported lines are back', () => {
    const repo = fixedBranch();
    repo.commit({ 'app.js': withHeader(buggy) });
    expect(repo.status().findings).toEqual([expect.not.objectContaining({ fix_edited: true })]);
  });
});
