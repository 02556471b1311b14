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
  /** Its entries against each of its parents. */
  diffs: Entry[][];
}
