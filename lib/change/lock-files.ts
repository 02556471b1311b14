import { posix } from 'node:path';
import { structuredPatch } from 'diff';
import { sum } from '../util/collections.js';
import { digest } from '../util/digest.js';

const lockFiles = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock deno.lock Cargo.lock
  Gemfile.lock poetry.lock uv.lock pdm.lock Pipfile.lock composer.lock go.sum flake.lock mix.lock Podfile.lock
  pubspec.lock packages.lock.json gradle.lockfile Package.resolved`.split(/\s+/),
);

const mostBytes = 32 * 1024;
const hash = /(?<=\bsha\d{1,3}-|\bh1:|"contentHash": ")[A-Za-z0-9+/]{26,}={0,2}|\b[0-9a-f]{32,}\b/g;
const excerptHeading =
  '# The diff of this lock file is too long to show. These are its lines, by number, that name a new source.\n';

export function isLockFile(path: string): boolean {
  return lockFiles.has(posix.basename(path));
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

/** Every line that names a source which the base does not. As far as there is room, new addresses on known hosts too. */
export function excerptNewSources(base: string, text: string): string {
  const baseLines = base.split('\n');
  const [sources, addresses] = [new Set(baseLines.flatMap(sourcesIn)), new Set(baseLines.flatMap(addressesIn))];
  let room = mostBytes;
  const shown = text.split('\n').flatMap((line, index) => {
    const isNewSource = sourcesIn(line).some((source) => !sources.has(source));
    if (!isNewSource && (room < 0 || addressesIn(line).every((address) => addresses.has(address)))) return [];
    room -= line.length;
    return `${index + 1}: ${line.trim()}\n`;
  });
  return excerptHeading + shown.join('');
}

/** For each line of an excerpt, its number in the lock file. The heading gets NaN. */
export function lineNumbersIn(excerpt: string): number[] {
  return excerpt.split('\n').map((line) => Number.parseInt(line, 10));
}

const url = /[a-z][a-z0-9+.-]{0,20}:\\?\/\\?\/[^\s"',)]+|\b[\w-]{1,40}@[\w.-]+:[\w~][^\s"',)]*/gi;
const repositoryUrl = /^git|\.git\b|github|gitlab|bitbucket|codeberg|sr\.ht/;
// An alias, a local folder, a Go module, or a field that says where a package comes from.
const otherSource =
  /\b(?:github|gitlab|bitbucket|gist|file|link|portal|patch|exec):[^\s"',#]+|\bnpm:@?[a-z][\w./-]*|^[\w-]+(?:\.[\w-]+)+\/\S+(?= v)|^\s*"?:?(?:owner|repo|remote|path|directory|git|registry|index|host)"?\s*[:=]\s*\S+|\b(?:path|directory|editable) = "[^"]*"|"resolved": "(?![a-z+]+:\/\/|\d)[^"]*"/g;

// Anyone can publish on a forge, so there the repository is the source, and elsewhere the host.
function sourcesIn(line: string): string[] {
  const urls = (line.match(url) ?? []).map((address) => {
    const segments = address
      .replaceAll('\\', '')
      .replace(/[#?].*/, '')
      .replace('/repos/', '/')
      .split('/');
    return segments.slice(0, repositoryUrl.test(address) || address.startsWith('file:') ? 5 : 3).join('/');
  });
  return [...urls, ...(line.match(otherSource) ?? []).map((source) => source.trim())];
}

function addressesIn(line: string): string[] {
  return (line.match(url) ?? []).map((address) => address.replace(/[#?].*|\d+(\.\d+)+.*/, ''));
}
