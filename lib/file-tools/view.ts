import { statSync } from 'node:fs';
import { posix } from 'node:path';
import { inspect, isBinary } from '../change/content.js';
import { type Blob, blobOf, visitBlobs } from '../git/blobs.js';
import { openCopy } from '../git/copy.js';
import { listFiles } from '../git/entries.js';
import type { FileVersion } from '../schema/change.js';
import { type Content, ToolError, type Version } from './contract.js';
import { findOnDisk, readFromDisk, walkDisk } from './disk.js';
import type { PathFilter } from './globs.js';

/** A file that the reviewer may read: a blob of the copy, or a file in one of the folders on disk. */
export type File = { path: string; blob: string } | { path: string; location: string };

/** One version of the reviewer's folder. */
export interface View {
  /** Throws a `ToolError` unless the path is a file that the reviewer may read. */
  find: (path: string) => Promise<File>;
  list: (filter: PathFilter) => File[];
  /** Calls `visit` for each file. The text is null for a binary file, and undefined for one that is too large to read. */
  read: (files: File[], visit: (file: File, text: string | null | undefined) => void) => Promise<void>;
}

export const largestFile = 32 * 1024 ** 2;
const mostLinks = 16;

/** The copy is read through git's objects, so no path or link in it can lead to the disk. */
export async function openView(content: Content, version: Version): Promise<View> {
  const git = openCopy(content.copy, process.env);
  const commit = content.commits[version];
  if (commit === undefined && version !== 'head') throw new ToolError(`There is no version "${version}" here.`);
  const tracked = commit === undefined ? new Map<string, FileVersion>() : await listFiles(git, commit);

  // Replaces the first link in a path with its target. Returns null if the path has no link.
  const followLink = async (path: string): Promise<string | null> => {
    const segments = path.split('/');
    for (let length = 1; length <= segments.length; length++) {
      const start = segments.slice(0, length).join('/');
      let target = content.workspaceLinks.find((link) => link.path === start)?.target;
      if (tracked.get(start)?.startsWith('120000')) {
        await visitBlobs(git, [blobOf(tracked.get(start) as string) as string], 4096, (_, { bytes }) => {
          const text = bytes.toString();
          target = posix.isAbsolute(text) ? text : posix.join(posix.dirname(start), text);
        });
      }
      if (target !== undefined) return posix.join(target, ...segments.slice(length));
    }
    return null;
  };

  const find = async (path: string): Promise<File> => {
    let resolved = path;
    for (let links = 0; ; links++) {
      const target = await followLink(resolved);
      if (target === null) break;
      if (links === mostLinks) throw new ToolError('That path has a loop of links.');
      resolved = target;
    }
    const blob = blobOf(tracked.get(resolved) ?? '');
    if (blob !== undefined) return { path, blob };
    const location = findOnDisk(content.folders, resolved);
    if (location !== null && statSync(location).isFile()) return { path, location };

    const isFolder = location !== null || [...tracked.keys()].some((file) => file.startsWith(`${resolved}/`));
    if (isFolder || resolved === '.') throw new ToolError('That is not a file. For a folder, use list_files.');
    // A link that leads outside gets the same answer, so that the reviewer cannot learn what exists there.
    throw new ToolError(`There is no such file in the version "${version}".`);
  };

  const list = (filter: PathFilter): File[] => {
    const files: File[] = [];
    for (const [path, fileVersion] of tracked) {
      const blob = blobOf(fileVersion);
      if (blob !== undefined && filter.matches(path)) files.push({ path, blob });
    }
    for (const folder of content.folders) {
      for (const file of walkDisk(content.folders, filter.startsIn(folder.path))) {
        if (filter.matches(file.path) && !tracked.has(file.path)) files.push(file);
      }
    }
    return files;
  };

  const read: View['read'] = async (files, visit) => {
    const inCopy = Map.groupBy(
      files.filter((file) => 'blob' in file),
      (file) => file.blob,
    );
    await visitBlobs(git, [...inCopy.keys()], largestFile, (id, blob) => {
      for (const file of inCopy.get(id) ?? []) visit(file, textOf(file.path, blob));
    });
    for (const file of files) {
      if ('location' in file) visit(file, textOf(file.path, readFromDisk(file.location, largestFile)));
    }
  };

  return { find, list, read };
}

/** Numbered as git numbers them: only a line feed ends a line. */
export function splitLines(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

function textOf(path: string, blob: Blob | null): string | null | undefined {
  if (blob === null || blob.size > largestFile) return undefined;
  const content = inspect(blob);
  if (isBinary(path, content)) return null;
  // Without its NUL bytes, the ASCII in a UTF-16 file is readable. The diff shows such a file in the same way.
  return new TextDecoder().decode(blob.bytes).replace(/^\uFFFD{2}|\0/g, '');
}
