// Uncommitted content is frozen into a scratch folder, and is gone when the command ends unless it is kept.
import { isSecretFile } from '../change/omissions.js';
import { blobOf } from '../git/blobs.js';
import type { Folders } from '../git/freeze.js';
import { type Repository, withObjectStore } from '../git/repository.js';
import type { Entry } from '../schema/change.js';
import { keepObjects, removeObjects } from '../state/objects.js';
import { findReports } from '../state/reports.js';
import type { Checkout } from './checkout.js';
import type { Target } from './target.js';

/** The arguments for `freeze`, and a repository that can read what it writes. */
export function prepareFreezing(
  { repository, project }: Checkout,
  scratch: string,
): { repository: Repository; folders: Folders } {
  const folders = { scratch, home: project.home, reports: findReports(project.home, repository.root) };
  return { repository: withObjectStore(repository, scratch), folders };
}

/** Keeps a change's trees, and those of its files that `isWanted` takes, so that later commands can read them. */
export function keepFrozen({ project, folders, change }: Target, isWanted: (path: string) => boolean): void {
  if (change.source === 'commit') return;
  const unwanted = new Set(blobsOf(change.entries));
  for (const blob of blobsOf(change.entries.filter(({ path }) => isWanted(path)))) unwanted.delete(blob);
  keepObjects(project, folders.scratch, unwanted);
}

/** Keeps the files of these findings, which a report quotes after the command has ended. */
export function keepForReport(target: Target, findings: { path: string | null }[]): void {
  const paths = new Set(findings.map(({ path }) => path));
  if (paths.size > 0) keepFrozen(target, (path) => paths.has(path) && !isSecretFile(path));
}

/** Removes these files' frozen content now, so that a run that is killed later cannot leave it behind. */
export function discardFrozen(
  { folders, change }: Pick<Target, 'folders' | 'change'>,
  isUnwanted: (path: string) => boolean,
): void {
  const stillNeeded = new Set(blobsOf(change.entries.filter(({ path }) => !isUnwanted(path))));
  const blobs = blobsOf(change.entries.filter(({ path }) => isUnwanted(path)));
  removeObjects(
    folders.scratch,
    blobs.filter((blob) => !stillNeeded.has(blob)),
  );
}

function blobsOf(entries: Entry[]): string[] {
  return entries.flatMap(({ to }) => blobOf(to) ?? []);
}
