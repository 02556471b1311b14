import type { Push } from '../commands/push.js';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';

const zeros = /^0+$/;
const exempt = /^refs\/(tags|notes|codex-review)\//;

/** The branches in a push. Git writes "local-ref local-oid remote-ref remote-oid" for each ref. */
export function parsePushes(input: string, remote: string): Push[] {
  return (input.match(/[^\n]+/g) ?? []).flatMap((row) => {
    // The local ref is whatever the user typed, and may hold spaces.
    const [, local = '', commit = '', ref = '', before = ''] =
      /^(.+) ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})$/.exec(row.trim()) ?? [];
    if (commit === '')
      throw new Problem(
        'usage',
        `This is not a line of a pre-push hook's input: ${row}`,
        'Pass on the input that git gives the hook.',
      );
    if (zeros.test(commit) || exempt.test(ref)) return [];
    return {
      remote,
      branch: ref.replace(/^refs\/heads\//, ''),
      head: commit,
      local,
      before: zeros.test(before) ? undefined : before,
    };
  });
}

/** The pre-commit framework passes one ref, in variables. It leaves FROM and TO out when the root commit is pushed. */
export function pushFromPreCommit(env: Environment): Push[] | null {
  const { PRE_COMMIT_REMOTE_BRANCH: ref, PRE_COMMIT_LOCAL_BRANCH: local = 'HEAD' } = env;
  if (!ref) return null;
  if (exempt.test(ref)) return [];
  const remote = env.PRE_COMMIT_REMOTE_NAME ?? 'origin';
  return [
    {
      remote,
      branch: ref.replace(/^refs\/heads\//, ''),
      head: env.PRE_COMMIT_TO_REF || local,
      local,
      before: env.PRE_COMMIT_FROM_REF || undefined,
    },
  ];
}
