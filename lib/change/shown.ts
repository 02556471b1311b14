import { blobOf, visitBlobs } from '../git/blobs.js';
import { listEntries } from '../git/entries.js';
import { listUnfetched } from '../git/partial-clone.js';
import { readPatches } from '../git/patches.js';
import { type Repository, withObjectStore } from '../git/repository.js';
import { type Replacement, writeSnapshots } from '../git/snapshots.js';
import { ABSENT, type Entry, type FileVersion } from '../schema/change.js';
import type { Finding } from '../schema/finding.js';
import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import type { ChangeSummary, Masked, Omission } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { nameSome } from '../util/words.js';
import { type Content, inspect, whyWithheld } from './content.js';
import { isLockFile, lineNumbersIn } from './lock-files.js';
import { isNotebook } from './notebook.js';
import { isSecretFile } from './omissions.js';
import { type ChangedFile, type RedactedFile, redact } from './redact.js';
import type { Secrets } from './secrets.js';
import { refuseBySizes } from './too-large.js';

/** The content between a base and a tree. */
export interface Span {
  tree: string;
  entries: Entry[];
  /** Every file of the tree. */
  files: Map<string, FileVersion>;
  /** From what was reviewed to the tree. The entries themselves, where nothing was. */
  unread: Entry[];
}

export interface Policy {
  isExcluded: (path: string) => boolean;
  isIncluded: (path: string) => boolean;
  generated?: Set<string>;
  maxBytes: number;
  scratch: string;
  /** For a consult, which a huge file must not stop. */
  omitsHugeFiles?: boolean;
}

/** A change as the reviewer may see it: commits of their own, with no secret and no omitted file. */
export interface Shown {
  /** Can read those commits. */
  repository: Repository;
  commits: { base: string; reviewed: string; head: string };
  omitted: Omission[];
  masked: Masked[];
  secrets: Secrets;
  /** For each lock file or notebook that is shown with lines left out: the real number of each line that is shown. */
  realLineNumbers: Map<string, number[]>;
}

type ContentOf = (version: FileVersion) => Content | undefined;

/** Both the prompt's diff and the reviewer's own `git diff` come from these commits, so they cannot disagree. */
export async function showChange(source: Repository, span: Span, policy: Policy): Promise<Shown> {
  const changed = listChangedFiles(span);
  const contentOf = await inspectVersions(source, changed);
  const omissions = new Map(changed.map((file) => [file.path, omissionOf(file, contentOf, policy)]));
  const isShown = ({ path }: { path: string }): boolean => omissions.get(path) === undefined;
  const unread = span.unread.filter((entry) => isShown(entry) && !isLockFile(entry.path) && !isNotebook(entry.path));
  // Text that replaces a binary or a secret file is shown as a new file.
  const isShowable = (path: string, content: Content | undefined): boolean =>
    whyWithheld(path, content, policy.isIncluded(path)) === undefined;
  const sizeOf = (path: string, version: FileVersion): number =>
    isShowable(path, contentOf(version)) ? (contentOf(version)?.size ?? 0) : 0;
  refuseBySizes(unread, sizeOf, policy.maxBytes);

  const asText = ({ path, versions }: ChangedFile): ChangedFile => ({
    path,
    versions: versions.map((version) =>
      blobOf(version) && isShowable(path, contentOf(version)) ? version : ABSENT,
    ) as ChangedFile['versions'],
  });
  const { files, masked, secrets } = await redact(source, changed.filter(isShown).map(asText));
  const redacted = new Map(files.map((file) => [file.path, file]));

  const unfetched = await listUnfetched(source, [span.tree]);
  const isSecret = (path: string): boolean => isSecretFile(path) && !policy.isIncluded(path);
  const withheld = [...span.files]
    .filter(([path, version]) => !omissions.has(path) && (isSecret(path) || unfetched.has(blobOf(version) ?? '')))
    .map(([path]) => ({ path, version: ABSENT }));
  // Each snapshot starts from the tree, so a file needs replacing wherever it is not the tree's own.
  const snapshotAt = (index: number) => ({
    tree: span.tree,
    replacements: [...withheld, ...changed.flatMap((file) => replace(file, redacted.get(file.path), index))],
  });
  const repository = withObjectStore(source, policy.scratch);
  const snapshots = { base: snapshotAt(0), reviewed: snapshotAt(1), change: snapshotAt(2) };
  const [base = '', reviewed = '', head = ''] = await writeSnapshots(repository, snapshots);

  const omitted = changed.flatMap(({ path, versions }) => {
    const reason = omissions.get(path) ?? redacted.get(path)?.abridged;
    return reason ? { path, reason, bytes: contentOf(lastOf(versions))?.size ?? null } : [];
  });
  const realLineNumbers = new Map<string, number[]>();
  for (const { path, abridged, contents, realLines } of files) {
    if (realLines) realLineNumbers.set(path, realLines);
    if (abridged === 'lock_file') realLineNumbers.set(path, lineNumbersIn(contents[2]?.toString() ?? ''));
  }
  return { repository, commits: { base, reviewed, head }, omitted, masked, secrets, realLineNumbers };
}

/** The diff from one of the commits to the head, or null once it passes `maxBytes`. */
export async function readDiff(
  shown: Shown,
  from: 'base' | 'reviewed',
  maxBytes: number,
  contextLines?: number,
): Promise<Patch[] | null> {
  const { repository, commits } = shown;
  const entries = await listEntries(repository, commits[from], commits.head);
  return readPatches(repository, [commits[from], commits.head], entries, maxBytes, contextLines);
}

/** The masked diff of the files that a recorded run's findings point into. Empty once that content has been pruned. */
export async function readFaultedPatches(
  repository: Repository,
  change: ChangeSummary,
  findings: Finding[],
  scratch: string,
): Promise<Patch[]> {
  const [faulted, omitted] = [findings, change.omitted.filter(({ reason }) => reason !== 'embedded_data')].map(
    (files) => new Set(files.map(({ path }) => path)),
  );
  const policy = {
    isExcluded: () => false,
    isIncluded: () => false,
    maxBytes: 16 * 1024 ** 2,
    scratch,
  };
  try {
    const entries = (await listEntries(repository, change.base_tree, change.tree)).filter(
      ({ path }) => faulted?.has(path) && !omitted?.has(path),
    );
    const shown = await showChange(
      repository,
      { tree: change.tree, entries, unread: entries, files: new Map() },
      policy,
    );
    return (await readDiff(shown, 'base', policy.maxBytes)) ?? [];
  } catch (error) {
    if (error instanceof Problem && ['git_failed', 'too_large'].includes(error.reason)) return [];
    throw error;
  }
}

const distant = /\n(?:@|index |similarity )[^\n]*|(?<!\n[+-][^\n]*)\n [^\n]*(?![^\n]|\n[+-])/g;

/** Names the changed lines and those next to them, but not their place, so a rebase without conflicts keeps it. */
export function patchKey(patches: Patch[], entries: Entry[], omitted: Omission[]): string {
  const paths = new Set(omitted.map(({ path }) => path));
  return digest([
    patches.map(({ text }) => digest(text.replace(distant, ''))),
    entries.filter(({ path }) => paths.has(path)),
    omitted,
  ]);
}

function listChangedFiles({ entries, unread }: Span): ChangedFile[] {
  const files = new Map(
    entries.map(({ path, from, to }): [string, ChangedFile] => [path, { path, versions: [from, to, to] }]),
  );
  for (const { path, from, to } of unread)
    files.set(path, { path, versions: [files.get(path)?.versions[0] ?? to, from, to] });
  return [...files.values()];
}

async function inspectVersions(repository: Repository, files: ChangedFile[]): Promise<ContentOf> {
  const contents = new Map<string, Content>();
  const blobs = files.flatMap(({ versions }) => versions.flatMap((version) => blobOf(version) ?? []));
  await visitBlobs(repository, blobs, 1024 ** 2, (blob, read) => contents.set(blob, inspect(read)));
  const lost = files.filter(({ versions }) =>
    versions.some((version) => blobOf(version) && !contents.has(blobOf(version) as string)),
  );
  if (lost.length > 0) throw new Problem('git_failed', `git cannot read ${nameSome(lost.map(({ path }) => path))}.`);
  return (version) => contents.get(blobOf(version) ?? '');
}

function omissionOf(
  { path, versions }: ChangedFile,
  contentOf: ContentOf,
  policy: Policy,
): Omission['reason'] | undefined {
  const version = lastOf(versions);
  if (version.startsWith('160000')) return 'nested_repository';
  const content = contentOf(version);
  const isIncluded = policy.isIncluded(path);
  const withheld = whyWithheld(path, content, isIncluded);
  if (withheld === 'secret_file') return withheld;
  const isHuge = policy.omitsHugeFiles && (content?.size ?? 0) > policy.maxBytes;
  if (isHuge || policy.isExcluded(path)) return 'excluded';
  return withheld ?? (policy.generated?.has(path) && !isIncluded ? 'generated' : undefined);
}

function lastOf(versions: FileVersion[]): FileVersion {
  return versions.findLast((version) => version !== ABSENT) ?? ABSENT;
}

function replace({ path, versions }: ChangedFile, file: RedactedFile | undefined, index: number): Replacement[] {
  const [version = ABSENT, content] = [file?.versions[index], file?.contents[index]];
  return version === versions[2] && (!content || version === ABSENT) ? [] : [{ path, version, content }];
}
