import { fetchMissingBranches } from '../ci/fetch.js';
import { passIfEmpty, withToken } from '../ci/job.js';
import { readTrigger } from '../ci/trigger.js';
import { hasSigners } from '../config/config.js';
import { refuseAmbiguous, resolveCommit } from '../git/base.js';
import { listRemotes } from '../git/repository.js';
import { findPreviousTag } from '../release/previous-tag.js';
import { verifyCommand } from '../release/terms.js';
import { findCommitBeforeBump } from '../release/version-bump.js';
import { openCheckout } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import { splitInput } from '../run/context.js';
import { runCommand } from '../run/result.js';
import { type Caller, parseOptions, type ReleaseOptions, releaseOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { status } from './status.js';
import { sync } from './sync.js';

/** `status` for everything between the last release and `tag`, or else HEAD. */
export function release({ tag: given, ...input }: ReleaseOptions & Caller & { tag?: string }): Promise<Result> {
  const [asked, caller] = splitInput(input);
  return runCommand('status', caller, async (started) => {
    const options = parseOptions(releaseOptions, asked);
    const context = { ...started, env: { ...started.env, CI_DEFAULT_BRANCH: readTrigger(started.env).defaultBranch } };
    const { repository } = await openCheckout(withToken(context));
    await refuseAmbiguous(repository, given ?? 'HEAD');
    const commit = await resolveCommit(repository, given ?? 'HEAD');
    const name = given?.replace(/^refs\/tags\//, '');
    const tag = repository.refs.has(`refs/tags/${name}`) ? name : undefined;
    const base = options.base ?? `refs/tags/${await findPreviousTag(repository, commit, tag)}`;

    if (!options.offline && listRemotes(repository).length > 0) {
      // A tag's job may lack the default branch, which has the config.
      await fetchMissingBranches(repository, [context.env.CI_DEFAULT_BRANCH]);
      await sync({ ...withToken(context), fetchOnly: true });
    }
    const { config } = await loadConfig(await openCheckout(context), context.env);
    const signed = options.signed || hasSigners(config);
    const { cwd, env, signal } = context;
    const { exclude, only, failOn } = options;
    const judge = (head: string): Promise<Result> =>
      status({ cwd, env, signal, base, head, exclude, only, failOn, signed });

    let result = await judge(commit);
    const bumps: string[] = [];
    for (let head = commit; result.reason === 'not_covered';) {
      const parent = await findCommitBeforeBump(repository, head);
      if (parent === undefined) break;
      bumps.push(`Commit ${head.slice(0, 7)} changes only the version number, and needs no review.`);
      head = parent;
      result = passIfEmpty(await judge(head));
    }
    result.notes.push(...bumps);
    // `npm publish` and the like ship the working tree, and not the commit.
    if (given === undefined && result.verdict === 'pass') {
      const edits = await status({ cwd, env, signal, uncommitted: true, exclude, only, failOn, signed });
      const advice = 'The working tree differs from HEAD. To check only the commit, run `codex-review release HEAD`.';
      if (edits.verdict !== 'pass' && edits.reason !== 'no_changes') return { ...edits, notes: [advice] };
    }
    if (!result.evidence) return result;
    const range = { tag: tag ?? commit, base: base.replace(/^refs\/tags\//, '') };
    const command = verifyCommand(range, { threshold: result.fail_on ?? 'auto', signed, exclude, only });
    return { ...result, evidence: { ...result.evidence, tag: tag ?? null, command } };
  });
}
