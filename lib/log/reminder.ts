import { emptyRecord, type RecordedReview } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import type { StoredRecord } from '../schema/record.js';
import { createResult } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { createRecord } from './create.js';

/** The content that a record is about. */
export type Content = Pick<RecordedReview, 'changeKey' | 'tree' | 'base' | 'head' | 'branch'> & { baseTree: string };

/**
 * A record that ties findings to content, where the log could not find that out by itself. It covers nothing.
 * With `unanswered`, those findings are in doubt there until a reviewer judges them. With `reports`, they are open.
 */
export function createReminder(
  { baseTree, ...content }: Content,
  evidence: Partial<Pick<RecordedReview, 'unanswered' | 'reports'>>,
): StoredRecord {
  const findings: Finding[] = evidence.reports?.map(({ finding }) => finding) ?? [];
  const change = {
    base: 'its base',
    merge_base: content.base,
    base_tree: baseTree,
    tree: content.tree ?? '',
    files: 0,
    omitted: [],
    masked: [],
  };
  const result = createResult({
    id: digest([content.changeKey, evidence]).slice(0, 12),
    mode: 'review',
    verdict: 'unverified',
    reason: 'in_doubt',
    message: 'No reviewer ran. This record only says which earlier findings count against this content.',
    recommendation: 'Run `codex-review status` because it judges the content as it is now.',
    fail_on: 'auto',
    change,
    findings,
  });
  const review = { ...emptyRecord, ...content, ...evidence, committed: true };
  return createRecord(result, { review, head: null, dirty: false, startedAt: new Date().toISOString() });
}
