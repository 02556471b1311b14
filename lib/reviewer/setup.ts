import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type CheckedCodex, setUpCodex } from '../codex/access.js';
import { locateCodex } from '../codex/binary.js';
import { listCheckouts } from '../git/worktrees.js';
import type { CheckoutOrFolder } from '../run/checkout.js';
import type { Context } from '../run/context.js';
import type { Access } from '../schema/result.js';

/** How a review, a consult or `doctor` wants Codex to run. */
export interface ReviewerOptions {
  context: Context;
  checkout: CheckoutOrFolder;
  scratch: string;
  /** The further folders that the user's own config lets the reviewer read. */
  read: string[];
  model: string | undefined;
  profile: string | undefined;
  effort: string;
}

/**
 * Starts to find Codex, and to check whether the reviewer can have the access that is wanted. It calls no model.
 * The caller can do other work meanwhile, and need not await the promise if it turns out to have nothing to ask.
 */
export function checkSetup(options: ReviewerOptions, wanted: Access): Promise<CheckedCodex> {
  const checking = runCheck(options, wanted);
  const ended = checking.catch(() => {});
  // The check's processes must end before their scratch folder is removed.
  options.context.defer(() => ended);
  return checking;
}

/** For a dry run, which also works where Codex does not. It then shows the access that is wanted. */
export function expectedAccess(checking: Promise<CheckedCodex>, wanted: Access): Promise<Access> {
  return checking.then(
    ({ access }) => access,
    () => wanted,
  );
}

/** What the reviewer's shell must not read. The repository's other checkouts have secret files of their own. */
export function privateFolders({ root, repository, project }: CheckoutOrFolder): string[] {
  return [root, project.home, ...(repository ? listCheckouts(repository) : [])];
}

async function runCheck(options: ReviewerOptions, wanted: Access): Promise<CheckedCodex> {
  const { context, checkout, read, profile, scratch } = options;
  const launch = locateCodex(join(scratch, randomUUID()), context.env, profile);
  return setUpCodex(launch, wanted, { private: privateFolders(checkout), mustRead: read }, context.signal);
}
