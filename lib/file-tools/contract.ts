// What passes between a review, the file tools' server and its workers.

export const versions = ['head', 'base', 'reviewed'] as const;
export type Version = (typeof versions)[number];

/** A path in the reviewer's folder that leads somewhere else. */
export interface Link {
  path: string;
  target: string;
}

/** Everything that the tools may show. */
export interface Content {
  /** The working folder that Codex names to the model, which may put it in front of a path. */
  root: string;
  /** The location of the copy's repository. */
  copy: string;
  /** Empty for a consult outside a repository. */
  commits: Partial<Record<Version, string>>;
  /** Folders that are read from the disk. Each target is a real path. */
  folders: Link[];
  /** Installed packages that are really folders of the repository. Each target is relative to its root. */
  workspaceLinks: Link[];
}

export type Call =
  | { tool: 'read_file'; path: string; start?: number; end?: number; version?: Version }
  | { tool: 'search'; pattern: string; globs?: string[]; context?: number; version?: Version }
  | { tool: 'list_files'; globs?: string[] };

export interface Reply {
  text: string;
  isError: boolean;
}

/** A mistake in a call. Its message goes to the model. */
export class ToolError extends Error {}
