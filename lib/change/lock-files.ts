import { posix } from 'node:path';
import { structuredPatch } from 'diff';
import { sum } from '../util/collections.js';
import { digest } from '../util/digest.js';

// Those that do not end in .lock or .lockfile. A name such as screen-lock.json is not enough.
const otherLockFiles = new Set(
  `package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json packages-lock.json
  Package.resolved Cartfile.resolved conda-lock.yml pylock.toml .terraform.lock.hcl cabal.project.freeze
  Brewfile.lock.json maven_install.json`.split(/\s+/),
);

const mostBytes = 32 * 1024;
const hash = /(?<=\bsha\d{1,3}-|\bh1:|"contentHash": ")[A-Za-z0-9+/]{26,}={0,2}|\b[0-9a-f]{32,}\b/g;
const excerptHeading =
  '# The diff of this lock file is too long to show. These are its lines, by number, that name a new source.\n';

export function isLockFile(path: string): boolean {
  return /.\.lock(file)?$/.test(path) || otherLockFiles.has(posix.basename(path));
}

/** Two hashes that differ still differ afterwards. */
export function shortenHashes(text: string): string {
  return text.replace(hash, (whole) => `${whole.slice(0, 6)}~${digest(whole).slice(0, 6)}`);
}

export function isTooLongToShow(before: string, after: string): boolean {
  if (Math.abs(after.length - before.length) > mostBytes) return true;
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: mostBytes / 12 });
  return patch === undefined || sum(patch.hunks, ({ lines }) => 20 + lines.join('\n').length) > mostBytes;
}

/**
 * The first line for each source that the base does not name, and how many more there are of it. As far as there is
 * room, it also has the lines with a new address on one of the base's sources.
 */
export function excerptNewSources(base: string, text: string): string {
  const baseLines = base.split('\n');
  const baseSources = new Set(baseLines.flatMap(sourcesIn));
  const baseAddresses = new Set(baseLines.flatMap(addressesIn));
  const rows: { text: string; repeats: number }[] = [];
  const firstRows = new Map<string, (typeof rows)[number]>();
  let room = mostBytes;
  for (const [index, line] of text.split('\n').entries()) {
    // In a first lock file every repository is new, so there only the hosts say anything.
    const sources = base === '' ? sourcesIn(line).map(hostOf) : sourcesIn(line);
    const newSources = sources.filter((source) => !baseSources.has(source));
    const unlisted = newSources.filter((source) => !firstRows.has(source));
    const earlierRow = unlisted.length === 0 ? firstRows.get(newSources[0] ?? '') : undefined;
    if (earlierRow) {
      earlierRow.repeats++;
      continue;
    }
    const hasNewAddress = addressesIn(line).some((address) => !baseAddresses.has(address));
    if (unlisted.length === 0 && !(hasNewAddress && room >= 0)) continue;
    const row = { text: `${index + 1}: ${line.trim()}`, repeats: 0 };
    rows.push(row);
    for (const source of unlisted) firstRows.set(source, row);
    room -= line.length;
  }
  const shown = rows.map(({ text, repeats }) =>
    repeats > 0 ? `${text} [and ${repeats} more from this source]\n` : `${text}\n`,
  );
  return excerptHeading + shown.join('');
}

/** For each line of an excerpt, its number in the lock file. The heading gets NaN. */
export function lineNumbersIn(excerpt: string): number[] {
  return excerpt.split('\n').map((line) => Number.parseInt(line, 10));
}

const url = /[a-z][a-z0-9+.-]{0,20}:\\?\/\\?\/[^\s"',)]+|\b[\w-]{1,40}@(?!npm:|workspace:)[\w.-]+:[\w~][^\s"',)]*/gi;
const repositoryUrl = /^git|\.git\b|github|gitlab|bitbucket|codeberg|sr\.ht/;
const channelUrl = /\/\/(conda\.anaconda\.org|[\w.]*prefix\.dev)\//;
// An alias, a local folder, a Go module, or a field that says where a package comes from.
const otherSource =
  /\b(?:github|gitlab|bitbucket|gist|file|link|portal|patch|exec):[^\s"',#]+|\bnpm:@?[a-z][\w./-]*|^[\w-]+(?:\.[\w-]+)+\/\S+(?= v)|^\s*"?:?(?:owner|repo|remote|path|directory|git|registry|index|host)"?\s*[:=]\s*\S+|\b(?:path|directory|editable) = "[^"]*"|"resolved": "(?![a-z+]+:\/\/|\d)[^"]*"/g;

// Anyone can publish on a forge or open a conda channel, so there the source is the repository or the channel.
// Elsewhere it is the host.
function sourcesIn(line: string): string[] {
  const urls = (line.match(url) ?? []).map((address) => {
    const segments = address
      .replaceAll('\\', '')
      .replace(/[#?].*/, '')
      .replace('/repos/', '/')
      .split('/');
    if (repositoryUrl.test(address) || address.startsWith('file:')) return segments.slice(0, 5).join('/');
    return segments.slice(0, channelUrl.test(address) ? 4 : 3).join('/');
  });
  return [...urls, ...(line.match(otherSource) ?? []).map((source) => source.trim())];
}

// A source with no host, such as an alias or a folder, is kept whole.
function hostOf(source: string): string {
  return /^(.*?:\/\/)?[\w@-]+(\.[\w-]+)+(?=[/:])/.exec(source)?.[0] ?? source;
}

// Without their versions, so that an upgrade is no new address.
function addressesIn(line: string): string[] {
  return (line.match(url) ?? []).map((address) => address.replace(/[#?].*/, '').replace(/\d+(\.\d+)+[\w.+-]*/g, ''));
}
