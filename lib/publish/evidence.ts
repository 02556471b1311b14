import { attachToRelease } from '../forges/github-repository.js';
import { openGithubRepository } from '../forges/locate.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import { explain } from './explain.js';

/** Attaches the page to the result's release on GitHub. If that fails, the result is no longer a PASS. */
export async function attachEvidence(result: Result, page: string, caller: Caller): Promise<Result> {
  const failWith = (problem: Problem): Result => ({ ...result, ...verdictOf(problem) });
  const tag = result.evidence?.tag;
  if (!tag)
    return failWith(new Problem('usage', '--publish needs a tag.', 'Run `codex-review release TAG --publish`.'));
  try {
    await attachToRelease(await openGithubRepository(caller), tag, 'codex-review-evidence.html', page);
    return { ...result, publication: { posted: true, warnings: [] } };
  } catch (error) {
    return failWith(
      new Problem('forge_failed', explain('The release passed, but its evidence was not attached', error, caller)),
    );
  }
}
