import { pathsByWord } from '../assess/anchor.js';
import type { Range } from '../assess/range.js';
import { defaultBranch } from '../git/base.js';
import { readLines } from '../git/blobs.js';
import { listBeyond, listCommits, listEntries, listFiles, readReflog } from '../git/entries.js';
import { findCommits } from '../git/repository.js';
import { findingsOf, keys, pathsOf } from '../log/keys.js';
import { type Log, type Logged, openLog } from '../log/log.js';
import { sharedFileName } from '../log/project.js';
import { ABSENT } from '../schema/change.js';
import { count, nameSome } from '../util/words.js';
import type { Session } from './session.js';

/** All that the assessment needs: the records that can bear on the change, and what git knows of its range. */
export interface History {
  log: Log;
  records: Logged[];
  range: Range;
  notes: string[];
}

// Code that moved to another file is looked for among this many. A larger range is known by its commits and versions.
const mostFilesSearched = 500;

/** `covers` tells the records that the caller would accept as a review of the change. */
export async function loadHistory(session: Session, covers: (record: Logged) => boolean): Promise<History> {
  const { repository, project, change, scope } = session;
  const log = openLog(project, [change.tree, change.key]);
  const notes = describeUnreadable(log);
  const { key, tree, entries } = change;
  const bare: Range = {
    key,
    tree,
    entries,
    baseCommit: change.base.commit,
    branch: change.tip.branch,
    isSlice: Boolean(scope.commit || scope.uncommitted || (scope.staged && !scope.base)),
    commits: [],
    uncommitted: [],
    formerCommits: new Set(),
    formerBases: new Set(),
    files: new Map(),
    texts: new Map(),
  };

  const sameChange = log.find([keys.change(key)]);
  const whole = sameChange.find(
    (record) => covers(record) && record.covered && record.excluded.length === 0 && isSameChange(record, bare),
  );
  const hasFindings = log.has(keys.faulted);
  // Most calls end here, with no further word from git.
  if (whole && !hasFindings) return { log, records: sameChange, range: bare, notes };

  const reviews = findReviews(log, bare);
  const isFirst = reviews.length === 0 && !hasFindings;
  const searched = hasFindings
    ? entries.toSorted((a, b) => Number(b.from === ABSENT) - Number(a.from === ABSENT)).slice(0, mostFilesSearched)
    : [];
  const [commits, uncommitted, former, texts] = await Promise.all([
    listCommits(repository, change.base.commit, change.tip.commit),
    change.tipTree === change.baseTree ? entries : listEntries(repository, change.tipTree, tree),
    isFirst ? {} : findFormerCommits(session, log),
    readLines(
      repository,
      searched.flatMap(({ from, to }) => [from, to]),
    ),
  ]);
  const walked = { ...bare, commits, uncommitted, ...former, texts };
  const records = [
    ...new Set([
      ...sameChange,
      ...reviews,
      ...(hasFindings ? findFaulted(log, walked, [...sameChange, ...reviews]) : []),
    ]),
  ];

  const changed = new Set(entries.map(({ path }) => path));
  const named = records.flatMap((record) => [...record.entries.map(({ path }) => path), ...pathsOf(record)]);
  const files = named.every((path) => changed.has(path)) ? new Map() : await listFiles(repository, tree);
  return { log, records, range: await withTexts(session, { ...walked, files }, records.flatMap(pathsOf)), notes };
}

/** The range with the lines of these files at both of its ends, and of these further versions. */
export async function withTexts(
  { repository }: Pick<Session, 'repository'>,
  range: Range,
  paths: string[],
  versions: string[] = [],
): Promise<Range> {
  const wanted = new Set(paths);
  const ends = range.entries.filter(({ path }) => wanted.has(path)).flatMap(({ from, to }) => [from, to]);
  const missing = [...ends, ...[...wanted].flatMap((path) => range.files.get(path) ?? []), ...versions].filter(
    (version) => !range.texts.has(version),
  );
  return missing.length === 0
    ? range
    : { ...range, texts: new Map([...range.texts, ...(await readLines(repository, missing))]) };
}

function isSameChange({ entries }: Logged, range: Range): boolean {
  const bases = new Map(range.entries.map(({ path, from }) => [path, from]));
  return entries.length === bases.size && entries.every(({ path, from }) => bases.get(path) === from);
}

// A review can have seen a file that ends as it began, so the search follows the paths of what it finds.
function findReviews(log: Log, { entries }: Range): Logged[] {
  const paths = new Set(entries.map(({ path }) => path));
  const direct = log.find([...paths].map(keys.path));
  const further = new Set(
    direct.flatMap((record) => record.entries.map(({ path }) => path)).filter((path) => !paths.has(path)),
  );
  return [...direct, ...log.find([...further].map(keys.path))];
}

// Every record that could make a finding a candidate, and then all that was ever said of those findings.
function findFaulted(log: Log, range: Range, reviews: Logged[]): Logged[] {
  const found = new Set(
    log.find([
      ...range.entries.flatMap(({ path, to }) => [
        keys.faultedPath(path),
        ...(to === ABSENT ? [] : [keys.faultedVersion(to)]),
      ]),
      ...[...pathsByWord(range).keys()].map(keys.faultedWord),
      ...[...range.commits.map(({ id }) => id), ...range.formerCommits].map(keys.faultedCommit),
    ]),
  );
  const asked = new Set<string>();
  for (let fresh = [...found, ...reviews]; fresh.length > 0; ) {
    const wanted = fresh.flatMap((record) => [
      ...findingsOf(record).map(keys.finding),
      ...(record.fix ? [keys.upholds(record.id), ...record.fix.upholds.map(keys.id)] : []),
    ]);
    fresh = log
      .find(wanted.filter((key) => asked.size < asked.add(key).size))
      .filter((record) => found.size < found.add(record).size);
  }
  return [...found];
}

async function findFormerCommits(
  { repository, change }: Session,
  log: Log,
): Promise<Pick<Range, 'formerCommits' | 'formerBases'>> {
  const { branch, commit } = change.tip;
  const isLocal = repository.refs.has(`refs/heads/${branch}`);
  const isDetachedHere = !isLocal && commit === repository.head?.commit;
  // A fresh clone has no reflog, and knows the branch's earlier commits only from its records.
  const recorded = branch === null ? [] : log.find([keys.faultedBranch(branch)], 200).filter(({ head }) => head);
  const [reflog, present] = await Promise.all([
    isLocal || isDetachedHere ? readReflog(repository, isLocal ? branch : null) : [],
    findCommits(
      repository,
      recorded.map(({ head }) => head as string),
    ),
  ]);
  const gone = recorded.map(({ head }) => head as string).filter((head) => !present.has(head));
  const elsewhere = recorded
    .filter(({ head, file }) => present.has(head as string) && (!isLocal || file.endsWith(sharedFileName)))
    .map(({ head }) => head as string);
  const others = [...new Set([...reflog, ...elsewhere])].filter((id) => id !== change.base.commit);
  const formerCommits = new Set([...gone, ...(await listBeyond(repository, change.base.commit, others))]);
  const isOnBase = branch === defaultBranch(repository) || change.base.name.endsWith(`/${branch}`);
  return { formerCommits, formerBases: new Set(isOnBase ? [] : reflog) };
}

function describeUnreadable({ unreadable }: Log): string[] {
  const [damaged, newer] = ['damaged', 'newer'].map((kind) => unreadable.filter((line) => line.kind === kind)) as [
    Log['unreadable'],
    Log['unreadable'],
  ];
  const amount = new Set(newer.map(({ id }) => id)).size;
  return [
    damaged.length > 0 &&
      `The log has ${count(damaged.length, 'damaged line')} (${nameSome(
        damaged.map(({ place }) => place),
        2,
      )}). Earlier reviews of the content that each names do not count.`,
    amount > 0 &&
      `The log has ${count(amount, 'record')} from a later release, which this one cannot read. Upgrade codex-review.`,
  ].filter((note) => typeof note === 'string');
}
