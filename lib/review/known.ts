import { hasSigners } from '../config/config.js';
import { type Assessment, assess, type Criteria, isSettled } from '../gate/assess.js';
import type { Logged } from '../log/log.js';
import { readSigningKey } from '../log/signature.js';
import type { ReviewerName } from '../schema/finding.js';
import { digest } from '../util/digest.js';
import { findMissingReviewers } from './deep.js';
import { type History, loadHistory } from './history.js';
import { canReuse, type Request, type Review, selectRecords } from './request.js';

/** What the log says of a change before the reviewer is asked. */
export interface Known extends History {
  criteria: Criteria;
  assessment: Assessment;
  /** Those of a deep review's three reviewers that have not read what is covered so far. */
  missingReviewers: ReviewerName[];
}

export async function readKnown({ context, target, request }: Review): Promise<Known> {
  // One earlier review is never enough for a deep one.
  const isEnough = (record: Logged): boolean => !request.isDeep && canReuse(request, record);
  const { focus, rules, model, effort, access } = request;
  const question = {
    focus: focus ? digest(focus) : undefined,
    rules: rules ? digest(rules.text) : undefined,
    model,
    effort,
    isDiffOnly: access === 'diff',
  };
  // A run that signs must not build on what a release will not count.
  const isSignedOnly = readSigningKey(context.env) !== null && hasSigners(target.config);
  const loaded = await loadHistory(context, target, isEnough, { config: target.config, isSignedOnly, question });
  const records = selectRecords(request, loaded.records);
  const reusable = records.filter((record) => canReuse(request, record));
  const reusableIds = new Set(reusable.map(({ id }) => id));
  const criteria: Criteria = {
    threshold: request.threshold,
    isExcluded: target.isExcluded,
    canCover: ({ id }) => reusableIds.has(id) || id === context.id,
  };
  const assessment = assess(records, loaded.range, criteria);
  const missingReviewers = findMissingReviewers(reusable, loaded.range, assessment, target.isExcluded);
  return { ...loaded, records, criteria, assessment, missingReviewers };
}

export function needsReviewer({ isDeep }: Request, { assessment, missingReviewers }: Known): boolean {
  return !isSettled(assessment) || (isDeep && missingReviewers.length > 0);
}
