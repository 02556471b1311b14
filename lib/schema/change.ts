/** One version of a file, as "mode:blob". */
export type FileVersion = string;

/** The version of a file that is not there. */
export const ABSENT: FileVersion = '';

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
