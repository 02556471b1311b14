import { describe, expect, test } from 'vitest';
import { collectFixes, containsFix, containsPartOfFix, type Fix, undoesFix } from '../../lib/findings/fixes.js';
import { GatedRepository } from '../gate/memory/gate.js';
import { type Edits, lines, Repository } from '../gate/memory/repository.js';
import { callsFixed, reports } from '../gate/memory/reviewers.js';

const [start, guard, use, leak] = ['start(job);', 'guard(input);', 'use(input);', 'print(password);'];
const end = ['finish(job);', 'report(job);'];
const buggy = lines(start, use, ...end, leak);
/** The fix adds the guard and removes the leak. */
const corrected = lines(start, guard, use, ...end);

/** A branch on which a reviewer found a bug in app.js, and called it fixed after these edits. */
function fixedBy(edits: Edits): { repo: GatedRepository; fix: Fix } {
  const repo = new GatedRepository();
  repo.commit({ 'app.js': buggy });
  repo.review(reports('app.js', 2));
  repo.commit(edits);
  repo.review(callsFixed);
  return { repo, fix: collectFixes(repo.records)[0] as Fix };
}

describe('content contains a fix', () => {
  test.each([
    ['as the reviewer saw it', corrected],
    ['after an edit elsewhere in the file', `// A header\n${corrected}`],
    ['with blank lines and trailing spaces', lines(start, '', `${guard}  `, use, ...end)],
  ])('%s', (_, text) => {
    const { repo, fix } = fixedBy({ 'app.js': corrected });
    repo.write({ 'app.js': text });
    expect(containsFix(repo.range(), 'head', fix)).toBe(true);
  });
});

describe('content no longer contains a fix', () => {
  test.each([
    ['when an added line is gone', lines(start, use, ...end)],
    ['when an added line has moved', lines(start, use, guard, ...end)],
    ['when a removed line is back, in any layout', lines(start, guard, use, ...end, 'print(', '  password,', ')')],
    ['when the file is deleted', null],
  ])('%s', (_, text) => {
    const { repo, fix } = fixedBy({ 'app.js': corrected });
    repo.write({ 'app.js': text });
    expect(containsFix(repo.range(), 'head', fix)).toBe(false);
  });

  test('when one of its two files is gone, although a part of it is left', () => {
    const { repo, fix } = fixedBy({ 'app.js': corrected, 'guard.js': lines('export const guard = check;') });
    repo.write({ 'guard.js': null });
    expect(containsFix(repo.range(), 'head', fix)).toBe(false);
    expect(containsPartOfFix(repo.range(), fix)).toBe(true);
  });

  test('after any edit of its file, if it was too large to record line by line', () => {
    const rewritten = lines(...Array.from({ length: 200 }, (_, index) => `step(${index});`));
    const { repo, fix } = fixedBy({ 'app.js': rewritten });
    expect(fix.files?.get('app.js')).toMatchObject({ lines: null });
    repo.write({ 'app.js': `// A header\n${rewritten}` });
    expect(containsFix(repo.range(), 'head', fix)).toBe(false);
  });
});

test('a later change undoes a fix in its base by taking the guard out, and not by editing the file', () => {
  const { fix } = fixedBy({ 'app.js': corrected });
  const later = new Repository({ 'app.js': corrected });
  later.write({ 'app.js': `// A header\n${corrected}` });
  expect(undoesFix(later.range(), fix)).toBe(false);
  later.write({ 'app.js': lines(start, use, ...end) });
  expect(undoesFix(later.range(), fix)).toBe(true);
});

describe('a fix that is edited, and called fixed again', () => {
  function upheld(): GatedRepository {
    const { repo } = fixedBy({ 'app.js': corrected });
    repo.commit({ 'app.js': corrected.replace(guard, 'guardStrictly(input);') });
    repo.review(callsFixed);
    return repo;
  }

  test('closes the findings of the first fix, which its record only names', () => {
    const repo = upheld();
    const [first, second] = collectFixes(repo.records) as [Fix, Fix];
    expect(second.record.fix).toMatchObject({ findings: [], upholds: [first.record.id] });
    expect(second.findings).toEqual(first.findings);
    repo.write({ 'later.js': lines('later();') });
    expect(containsFix(repo.range(), 'head', second)).toBe(true);
  });

  test('counts only for the content that the reviewer saw, if the record of the first fix is missing', () => {
    const repo = upheld();
    const [orphan] = collectFixes(repo.records.slice(-1)) as [Fix];
    expect(containsFix(repo.range(), 'head', orphan)).toBe(true);
    repo.write({ 'later.js': lines('later();') });
    expect(containsFix(repo.range(), 'head', orphan)).toBe(false);
  });
});
