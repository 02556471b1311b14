import { describe, expect, test } from 'vitest';
import { findCoverage } from '../../lib/coverage/coverage.js';
import { versionAt } from '../../lib/coverage/range.js';
import { ABSENT } from '../../lib/schema/change.js';
import type { RecordedReview } from '../../lib/schema/evidence.js';
import { GatedRepository } from '../gate/memory/gate.js';
import { lines } from '../gate/memory/repository.js';
import { silent } from '../gate/memory/reviewers.js';

const [v0, v1, v2] = [lines('zero();'), lines('one();'), lines('two();')];

const start = (): GatedRepository => new GatedRepository({ 'app.js': v0 });
const coverageOf = (repo: GatedRepository, records = repo.records) => findCoverage(records, repo.range(), () => false);
const currentVersion = (repo: GatedRepository, path: string): string => versionAt(repo.range(), 'head', path);

describe('a file is covered', () => {
  test('by reviews that lead from its base version to its current one', () => {
    const repo = start();
    for (const text of [v1, v2]) {
      repo.commit({ 'app.js': text });
      repo.review(silent, { commit: 'HEAD' });
    }
    expect(coverageOf(repo)).toEqual({ unread: [], chain: repo.records, unreadCommits: [] });
  });

  test('by a review of the same versions in other commits', () => {
    const repo = start();
    repo.commit({ 'app.js': v2 });
    repo.review(silent);
    repo.branch('again', 'main');
    repo.commit({ 'app.js': v1 });
    repo.commit({ 'app.js': v2 });
    expect(coverageOf(repo)).toMatchObject({ unread: [] });
  });

  test('by a review that also saw a dropped file, together with the review that saw it dropped', () => {
    const repo = start();
    repo.write({ 'app.js': v1, 'scratch.js': v1 });
    repo.review(silent);
    repo.write({ 'scratch.js': null });
    repo.review(silent);
    expect(coverageOf(repo)).toMatchObject({ unread: [], chain: repo.records });
  });
});

describe('a file is unread', () => {
  test('from its base version, if nothing was reviewed', () => {
    const repo = start();
    const base = currentVersion(repo, 'app.js');
    repo.commit({ 'app.js': v1 });
    expect(coverageOf(repo)).toMatchObject({
      unread: [{ path: 'app.js', from: base }],
      chain: [],
      unreadCommits: [{ id: repo.head }],
    });
  });

  test('from the version that was reviewed, even if an amend has replaced that commit', () => {
    const repo = start();
    repo.commit({ 'app.js': v1 });
    repo.review(silent);
    const reviewed = currentVersion(repo, 'app.js');
    repo.amend({ 'app.js': v2 });
    expect(coverageOf(repo)).toMatchObject({ unread: [{ path: 'app.js', from: reviewed }] });
  });

  test('in a commit that was skipped, and the review of the next commit still counts', () => {
    const repo = start();
    repo.commit({ 'app.js': v1 });
    const skipped = { id: repo.head, version: currentVersion(repo, 'app.js') };
    repo.commit({ 'app.js': v2 });
    repo.review(silent, { commit: 'HEAD' });
    expect(coverageOf(repo)).toMatchObject({
      unread: [{ path: 'app.js', reviewedSince: [{ from: skipped.version }] }],
      unreadCommits: [{ id: skipped.id }],
    });
  });

  test('if a review saw it and it has been dropped, because the other files may rely on it', () => {
    const repo = start();
    repo.write({ 'app.js': v1, 'guard.js': lines('guard();') });
    repo.review(silent);
    repo.write({ 'guard.js': null });
    expect(coverageOf(repo)).toMatchObject({ unread: [{ path: 'guard.js', to: ABSENT }] });
  });

  test('if its review did not complete', () => {
    const repo = start();
    repo.write({ 'app.js': v1 });
    repo.review(silent);
    const incomplete = repo.records.map((record) => ({ ...record, covered: false }));
    expect(coverageOf(repo, incomplete)).toMatchObject({ unread: [{ path: 'app.js' }], unreadCommits: [null] });
  });

  test('if its review excluded it, unless it is still excluded', () => {
    const repo = start();
    repo.write({ 'app.js': v1 });
    repo.review(silent);
    const records = repo.records.map((record) => ({ ...record, excluded: ['app.js'] }));
    expect(coverageOf(repo, records)).toMatchObject({ unread: [{ path: 'app.js' }] });
    expect(findCoverage(records, repo.range(), (path) => path === 'app.js')).toMatchObject({ unread: [] });
  });

  test('if a review saw only its rename, and none saw its lines', () => {
    const repo = start();
    repo.commit({ 'draft.js': v1 });
    repo.commit({ 'draft.js': null, 'final.js': v1 });
    repo.review(silent, { commit: 'HEAD' });
    const asRename = (record: RecordedReview): RecordedReview => ({
      ...record,
      entries: record.entries.map((entry) => ({ ...entry, whole: false })),
    });
    expect(coverageOf(repo, repo.records.map(asRename))).toMatchObject({ unread: [{ path: 'final.js' }] });
    expect(coverageOf(repo)).toMatchObject({ unread: [] });
  });
});
