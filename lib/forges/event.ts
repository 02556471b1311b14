import { readFileSync } from 'node:fs';
import type { Environment } from '../schema/options.js';

/** The fields that we read of the event that started a GitHub workflow. */
export interface GithubEvent {
  repository?: { default_branch?: string };
  pull_request?: { number?: number; head?: { sha?: string } };
  issue?: { number?: number; pull_request?: object };
  merge_group?: { head_sha: string; base_sha: string; base_ref?: string };
  inputs?: { pr?: string; tag?: string };
  /** Who caused the event. */
  sender?: { id: number; login: string };
  /** The commit that the branch had before a push. */
  before?: string;
}

export function readGithubEvent({ GITHUB_EVENT_PATH: file }: Environment): GithubEvent {
  return file ? JSON.parse(readFileSync(file, 'utf8')) : {};
}
