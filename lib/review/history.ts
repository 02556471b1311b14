import { posix } from 'node:path';
import type { Range } from '../assess/range.js';
import { readLines } from '../git/blobs.js';
import { listCommits, listEntries, listFiles } from '../git/entries.js';
import { keys } from '../log/keys.js';
import { type Log, openLog } from '../log/log.js';
import type { Dismissal, Entry, LogRecord } from '../schema/record.js';
import { count, nameSome } from '../util/words.js';
import type { Session } from './session.js';

/** Opens the log for this content, and says so if lines of it are damaged. */
export function openSessionLog({ project, change, job }: Session): Log {
  const log = openLog(project, [change.tree, change.key]);
  const note = `The log has ${count(log.damage.length, 'damaged line')} (${nameSome(log.damage, 2)}). Earlier reviews of the content that each names do not count.`;
  if (log.damage.length > 0 && !job.known.notes.includes(note)) job.known.notes.push(note);
  return log;
}

/** Every record that has a word on a finding which could bear on these entries, or on the `known` records. */
export function findFaulted(
  log: Log,
  entries: Entry[],
  known: LogRecord[],
): { records: LogRecord[]; dismissals: Dismissal[] } {
  const added = entries.filter(({ from }) => from === '');
  const near = log.find([
    ...entries.map(({ path }) => keys.faultedPath(path)),
    ...added.map(({ to }) => keys.faultedSide(to)),
  ]);
  const ids = new Set([...near, ...known].flatMap(({ review }) => review.marks.map(({ id }) => id)));
  const records = ids.size === 0 ? [] : log.find([...ids].map(keys.finding));
  return { records, dismissals: records.flatMap(({ review }) => review.dismissal ?? []) };
}

/** A range with only what the change itself tells, which is enough where no finding is on record. */
export function bareRange({ change }: Session): Range {
  const { key, baseTree, tree, entries } = change;
  return { key, baseTree, tree, entries, commits: [], uncommitted: [], files: new Map(), lines: new Map() };
}

export async function loadRange(session: Session): Promise<Range> {
  const { repository, change } = session;
  const [commits, uncommitted, files] = await Promise.all([
    listCommits(repository, change.base.commit, change.tip.commit),
    change.tipTree === change.baseTree ? change.entries : listEntries(repository, change.tipTree, change.tree),
    listFiles(repository, change.tree),
  ]);
  return { ...bareRange(session), commits, uncommitted, files };
}

/** Adds the lines that the records' findings may point to. */
export async function loadMarkedLines(session: Session, range: Range, records: LogRecord[]): Promise<void> {
  const marks = records.flatMap(({ review }) => review.marks).filter(({ anchor }) => anchor !== null);
  // A file that is gone may live on under another name.
  const gone = marks.filter(({ path, anchor }) => anchor?.distinct && !range.files.has(path ?? ''));
  const extensions = new Set(gone.map(({ path }) => posix.extname(path ?? '')));
  const added = range.entries.filter(({ path, from }) => from === '' && extensions.has(posix.extname(path)));
  await loadLines(
    session,
    range,
    [...marks, ...added].flatMap(({ path }) => path ?? []),
  );
}

export async function loadLines(
  { repository }: Pick<Session, 'repository'>,
  range: Range,
  paths: string[],
): Promise<void> {
  const wanted = new Set(paths);
  const before = range.entries.filter(({ path }) => wanted.has(path)).map(({ from }) => from);
  const sides = [...[...wanted].map((path) => range.files.get(path) ?? ''), ...before];
  for (const [side, lines] of await readLines(
    repository,
    sides.filter((side) => !range.lines.has(side)),
  ))
    range.lines.set(side, lines);
}
