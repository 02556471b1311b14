// Log formats 1 and 2 hashed lines and single words before masking, even those of secret files. Such a hash may be
// shared only if it is of a file that the remote has, and that has nothing to mask.
import { openTexts } from '../change/texts.js';
import type { Repository } from '../git/repository.js';
import type { Logged } from '../log/log.js';
import { ABSENT, type VersionedFile } from '../schema/change.js';
import type { EditSample, RecordedReview } from '../schema/evidence.js';

export function hasUnmaskedHashes({ stored }: Logged): boolean {
  return (stored.review.format ?? 1) < 3;
}

/** The record's evidence without the hashes that could expose a secret. The gate then goes by file versions there. */
export async function dropUnsafeHashes(
  repository: Repository,
  record: Logged,
  isPublic: (version: string) => boolean,
): Promise<RecordedReview> {
  const { cause, reports, fix, dismissal, entries, stored } = record;
  const dismissedPath = stored.review.findings[0]?.path ?? '';
  const filesOfEdit = ({ path, from, to }: Pick<EditSample, 'path' | 'from' | 'to'>): VersionedFile[] => [
    { path, version: from },
    { path, version: to },
  ];
  const reportedFiles = reports.map(({ finding, version }) => ({ path: finding.path ?? '', version }));
  const dismissedFiles = (dismissal?.versions ?? []).map((version) => ({ path: dismissedPath, version }));
  const fixingEdits = entries.filter(({ path }) => fix?.files.some((file) => file.path === path));
  const allFiles = [
    ...[...cause, ...fixingEdits].flatMap(filesOfEdit),
    ...reportedFiles,
    ...dismissedFiles,
    ...(fix?.files ?? []),
  ];

  const texts = openTexts(repository);
  await texts.load(allFiles.filter(({ version }) => isPublic(version)));
  const isSafe = ({ path, version }: VersionedFile): boolean =>
    version === ABSENT ||
    (isPublic(version) && texts.linesOf(path, version)?.every((line) => !line.includes('[masked ')) === true);

  const samples = cause.map((sample) =>
    filesOfEdit(sample).every(isSafe) ? sample : { ...sample, added: [], removed: [], replaced: [], probes: [] },
  );
  // The lines that a fix removed are from the earlier version, and a password is a likely thing to remove.
  const fixedFiles = (fix?.files ?? []).map((file) => {
    const edit = fixingEdits.find(({ path }) => path === file.path);
    return edit && filesOfEdit(edit).every(isSafe) && isSafe(file) ? file : { ...file, lines: null };
  });
  return {
    ...record,
    cause: samples,
    work: samples,
    reports: reports.map((report, index) =>
      isSafe(reportedFiles[index] as VersionedFile) ? report : { ...report, anchor: null },
    ),
    fix: fix && { ...fix, files: fixedFiles },
    dismissal: dismissal && (dismissedFiles.every(isSafe) ? dismissal : { ...dismissal, anchor: null }),
  };
}
