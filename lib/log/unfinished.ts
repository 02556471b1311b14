// A run writes its record at its end. If it is killed before that, what its finished parts reported must not be lost.
// So each such answer is also saved here as a record of its own, which counts as part of the log until the run has
// written its real record and removes it.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { StoredRecord } from '../schema/record.js';
import { type Project, privateFolder, projectFolders } from '../state/project.js';
import { listIfPresent, readIfPresent } from '../util/files.js';
import { replaceFile } from '../util/replace-file.js';
import { readLine } from './line.js';

const unfinishedFolder = 'unfinished';

/** Returns the function that removes the record again. */
export function saveUnfinished(project: Project, record: StoredRecord): () => void {
  const file = join(privateFolder(join(project.folder, unfinishedFolder)), `${record.review.id}.json`);
  replaceFile(file, JSON.stringify(record), { mode: 0o600 });
  return () => rmSync(file, { force: true });
}

/** Each record with the folder of the project that has it. */
export function readUnfinished(project: Project): { folder: string; record: StoredRecord }[] {
  const found: { folder: string; record: StoredRecord }[] = [];
  for (const folder of projectFolders(project)) {
    for (const name of listIfPresent(join(folder, unfinishedFolder))) {
      const line = readLine(readIfPresent(join(folder, unfinishedFolder, name))?.toString() ?? '');
      if (line.kind === 'record') found.push({ folder, record: line.record });
    }
  }
  return found;
}
