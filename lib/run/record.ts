import { currentBranch } from '../git/base.js';
import { isDirty, whoIsThis } from '../git/repository.js';
import { appendLines, toLines } from '../log/append.js';
import { createRecord, type RecordParts } from '../log/create.js';
import { readSigningKey, signRecord } from '../log/signature.js';
import { emptyRecord } from '../schema/evidence.js';
import type { StoredRecord } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { noteCommit } from '../state/identity.js';
import { logFile } from '../state/project.js';
import { findLinks } from '../util/ci-links.js';
import { type CheckoutOrFolder, withCleanupDeadline } from './checkout.js';
import type { Context } from './context.js';

/** Appends a run to its branch's log file. */
export async function appendRecord(
  context: Context,
  checkout: CheckoutOrFolder,
  result: Result,
  parts: Partial<RecordParts> = {},
): Promise<void> {
  const { proposed } = checkout.project;
  if (proposed) {
    // The cost goes into the record of the `fix`, which is logged whether or not its patch is ever applied.
    proposed.push(await buildRecord(context, checkout, { ...result, usage: { ...noTokens, cost_usd: 0 } }, parts));
    return;
  }
  const record = await buildRecord(context, checkout, result, parts);
  await appendLines(logFile(checkout.project, record.review.branch), toLines([record]));
  const firstCommit = result.change?.merge_base ?? checkout.repository?.head?.commit;
  if (firstCommit) noteCommit(checkout.project, firstCommit);
}

/** Adds what the checkout says about a run: the branch, the user and the state of HEAD. */
export async function buildRecord(
  context: Context,
  { repository }: CheckoutOrFolder,
  result: Result,
  parts: Partial<RecordParts>,
): Promise<StoredRecord> {
  const { review = emptyRecord } = parts;
  const links = findLinks(context.env);
  const record = createRecord(result, {
    ...parts,
    review: { ...review, branch: review.branch ?? (repository && currentBranch(repository)) },
    details: { by: repository && whoIsThis(repository), ...(links && { links }), ...parts.details },
    head: repository?.head ?? null,
    dirty: parts.dirty ?? (repository !== null && (await isDirty(withCleanupDeadline(repository)))),
    startedAt: new Date(context.startedAt).toISOString(),
  });
  const countsForGate = result.fail_on !== null || review.dismissal !== null;
  const key = countsForGate ? readSigningKey(context.env) : null;
  return key ? signRecord(record, key) : record;
}
