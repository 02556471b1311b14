/** One version of a file, as "mode:blob". */
export type FileVersion = string;

/** The version of a file that is not there. */
export const ABSENT: FileVersion = '';

export function modeOf(version: FileVersion): string {
  return version.slice(0, 6);
}

/** The id of the blob, or of a submodule's commit. */
export function idOf(version: FileVersion): string {
  return version.slice(7);
}

/** These are the starts of the empty blob's id, in SHA-1 and in SHA-256. */
export function isEmptyFile(version: FileVersion): boolean {
  return /:(e69de29bb2d1d643|473a0f4c3be8a936)/.test(version);
}

/** One file's part of a change. */
export interface Entry {
  path: string;
  from: FileVersion;
  to: FileVersion;
}

export interface Commit {
  id: string;
  tree: string;
  subject: string;
  parents: string[];
  /** What it changed itself. A merge edits only the files that it takes from none of its parents. */
  edits: Entry[];
}

/** One version of a file, with its path. The path decides whether a reviewer may see it. */
export interface VersionedFile {
  path: string;
  version: FileVersion;
}

/** The text of files as a reviewer may see it: with secrets masked, and without binary or secret files. */
export interface Texts {
  /** Null if the file is omitted, or its content is no longer stored. It throws if the file was not loaded. */
  linesOf: (path: string, version: FileVersion) => string[] | null;
}
