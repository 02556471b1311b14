import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { isSecretFile } from './omissions.js';
import { findSecrets, masker } from './secrets.js';

const limits = { entries: 10_000, fileBytes: 1024 ** 2, totalBytes: 32 * 1024 ** 2 };

interface FolderFile {
  path: string;
  text: string;
}

/**
 * For a consult outside a repository: the folder's text files, nearest first, up to a limit. Hidden folders, links,
 * secret files and the state folder stay behind.
 */
export function readFolder(source: string, stateFolder: string): { files: FolderFile[]; isWhole: boolean } {
  const files: FolderFile[] = [];
  let [entries, bytes] = [0, 0];
  const hasRoom = (): boolean => entries < limits.entries && bytes < limits.totalBytes;
  const folders = ['.'];
  for (const folder of folders) {
    for (const entry of unlessUnreadable(() => readdirSync(join(source, folder), { withFileTypes: true })) ?? []) {
      if (!hasRoom()) break;
      entries++;
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name) && join(source, path) !== stateFolder)
        folders.push(path);
      if (!entry.isFile() || isSecretFile(path)) continue;
      const file = join(source, path);
      const text = unlessUnreadable(() =>
        statSync(file).size > limits.fileBytes ? undefined : readFileSync(file, 'latin1'),
      );
      if (text === undefined || text.includes('\0')) continue;
      files.push({ path, text });
      bytes += text.length;
    }
    if (!hasRoom()) break;
  }
  return { files, isWhole: hasRoom() };
}

export async function copyFolder(files: FolderFile[], target: string): Promise<void> {
  const mask = masker(await findSecrets(files));
  for (const { path, text } of files) {
    mkdirSync(dirname(join(target, path)), { recursive: true });
    writeFileSync(join(target, path), mask(text, path), 'latin1');
  }
}

// What the user cannot read is no part of the question.
function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
