// The functions in this folder are pure, so the texts that they read must be loaded beforehand.
import { changes, findRenamedAnywhere, type Range, versionAt } from '../coverage/range.js';
import type { VersionedFile } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { hasOwnLinesOnly } from './anchor.js';

/** Every text that `findUnfixed` can ask for, given these records. */
export function textsToTrack(records: RecordedReview[], range: Range): VersionedFile[] {
  const paths = new Set<string>();
  const oldVersions: VersionedFile[] = [];
  const addProbed = (probes: string[]): void => {
    for (const probe of probes) for (const path of range.probes.get(probe) ?? []) paths.add(path);
  };

  for (const { cause, work, located, reports, fix } of records) {
    for (const { path, probes } of [...cause, ...work]) {
      if (changes(range, path)) paths.add(path);
      addProbed(probes);
    }
    for (const { path } of [...located, ...(fix?.files ?? [])]) paths.add(path);
    for (const { finding, anchor, version } of reports) {
      if (finding.path === null) continue;
      paths.add(finding.path).add(findRenamedAnywhere(range, finding.path, version) ?? finding.path);
      addProbed(anchor?.probes ?? []);
      if (!hasOwnLinesOnly(anchor)) oldVersions.push({ path: finding.path, version });
    }
  }
  return [...bothEnds(range, paths), ...oldVersions];
}

/** These files as they are in the base and at the head. */
export function bothEnds(range: Range, paths: Iterable<string>): VersionedFile[] {
  return [...paths].flatMap((path) => [
    { path, version: versionAt(range, 'base', path) },
    { path, version: versionAt(range, 'head', path) },
  ]);
}
