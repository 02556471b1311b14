// The lists of changed and omitted files that every prompt has.
import { ABSENT, type Entry } from '../schema/change.js';
import { describeReason, type Omission } from '../schema/result.js';
import { count, nameSome } from '../util/words.js';
import { asData, quote } from './data.js';

interface Files {
  entries: Entry[];
  omitted: Omission[];
  hasLockFile: boolean;
}

// Of the files that are omitted for one reason, only this many are named. A vendored folder can have thousands.
const mostNamed = 50;

export function listChangedFiles({ entries, omitted }: Files): string {
  const unnamed = new Set(splitOmissions(omitted).unnamed.map(({ path }) => path));
  const listed = entries.filter(({ path }) => !unnamed.has(path));
  const rows: string[] = [];
  for (const [folder, files] of Map.groupBy(listed, ({ path }) => path.slice(0, path.lastIndexOf('/') + 1))) {
    const names = files.map((entry) => signOf(entry) + quote(entry.path.slice(folder.length)));
    rows.push(`${quote(folder || './')}: ${names.join(' ')}`);
  }
  const heading =
    unnamed.size > 0 ? 'The changed files, less the omitted ones that are only counted below' : 'All changed files';
  return `${heading}, by folder (+ added, - deleted):\n${asData(rows.join('\n'))}`;
}

export function describeOmissions({ omitted, hasLockFile }: Files): string {
  const { named, unnamed } = splitOmissions(omitted);
  const rows = named.map(
    ({ path, reason, bytes }) =>
      `${quote(path)} (${describeReason(reason)}${bytes === null ? '' : `, ${bytes} bytes`})`,
  );
  for (const [reason, files] of Map.groupBy(unnamed, (file) => file.reason)) {
    const folders = new Set(files.map(({ path }) => quote(/^([^/]+\/){1,2}/.exec(path)?.[0] ?? './')));
    rows.push(`${count(files.length, 'more file')} in ${nameSome([...folders], 20)} (${describeReason(reason)})`);
  }

  const sections: string[] = [];
  if (rows.length > 0) {
    sections.push(
      `These changed files are left out of the diff and of your folder on purpose, wholly or in the part noted. They exist, and your review is complete without that:\n${asData(rows.join('\n'))}`,
    );
  }
  if (hasLockFile) sections.push('Hashes in lock files were shortened for this review, and have a "~" in the middle.');
  return sections.join('\n\n');
}

function splitOmissions(omitted: Omission[]): { named: Omission[]; unnamed: Omission[] } {
  const groups = [...Map.groupBy(omitted, ({ reason }) => reason).values()];
  const unnamed = new Set(groups.flatMap((files) => files.slice(mostNamed)));
  return { named: omitted.filter((file) => !unnamed.has(file)), unnamed: [...unnamed] };
}

function signOf({ from, to }: Entry): string {
  if (from === ABSENT) return '+';
  return to === ABSENT ? '-' : '';
}
