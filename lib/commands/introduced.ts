import { commitOnTop } from '../git/base.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import type { Checkout } from '../run/checkout.js';
import type { Finding } from '../schema/finding.js';
import type { Caller } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { findings } from './findings.js';
import { status } from './status.js';

/** The content at an earlier moment. */
interface Start {
  tree: string;
  commit: string | null;
  at: string;
}

/** Those of a review's blocking findings that were caused by the edits since `start`. With no start, all of them. */
export async function listIntroduced(
  { repository, project }: Checkout,
  caller: Caller,
  start: Start | null,
  result: Result,
): Promise<Finding[]> {
  const blocking = result.findings.filter((finding) => finding.blocking);
  // That content may have been pruned.
  const head =
    start && (await commitOnTop(repository, start.tree, start.commit, 'The start of the turn').catch(() => null));
  if (!start || !head) return blocking;

  // The log knows which content a finding counts against, so we ask it about the content at the start.
  const base = result.change?.merge_base ?? repository.emptyTree;
  const [before, now, verdictBefore] = await Promise.all([
    findings({ ...caller, base, head }),
    findings({ ...caller, base }),
    status({ ...caller, base, head }),
  ]);
  const { chain = [] } = verdictBefore;
  // A review from this turn may be the first to have read part of that content, and its findings there are old bugs.
  const wasReviewed = chain.length > 0 && chain.every(({ timestamp }) => timestamp < start.at);
  const log = openLog(project);

  const wasThere = (id: string): boolean => {
    const old = before.findings.find((finding) => finding.id === id);
    if (!old) return false;
    // An edit can break old lines, as by removing their guard. If those had been reviewed, the edit is the cause.
    const isNewlyReported = log.find([keys.finding(id)]).every(({ stored }) => stored.timestamp >= start.at);
    if (wasReviewed && isNewlyReported) return false;
    if (!old.in_doubt) return true;
    // The finding's file was edited, so the log is in doubt, and the reported lines decide.
    const lines = linesOf(old);
    return lines !== undefined && lines === linesOf(now.findings.find((finding) => finding.id === id));
  };
  return blocking.filter(({ id }) => !wasThere(id));
}

function linesOf(finding: Finding | undefined): string | undefined {
  const { excerpt, line_start: first, line_end: last } = finding ?? {};
  if (!excerpt || !first) return undefined;
  return excerpt.lines.slice(first - excerpt.start, (last ?? first) - excerpt.start + 1).join('\n');
}
