import { listEntries } from '../git/entries.js';
import type { Repository } from '../git/repository.js';
import { listPushed } from '../git/shared-ref.js';
import type { Logged } from '../log/log.js';
import { ABSENT } from '../schema/change.js';
import { type IsPublic, wordingsOf } from './wordings.js';

/**
 * Tells the bodies that may go to a remote. A body can quote any file that its reviewer saw, so the record in which
 * it first stands must be of content that the remote has. `sent` holds the bodies that are there already.
 */
export async function findPublicBodies(
  repository: Repository,
  remote: string,
  records: Logged[],
  sent: Set<string>,
): Promise<IsPublic> {
  const origins = new Map<string, Logged>();
  for (const record of records)
    for (const wording of wordingsOf(record.stored)) if (!origins.has(wording)) origins.set(wording, record);
  const waiting = [...new Set([...origins].flatMap(([wording, record]) => (sent.has(wording) ? [] : record)))];
  const pushed = await listPushed(
    repository,
    remote,
    waiting.map(({ base }) => base),
  );

  const cleared = new Set<Logged>();
  for (const record of waiting) if (await isPushed(repository, record, pushed)) cleared.add(record);
  return (wording) => sent.has(wording) || cleared.has(origins.get(wording) as Logged);
}

async function isPushed(repository: Repository, { tree, base }: Logged, pushed: Set<string>): Promise<boolean> {
  if (tree === null) return false;
  if (pushed.has(tree)) return true;
  if (base === null || !pushed.has(base) || !/^[0-9a-f]+$/.test(tree)) return false;
  // After a rebase, the same files are there in another tree. The reviewed one may have been pruned.
  const entries = await listEntries(repository, base, tree).catch(() => []);
  const kept = entries.filter(({ to }) => to !== ABSENT);
  return kept.length > 0 && kept.every(({ path, to }) => pushed.has(`${to.slice(7)} ${path}`));
}
