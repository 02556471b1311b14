import { editsOf, linesAt, type Range, versionAt } from '../coverage/range.js';
import type { Entry } from '../schema/change.js';
import type { ReportedFinding } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import { createAnchor, spanOf } from './anchor.js';
import { countGained, fingerprintOf, isDistinct, tokensOf } from './fingerprint.js';

const mostFingerprints = 6;
const mostVersions = 20;

/**
 * What to record of a finding, so that `blameFor` can tell later which content it belongs to.
 * `shown` is this round's edit of the finding's file, if it has one. In a fix round, that starts from the version
 * that was last reviewed.
 */
export function assignBlame(range: Range, finding: Finding, shown: Entry | undefined): ReportedFinding {
  const { id, path } = finding;
  const version = versionAt(range, 'head', path);
  const file = linesAt(range, 'head', path);
  const report = { id, finding, version, anchor: createAnchor(file, finding) };
  const span = spanOf(finding);
  if (path === null || span === null) return { ...report, blame: 'edit', added: [], before: [] };

  const addedByChange = findAddedLines(linesAt(range, 'base', path), file, span);
  if (addedByChange.length === 0) return { ...report, blame: 'edit', added: [], before: [] };
  const lastReviewed = shown && range.texts.linesOf(path, shown.from);
  const addedInRound = lastReviewed ? findAddedLines(lastReviewed, file, span) : [];
  const versions = [...editsOf(range, path).map(({ from }) => from), ...(shown ? [shown.from] : [])];
  return {
    ...report,
    // A new finding on lines that an earlier round accepted may be a miss of that round, or an effect of this edit.
    blame: finding.new && addedInRound.length === 0 ? 'both' : 'lines',
    added: fingerprintLines(file, addedInRound.length > 0 ? addedInRound : addedByChange),
    before: [...new Set(versions)].filter((earlier) => earlier !== version).slice(-mostVersions),
  };
}

// The indexes, within the span, of the lines whose code occurs more often in `file` than in `older`.
function findAddedLines(older: string[], file: string[], span: { start: number; end: number }): number[] {
  const indexes: number[] = [];
  for (let index = span.start; index < Math.min(span.end, file.length); index++) {
    const line = file[index] as string;
    if (tokensOf(line).length > 0 && countGained(fingerprintOf(line), older, file) > 0) indexes.push(index);
  }
  return indexes;
}

// If none of the lines is distinct by itself, each is taken together with the line above and the line below.
function fingerprintLines(file: string[], indexes: number[]): string[] {
  let texts = indexes.map((index) => file[index] as string).filter(isDistinct);
  if (texts.length === 0)
    texts = indexes.map((index) => file.slice(Math.max(0, index - 1), index + 2).join('\n')).filter(isDistinct);
  texts.sort((a, b) => b.length - a.length);
  return [...new Set(texts)].slice(0, mostFingerprints).map(fingerprintOf);
}
