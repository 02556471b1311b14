// What most scenarios start from.
import { expect } from 'vitest';
import { GatedRepository } from './gate.js';
import { lines } from './repository.js';
import { reports } from './reviewers.js';

/** A file with these lines in its middle, from line 4 on. */
export function source(...middle: string[]): string {
  const top = ["import { load, save } from './store.js';", 'const settings = load();', 'const items = settings.items;'];
  return lines(...top, ...middle, 'save(settings);', 'console.log(items.length);', 'export default settings;');
}

export const original = source('const total = 0;');
export const buggy = source('const total = sum(items) + 1;');
export const corrected = source('const total = sum(items);');
export const withHeader = (text: string): string => `// A header\n${text}`;

export const pass = { verdict: 'pass' };
export const fail = { verdict: 'fail', findings: [{ state: 'open' }] };
export const inDoubt = { verdict: 'unverified', reason: 'in_doubt', findings: [{ state: 'open', in_doubt: true }] };

/** A branch whose one commit has failed a review, with a finding at app.js:4. */
export function failedBranch(): GatedRepository {
  const repo = new GatedRepository({ 'app.js': original, 'other.js': lines('other();') });
  repo.commit({ 'app.js': buggy });
  expect(repo.review(reports('app.js', 4))).toMatchObject(fail);
  return repo;
}

export function rebaseOntoHeader(repo: GatedRepository): void {
  repo.commitOn('main', { 'app.js': withHeader(original) });
  repo.rebase('main');
}
