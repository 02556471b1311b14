import { describe, expect, test } from 'vitest';
import { isSameDefect } from '../../lib/findings/same-defect.js';
import { GatedRepository } from '../gate/memory/gate.js';
import { callsFixed, reports, together } from '../gate/memory/reviewers.js';
import { buggy, original, source } from '../gate/memory/stories.js';

const titled = (title: string, body = '') => ({ title, body });

describe('two reports describe the same defect', () => {
  test.each([
    ['in another case, with "the"', titled('Loop reads past end'), titled('The loop reads past the end')],
    ['with other word endings', titled('Handle missing files'), titled('Handles a missing file')],
    ['with one more word', titled('Null input crashes'), titled('Null input crashes parser')],
    [
      "where each body has the other title's words",
      titled('Cart total overflows', 'The sum wraps around.'),
      titled('Cart total wraps around', 'It overflows.'),
    ],
    [
      'where the bodies say the same',
      titled(
        'Guard the loop bound',
        'When i equals items.length, items[i] is undefined, so total() throws for every cart.',
      ),
      titled(
        'Off-by-one in loop',
        'total() throws for every cart, because items[i] is undefined once i equals items.length.',
      ),
    ],
  ])('%s', (_, a, b) => {
    expect(isSameDefect(a, b)).toBe(true);
    expect(isSameDefect(b, a)).toBe(true);
  });
});

describe('two reports stay apart', () => {
  test.each([
    ['with no word in common', titled('Name could be clearer'), titled('SQL injection')],
    ['with one word exchanged', titled('Missing null check on user'), titled('Missing auth check on user')],
    ['where one adds a second defect', titled('SQL injection'), titled('SQL injection and missing tenant check')],
    ['with the same short body', titled('Query is slow', 'It breaks.'), titled('Query leaks rows', 'It breaks.')],
    ['in a script with no spaces', titled('空指针'), titled('内存泄漏')],
  ])('%s', (_, a, b) => {
    expect(isSameDefect(a, b)).toBe(false);
    expect(isSameDefect(b, a)).toBe(false);
  });
});

describe('on one line', () => {
  const minor = { priority: 3, title: 'Total is off by one', body: 'It shows in the log.' };
  const severe = { priority: 0, title: 'The charged total is off by one', body: 'Every customer overpays.' };

  function reviewedWith(first: Parameters<typeof reports>[2]): GatedRepository {
    const repo = new GatedRepository({ 'app.js': original });
    repo.commit({ 'app.js': buggy });
    repo.review(reports('app.js', 4, first));
    return repo;
  }

  test.each([
    ['the minor report', minor, severe],
    ['the severe report', severe, minor],
  ])('a merged finding has the most severe wording, if %s came first', (_, first, second) => {
    const repo = reviewedWith(first);
    const id = repo.status().findings[0]?.id;
    const expected = [{ id, ...severe, also: [{ title: minor.title, body: minor.body }] }];
    expect(repo.review(reports('app.js', 4, second), { full: true }).findings).toMatchObject(expected);
    expect(repo.status().findings).toMatchObject(expected);
  });

  test('a different defect is a finding of its own', () => {
    const repo = reviewedWith({ priority: 3, title: 'Name could be clearer' });
    const result = repo.review(reports('app.js', 4, { priority: 0, title: 'SQL injection' }), { full: true });
    expect(result.findings).toMatchObject([
      { priority: 0, title: 'SQL injection', also: [] },
      { priority: 3, title: 'Name could be clearer', also: [] },
    ]);
  });

  test('two similar reports in one answer are two findings', () => {
    const repo = reviewedWith(minor);
    const result = repo.review(together(reports('app.js', 4, severe), reports('app.js', 4, minor)), { full: true });
    expect(result.findings).toMatchObject([severe, minor]);
  });

  test('a similar report beside "fixed" is a new finding', () => {
    const repo = reviewedWith(minor);
    repo.commit({ 'app.js': source('const total = sum(items) - 1;') });
    const result = repo.review(together(callsFixed, reports('app.js', 4, severe)));
    expect(result.findings).toMatchObject([{ state: 'fixed' }, { state: 'open', title: severe.title }]);
  });
});

test('the same title far away in the file is a second finding', () => {
  const repo = new GatedRepository();
  repo.commit({ 'app.js': source(...Array.from({ length: 20 }, (_, index) => `charge(order${index});`)) });
  repo.review(reports('app.js', 4));
  expect(repo.review(reports('app.js', 20), { full: true }).findings).toHaveLength(2);
});

test.each([
  ['a path in the wrong folder', 'src/App.js', 4, ''],
  ['a line past the end, where the body quotes the code', 'app.js', 99, 'See `sum(items) + 1`.'],
  ['a line past the end', 'app.js', 99, ''],
])('the place of a report with %s is corrected', (_, path, line, body) => {
  const repo = new GatedRepository({ 'app.js': original });
  repo.commit({ 'app.js': buggy });
  expect(repo.review(reports(path, line, { body })).findings).toMatchObject([{ path: 'app.js', line_start: 4 }]);
});
