import { readDiff, showChange } from '../change/shown.js';
import { listEntries } from '../git/entries.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { withScratch } from '../log/project.js';
import { expand } from '../log/record.js';
import { openWorkspace } from '../review/workspace.js';
import type { Context } from '../schema/options.js';
import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import type { LogRecord } from '../schema/record.js';
import type { Result } from '../schema/result.js';

/** What the page shows beside a result: the masked diff of the faulted files, and the rounds that led here. */
export async function illustrate(result: Result, context: Context): Promise<{ patches: Patch[]; rounds: LogRecord[] }> {
  const { change } = result;
  if (change === null) return { patches: [], rounds: [] };
  const { repository, project } = await openWorkspace(context);
  const log = openLog(project);
  const rounds = new Set(log.find([keys.id(result.id)], 1));
  for (const {
    stored: { review },
  } of rounds) {
    for (const earlier of review.previous ? log.find([keys.id(review.previous)], 1) : []) rounds.add(earlier);
  }

  const faulted = new Set(result.findings.map(({ path }) => path));
  const omitted = new Set(change.omitted.map(({ path }) => path));
  const patches = await withScratch(project.home, async (scratch) => {
    const entries = (await listEntries(repository, change.base_tree, change.tree)).filter(({ path }) =>
      faulted.has(path),
    );
    const span = { tree: change.tree, entries, unread: entries, files: new Map() };
    const policy = { isExcluded: (path: string) => omitted.has(path), maxBytes: 16 * 1024 ** 2, scratch };
    return (await readDiff(await showChange(repository, span, policy), 'base', policy.maxBytes)) ?? [];
  }).catch((error) => {
    // The tree of an old run may have been pruned. The page then says that it has no lines to show.
    if (error instanceof Problem && ['git_failed', 'too_large'].includes(error.reason)) return [];
    throw error;
  });
  return { patches, rounds: expand(log, [...rounds].reverse()).filter(({ review }) => !review.reused) };
}
