import type { Environment } from '../schema/options.js';

// Hooks export the first group, which would point a child at the wrong index. The second reshapes diffs.
const local = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|IMPLICIT_WORK_TREE|CONFIG)$/;
const reshaping = /^GIT_(DIFF_OPTS|EXTERNAL_DIFF|GRAFT_FILE|\w+_PATHSPECS)$/;

export function withoutGitState(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !local.test(name) && !reshaping.test(name)));
}

/** Makes git ignore the user's and the machine's config. */
export const withoutGitConfig = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
