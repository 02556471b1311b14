// A review of the working tree includes untracked files. If one of them is then left out of the commit, the reviewer
// must see it go, because the commit may need it. That would be a waste of money for a mere scratch file.
import { posix } from 'node:path';
import { hasSourceExtension } from '../change/omissions.js';
import type { Range } from '../coverage/range.js';
import type { Repository } from '../git/repository.js';
import { tryGit } from '../git/run.js';
import type { Logged } from '../log/log.js';
import { ABSENT } from '../schema/change.js';

// Code can be loaded without being named, as conftest.py or another file of a Go package is. So we go by a list of
// names that no tool gives a meaning to.
const scratchPatterns = [
  /\.(log|tmp|bak|orig|rej|swp)$/,
  /(^|\/)(notes?|todo|plan)\.(md|txt)$/,
  /(^|\/)\.?scratch[^/]*(\/|$)/,
  // The rest count only at the root, because deeper down they can be routes, modules or test data.
  /^\.?te?mp\//,
  /^(?!.*(requirements|constraints|cmakelists|robots|runtime))[^/]+\.(md|txt|out|patch|diff)$/,
  /^(te?mp|debug|notes?|todo|untitled|playground|repro|wip)[-_ ]?\d*(\.([cm]?[jt]s|py|sh|json|csv))?$/,
];
const mostFiles = 20;

/** The records without their entries for scratch files that the range lacks, and that none of its files names. */
export async function dropScratchFiles(repository: Repository, range: Range, records: Logged[]): Promise<Logged[]> {
  const inRange = new Set([...range.entries, ...range.commits.flatMap(({ edits }) => edits)].map(({ path }) => path));
  const candidates = new Set<string>();
  for (const { entries } of records.filter(({ committed }) => !committed)) {
    for (const { path, from } of entries) {
      if (from === ABSENT && !inRange.has(path) && looksLikeScratch(path)) candidates.add(path);
    }
  }

  const unused = new Set<string>();
  for (const path of [...candidates].slice(-mostFiles))
    if (!(await isNamedIn(repository, range, path))) unused.add(path);
  if (unused.size === 0) return records;
  return records.map((record) =>
    record.committed ? record : { ...record, entries: record.entries.filter(({ path }) => !unused.has(path)) },
  );
}

function looksLikeScratch(path: string): boolean {
  return scratchPatterns.some((pattern) => pattern.test(path.toLowerCase()));
}

async function isNamedIn(repository: Repository, { baseCommit, tree }: Range, path: string): Promise<boolean> {
  const { name, base, ext } = posix.parse(path);
  // An import leaves out the extension, and names only the folder of an index file.
  const isModule = hasSourceExtension(path) && ext !== '.md';
  const words = isModule ? [name, posix.basename(posix.dirname(path))].filter((word) => word !== '.') : [base];
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  const args = ['diff-tree', '-r', '--name-only', `-G${pattern}`, baseCommit ?? repository.emptyTree, tree];
  const { ok, stdout } = await tryGit(repository, args);
  return !ok || stdout.length > 0;
}
