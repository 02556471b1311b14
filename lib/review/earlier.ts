import { vouches } from '../assess/chain.js';
import { readLedger } from '../assess/ledger.js';
import type { Range } from '../assess/range.js';
import { earlierRounds } from '../assess/rounds.js';
import type { Round } from '../assess/settle.js';
import { readReflog } from '../git/entries.js';
import { keys } from '../log/keys.js';
import type { Log } from '../log/log.js';
import type { LogRecord } from '../schema/record.js';
import { findFaulted, loadMarkedLines } from './history.js';
import { concerns, leastRemembered, type Request } from './request.js';
import type { Session } from './session.js';

/** What earlier rounds leave to this one. */
interface Earlier {
  round: Round;
  /** The review that a fix round can start from. */
  fixBase: LogRecord | null;
}

// How far back to look. Older findings are still found by their paths and lines.
const recent = { onPaths: 200, onBranch: 20, anywhere: 50 };

export async function findEarlier(
  session: Session,
  request: Request,
  log: Log,
  range: Range,
  patchKey: string,
): Promise<Earlier> {
  const { repository, change, isExcluded } = session;
  const { branch } = change.tip;
  const onPaths = log.find(
    change.entries.map(({ path }) => keys.path(path)),
    recent.onPaths,
  );
  const near = new Set([
    ...onPaths,
    ...log.find([keys.branch(branch)], recent.onBranch),
    ...log.find([keys.faulted], recent.anywhere),
  ]);
  const candidates = [...near].filter(concerns(request));
  const reflog = branch !== null && candidates.length > 0 ? await readReflog(repository, branch) : null;
  const previous = earlierRounds(candidates, range, { branch, reflog, patchKey });

  const base = previous.findLast((record) => {
    const { answered, question, change: reviewed } = record.review;
    return (
      answered &&
      question?.key === request.question.key &&
      reviewed?.base_tree === change.baseTree &&
      vouches(record, isExcluded)
    );
  });

  const faulted = findFaulted(log, change.entries, candidates);
  const records = faulted.records.filter(concerns(request));
  await loadMarkedLines(session, range, records);
  const ledger = readLedger(range, { records, dismissals: faulted.dismissals, chain: [], previous });
  const standing = ledger.standing.filter(
    ({ role, finding }) => role !== 'inherited' || (finding.priority ?? 3) <= leastRemembered(request),
  );
  // A fix round does not show again what its base was faulted for, so it needs each of those findings.
  const carried = new Set([...standing.map(({ mark }) => mark.id), ...ledger.settled.map(({ id }) => id)]);
  const fixedSince = new Set(
    previous
      .flatMap(({ review }) => review.marks)
      .filter(({ state }) => state === 'fixed')
      .map(({ id }) => id),
  );
  const isWhole = base?.review.marks.every(
    ({ id, state }) => state !== 'open' || carried.has(id) || fixedSince.has(id),
  );
  return {
    round: { ledger: { ...ledger, standing }, patchKey },
    fixBase: base && isWhole && !request.options.full ? base : null,
  };
}
