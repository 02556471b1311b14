import { describe, expect, test } from 'vitest';
import { createAnchor, findWhereAdded, relocate } from '../../lib/findings/anchor.js';
import { fingerprintOf } from '../../lib/findings/fingerprint.js';
import type { ReportedFinding } from '../../lib/schema/evidence.js';
import { GatedRepository } from '../gate/memory/gate.js';
import { type Edits, lines, Repository } from '../gate/memory/repository.js';
import { reports } from '../gate/memory/reviewers.js';

const bug = 'return inventory[count + 1];';

const anchorAt = (line: number | null, file: string[]) =>
  createAnchor(file, { path: 'app.js', line_start: line, line_end: line });

describe('an anchor', () => {
  test('counts the copies of its lines, in any layout', () => {
    expect(anchorAt(1, [bug, 'next();', '    return inventory[ count+1 ]'])).toMatchObject({ lines: 1, copies: 2 });
  });

  test('is distinct only if its lines are unusual', () => {
    expect(anchorAt(1, [bug])).toMatchObject({ distinct: true });
    expect(anchorAt(1, ['const total ='])).toMatchObject({ distinct: false });
  });

  test.each([
    ['no line', null],
    ['a blank line', 2],
    ['a line past the end', 9],
  ])('does not exist for %s', (_, line) => {
    expect(anchorAt(line, [bug, '  ', 'next();'])).toBeNull();
  });

  test('is never the hash of a single word', () => {
    expect(anchorAt(1, ['hunter2', 'next();'])).toMatchObject({ fingerprint: fingerprintOf('hunter2 next') });
    expect(anchorAt(2, ['first();', 'hunter2'])).toMatchObject({
      fingerprint: fingerprintOf('first hunter2'),
      offset: 1,
    });
    expect(anchorAt(1, ['hunter2'])).toBeNull();
  });
});

describe('a reported line', () => {
  const buggy = lines('one();', 'two();', 'three();', bug);

  /** A report on line 4 of new.js, and the range after these further edits. */
  function reportThenEdit(edits: Edits) {
    const repo = new GatedRepository({ 'old.js': lines('old();') });
    repo.write({ 'new.js': buggy });
    repo.review(reports('new.js', 4));
    repo.write(edits);
    return { range: repo.range(), report: repo.records[0]?.reports[0] as ReportedFinding };
  }

  test.each<[string, Edits, string, number]>([
    ['down its file', { 'new.js': `// A header\n${buggy}` }, 'new.js', 5],
    ['to the nearest of its copies', { 'new.js': `${bug}\n${buggy}` }, 'new.js', 5],
    ['into a renamed file', { 'new.js': null, 'renamed.js': buggy }, 'renamed.js', 4],
    ['into another file, with a new indent', { 'new.js': null, 'old.js': lines('old();', `  ${bug}`) }, 'old.js', 2],
  ])('is followed %s', (_, edits, path, line) => {
    const { range, report } = reportThenEdit(edits);
    expect(relocate(range, report)).toEqual({ path, line_start: line, line_end: line });
  });

  test('has no place once it is rewritten', () => {
    const { range, report } = reportThenEdit({ 'new.js': lines('return inventory[count];') });
    expect(relocate(range, report)).toBeUndefined();
  });

  test('is brought in by a change that adds it, and not by one whose base has it', () => {
    const { range, report } = reportThenEdit({});
    expect(findWhereAdded(range, report)).toBe('new.js');

    const later = new Repository({ 'new.js': buggy });
    later.write({ 'new.js': `// A header\n${buggy}` });
    expect(findWhereAdded(later.range(), report)).toBeUndefined();
  });
});
