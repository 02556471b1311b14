import { mayBeText } from '../change/content.js';
import { findGenerated } from '../change/generated.js';
import { isLockFile } from '../change/lock-files.js';
import { isSecretFile } from '../change/omissions.js';
import { openTexts, type TextSource, visitAddedLines } from '../change/texts.js';
import type { Range } from '../coverage/range.js';
import { allProbesOf, wordsOf } from '../findings/fingerprint.js';
import { textsToTrack } from '../findings/needed-texts.js';
import { listCommits, listEntries, listFiles } from '../git/entries.js';
import { describeUnreadable } from '../log/damage.js';
import { oldProbesOf } from '../log/formats/old-anchor.js';
import { findingPathsOf, keys } from '../log/keys.js';
import { type Log, type Logged, openLog } from '../log/log.js';
import { addFindingRecords, findReviews } from '../log/lookup.js';
import type { Context } from '../run/context.js';
import type { Target } from '../run/target.js';
import { ABSENT, type Entry } from '../schema/change.js';
import type { Omission } from '../schema/result.js';
import { findFormerCommits } from './former-commits.js';
import { dropScratchFiles } from './scratch-files.js';
import { applyTrust, type Trust } from './trust.js';

/** Everything that `assess` needs: the records that can matter to the change, and what git knows of its range. */
export interface History {
  log: Log;
  records: Logged[];
  range: Range;
  /** The same object as `range.texts`. */
  texts: TextSource;
}

type Subject = Pick<Target, 'repository' | 'project' | 'change' | 'folders' | 'isIncluded'>;

// Code that moved to another file is looked for in this many changed files.
const mostFilesSearched = 500;

/**
 * `isEnough` says whether a record meets the caller's needs. If one such record covers the change, history is not read.
 * With no `trust`, every record counts.
 */
export async function loadHistory(
  context: Pick<Context, 'notes'>,
  target: Subject,
  isEnough: (record: Logged) => boolean,
  trust: Trust | null,
): Promise<History> {
  const { repository, project, change } = target;
  const { key, tree, entries } = change;
  const log = openLog(project, [tree, key]);
  for (const note of describeUnreadable(log.unreadable)) context.notes.add(note);
  const texts = openTexts(repository, target.isIncluded);
  const emptyRange: Range = {
    key,
    tree,
    entries,
    baseCommit: change.base.commit,
    branch: change.tip.branch,
    commits: [],
    uncommitted: [],
    formerCommits: new Set(),
    formerTips: new Set(),
    files: new Map(),
    probes: new Map(),
    texts,
  };

  const believe = (found: Logged[]): Logged[] => {
    const { records, reasons } = trust
      ? applyTrust(found, trust)
      : { records: found, reasons: new Map<Logged, string>() };
    for (const [{ id, changeKey, covered, dismissal }, reason] of reasons) {
      if (dismissal && !dismissal.undoes)
        context.notes.add(
          `The dismissal of ${dismissal.finding} by ${dismissal.by} does not count, because ${reason}.`,
        );
      else if (covered && changeKey === key) context.notes.add(`The review ${id} does not count, because ${reason}.`);
    }
    return records.map((record) => distrustOmissions(record, target));
  };

  // If one review covers the whole change and the log has no finding at all, we need nothing more from git.
  const ofThisChange = log.find([keys.change(key)]);
  const hasFindings = log.hasFindings();
  const believed = hasFindings ? [] : believe(ofThisChange);
  if (believed.some((record) => isEnough(record) && coversAll(record, entries)))
    return { log, records: believed, range: emptyRange, texts };

  const find = (wanted: string[]): Logged[] => log.find(wanted);
  const reviews = [...new Set([...ofThisChange, ...findReviews(find, entries)])];
  const [commits, uncommitted, former, probes] = await Promise.all([
    listCommits(repository, change.base.commit, change.tip.commit),
    change.tipTree === change.baseTree ? entries : listEntries(repository, change.tipTree, tree),
    hasFindings || reviews.length > 0 ? findFormerCommits(target, log) : {},
    hasFindings ? findProbes(target, log) : emptyRange.probes,
  ]);
  const withCommits = { ...emptyRange, commits, uncommitted, ...former, probes };
  const found = hasFindings ? addFindingRecords(find, withCommits, reviews) : reviews;
  const records = await dropScratchFiles(repository, withCommits, await trustGenerated(target, believe(found)));

  const files = namesUnchangedFiles(records, entries) ? await listFiles(repository, tree) : emptyRange.files;
  const range = { ...withCommits, files };
  await texts.load(textsToTrack(records, range));
  return { log, records, range, texts };
}

// A fix round's record has the key of the whole change too, but covers only its latest edits.
function coversAll(record: Logged, entries: Entry[]): boolean {
  if (!record.covered || record.excluded.length > 0 || record.entries.length !== entries.length) return false;
  const baseVersions = new Map(entries.map(({ path, from }) => [path, from]));
  return record.entries.every(({ path, from }) => baseVersions.get(path) === from);
}

// Maps each probe of a logged finding to the changed files whose added lines contain it.
async function findProbes({ repository, change }: Subject, log: Log): Promise<Map<string, string[]>> {
  // Moved code most often lands in a new file, so those go first.
  const newFirst = change.entries.toSorted((a, b) => Number(b.from === ABSENT) - Number(a.from === ABSENT));
  const probes = new Map<string, string[]>();
  await visitAddedLines(repository, newFirst.slice(0, mostFilesSearched), (path, lines) => {
    const oldProbes = log.mayHave(keys.anyOldProbe) ? oldProbesOf(wordsOf(lines.join('\n'))) : [];
    for (const probe of [...allProbesOf(lines), ...oldProbes]) {
      if (log.mayHave(keys.findingWithProbe(probe))) probes.set(probe, [...(probes.get(probe) ?? []), path]);
    }
  });
  return probes;
}

// A review does not cover a file that it omitted and that we would now show, by a new rule or by `include`.
function distrustOmissions(record: Logged, { isIncluded }: Subject): Logged {
  const { change, format = 1 } = record.stored.review;
  const isShownNow = ({ path, reason }: Omission): boolean => {
    if (reason === 'secret_file') return !isSecretFile(path) || isIncluded(path);
    if (reason === 'binary') return isIncluded(path) && mayBeText(path);
    // The release that wrote format 1 showed nothing of a lock file.
    return reason === 'lock_file' && format === 1 && isLockFile(path);
  };
  const shownNow = (change?.omitted ?? []).filter(isShownNow).map(({ path }) => path);
  return shownNow.length === 0 ? record : { ...record, excluded: [...record.excluded, ...shownNow] };
}

// A review omits the files that its own base marks as generated. Trust that only if the current base marks them too.
// Otherwise a branch could mark a file in one commit, and have the next commit reviewed without it.
async function trustGenerated(
  { repository, change, folders, isIncluded }: Subject,
  records: Logged[],
): Promise<Logged[]> {
  const omitted = records.flatMap(({ stored }) => stored.review.change?.omitted ?? []);
  const paths = new Set(
    omitted
      .filter(({ reason }) => reason === 'generated')
      .map(({ path }) => path)
      .filter((path) => !isIncluded(path)),
  );
  if (paths.size === 0) return records;
  const baseFiles = await listFiles(repository, change.baseTree);
  const generated = await findGenerated(repository, baseFiles, [...paths], folders.scratch);
  return records.map((record) => ({ ...record, excluded: record.excluded.filter((path) => !generated.has(path)) }));
}

// Listing a large tree is slow, so it is done only if we need the version of a file outside the change.
function namesUnchangedFiles(records: Logged[], entries: Entry[]): boolean {
  const changed = new Set(entries.map(({ path }) => path));
  return records.some((record) =>
    [...record.entries.map(({ path }) => path), ...findingPathsOf(record)].some((path) => !changed.has(path)),
  );
}
