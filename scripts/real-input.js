// Takes successive versions of npm packages as commits, and checks that the parts add up to exactly git's own diff.
// npm run real-input [-- name@version,version,... ...]. Everything is downloaded to a temporary folder.
import assert from 'node:assert/strict';
import { execa } from 'execa';
import { numberedLines } from '../test/support/diffs.js';
import { diffIn } from '../test/support/reviewer.js';
import { createWorld } from '../test/support/world.js';
import { loadSource } from './source.js';

const { isLockFile, renameLimit } = await loadSource('change/lock-files', 'git/patches');

const histories =
  process.argv.length > 2
    ? process.argv.slice(2)
    : [
        'lodash@3.10.1,4.0.0,4.17.21',
        'moment@2.18.1,2.29.4,2.30.1',
        'iconv-lite@0.2.11,0.4.24,0.6.3',
        'bootstrap@3.4.1,4.0.0,4.1.0',
        'font-awesome@4.2.0,4.7.0',
        'jschardet@1.4.1,1.6.0,3.1.4',
        'rxjs@6.6.7,7.0.0',
      ];

// What the prompt replaces by a picture, and what a secret's mask stands for, cannot be compared letter by letter.
const comparable = (line) => line.replace(/[\0␀]/g, '').replace(/[\r␍\v\f\u0085\u2028\u2029␤]/g, '?');
const byFile = (diff) => {
  const files = new Map();
  let lines;
  for (const line of numberedLines(diff)) {
    if (line.startsWith('diff --git ')) {
      lines = files.get(line) ?? [];
      files.set(line, lines);
    } else lines.push(comparable(line));
  }
  return files;
};

async function check(world, label) {
  world.model.requests.length = 0;
  const started = performance.now();
  // A small change would go to the native reviewer, whose prompt holds no diff.
  const result = await world.review('--commit', 'HEAD', '--engine', 'inline');
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  assert.equal(result.verdict, 'pass', result.message);

  const { omitted, masked, files } = result.change;
  const partOf = ({ prompt }) => Number(/This is part (\d+)/.exec(prompt)?.[1] ?? 1);
  const sent = world.model.requests
    .toSorted((a, b) => partOf(a) - partOf(b))
    .map(diffIn)
    .join('');
  const pathspecs = omitted.map(({ path }) => `:(exclude,literal)${path}`);
  const own = await world.exec(
    'git',
    [
      '-c',
      'core.quotePath=false',
      'diff',
      '--text',
      '-M',
      `-l${renameLimit}`,
      'HEAD^',
      'HEAD',
      '--',
      '.',
      ...pathspecs,
    ],
    { stripFinalNewline: false },
  );
  const [expected, actual] = [byFile(own.stdout), byFile(sent)];
  assert.deepEqual([...actual.keys()], [...expected.keys()]);
  for (const [file, lines] of expected) {
    // Its hashes are shortened on purpose.
    if (isLockFile(file.split(' b/').at(-1))) continue;
    assert.deepEqual(
      actual.get(file).map((line, index) => (line.includes('[masked ') ? lines[index] : line)),
      lines,
      file,
    );
  }
  const renames = sent.match(/^rename to /gm)?.length ?? 0;
  const megabytes = (Buffer.byteLength(sent) / 1024 ** 2).toFixed(1);
  console.log(
    `| ${[label, files, renames, omitted.length, masked.length, `${megabytes} MB`, world.model.requests.length, `${seconds} s`].join(' | ')} |`,
  );
}

console.log(
  '| Version | Files | Renames | Omitted | Masked | Diff | Parts | Time |\n|---|---|---|---|---|---|---|---|',
);
for (const history of histories) {
  const [, name, versions] = /^(.+)@(.+)$/.exec(history);
  const world = await createWorld();
  try {
    world.write({ [`${world.state}/config.toml`]: 'max_diff_bytes = 40000000\ntimeout = 900\n' });
    for (const [index, version] of versions.split(',').entries()) {
      const inFolder = execa({ cwd: world.dir });
      const { stdout: tarball } = await inFolder`npm pack --silent --ignore-scripts ${name}@${version}`;
      world.git('rm', '-rq', '.');
      await inFolder`tar -xf ${tarball} --strip-components=1 -C ${world.root}`;
      world.git('add', '-Af');
      world.commit({}, version);
      if (index > 0) await check(world, `${name} ${version}`);
    }
  } finally {
    world.close();
  }
}
