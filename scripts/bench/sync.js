// `sync` on a shared ref that has had 1,000 and 10,000 syncs, each with one signed record.
import { hash } from 'node:crypto';
import { loadSource } from '../source.js';
import { inWorld, limitRow, measure, ms, race, ratioRow, toTable } from './measure.js';

const ref = 'refs/codex-review/log';

export async function sync() {
  const [small, large] = [
    await inWorld({}, (world) => run(world, 1000)),
    await inWorld({}, (world) => run(world, 10_000)),
  ];
  const name = '10,000 syncs';
  return [
    toTable([
      limitRow(name, 'first sync of a clone', large.first, ms, 2000),
      limitRow(name, 'one record to receive and one to send', large.exchange, ms, 2000),
      limitRow(name, 'nothing new', large.idle, ms, 2000),
      ratioRow(name, 'nothing new, against 1,000', large.idle, small.idle, ms, 3),
      ratioRow(name, 'repeated status --signed, against an empty log', large.status, large.statusAlone, ms),
      limitRow(name, 'entries in the largest folder', large.entries, String, 3000),
    ]),
  ];
}

async function run(world, syncs) {
  const { keygen } = await loadSource('commands/keygen');
  const keys = keygen();
  const env = { CODEX_REVIEW_SIGNING_KEY: keys.private_key };
  world.git('checkout', '-q', 'main');
  world.commit({ '.codex-review.toml': `shell = false\n[signers]\nci = "${keys.public_key}"\n` });
  const remote = world.addRemote();
  world.git('checkout', '-qB', 'feature');
  const reviewPush = (checkout, branch, name) => {
    checkout.commit({ [`${name}.js`]: `use(BUG_${name}_P3);\n` });
    checkout.git('push', '-q', 'origin', `HEAD:refs/heads/${branch}`);
    return checkout.cli(['review'], { env });
  };
  await reviewPush(world, 'feature', 'first');
  const stream = await writeHistory(world.records()[0], syncs, env);
  await world.exec('git', ['--git-dir', remote, 'fast-import', '--quiet'], { input: stream });

  const timed = (checkout, ...args) => measure(world, () => checkout.cli(args));
  await timed(world, 'sync');
  const clone = world.clone('clone', '--branch', 'feature');
  const first = (await timed(clone, 'sync')).ms;
  const [exchange] = await race(3, [
    async (round) => {
      await reviewPush(world, 'feature', `theirs${round}`);
      await timed(world, 'sync');
      await reviewPush(clone, 'other', `ours${round}`);
      return timed(clone, 'sync');
    },
  ]);
  const alone = world.clone('alone', '--branch', 'feature');
  await alone.cli(['review'], { env });
  const [idle, status, statusAlone] = await race(7, [
    () => timed(clone, 'sync'),
    () => timed(world, 'status', '--signed'),
    () => timed(alone, 'status', '--signed'),
  ]);
  const paths = world.git('--git-dir', remote, 'ls-tree', '-rt', '--name-only', ref).split('\n');
  const folders = Map.groupBy(paths, (path) => (path.includes('/') ? path.split('/')[0] : ''));
  return {
    first,
    exchange,
    idle,
    status,
    statusAlone,
    entries: Math.max(...folders.values().map(({ length }) => length)),
  };
}

// One commit for each sync, with a copy of the record that is about other files.
async function writeHistory(record, syncs, env) {
  const { readSigningKey, signRecord } = await loadSource('log/signature');
  const key = readSigningKey(env);
  const text = JSON.stringify({ ...record, review: { ...record.review, output: '', message: '', recommendation: '' } });
  let stream = '';
  for (let number = 0; number < syncs; number++) {
    const vary = (id) => hash('sha256', `${id} ${number}`).slice(0, id.length);
    const varied = text
      .replace(/\b([0-9a-f]{12}|[0-9a-f]{32}|[0-9a-f]{40})\b/g, vary)
      .replace(/\bf[0-9a-f]{10}\b/g, (id) => `f${vary(id).slice(1)}`)
      .replaceAll('first', `file${number}`)
      .replaceAll('"feature"', `"branch${number}"`);
    const copy = JSON.parse(varied);
    // Other code has other fingerprints.
    for (const item of [...copy.review.work, ...copy.review.cause, ...copy.review.reports.map(({ anchor }) => anchor)])
      item.probes = item.probes.map(vary);
    const line = `${JSON.stringify(signRecord(copy, key))}\n`;
    const name = hash('sha1', line);
    stream += `commit ${ref}\ncommitter ci <ci@example.com> ${1_800_000_000 + number} +0000\ndata 0\n`;
    stream += `M 100644 inline ${name.slice(0, 2)}/${name}.jsonl\ndata ${Buffer.byteLength(line)}\n${line}\n`;
  }
  return stream;
}
