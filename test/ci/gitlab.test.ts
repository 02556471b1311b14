// @module-tag slow
import { expect, test } from 'vitest';
import { startTeam } from '../support/ci.js';
import { answer, answering, diffIn, honest } from '../support/reviewer.js';

test('a job remembers a FAIL, pays for edits only, and takes a dismissal when it is retried', async () => {
  const { world, forge, push, gitlab } = await startTeam('gitlab', { config: '' });
  push({ 'a.js': 'call(BUG_a);\n', 'b.js': 'fine\n' });
  expect((await gitlab()).code).toBe(1);
  world.model.script = answering(answer());
  expect(await gitlab()).toMatchObject({ code: 1, paid: false });

  world.model.script = honest;
  push({ 'c.js': 'more\n' });
  expect((await gitlab()).code).toBe(1);
  expect(diffIn(world.model.requests.at(-1)).match(/(?<=^diff --git a\/)\S+/gm)).toEqual(['c.js']);
  forge.reply('writer', '/codex-review dismiss Intended', forge.onLines()[0]);
  expect(await gitlab()).toMatchObject({ code: 0, paid: false, publication: { warnings: [] } });
  expect(forge.onLines()).toMatchObject([{ resolved: true }]);

  await world.cli(['sync']);
  expect(await world.status()).toMatchObject({
    code: 0,
    findings: [{ body: 'It breaks.', dismissal: { by: 'writer' } }],
  });
});

test('a draft and a closed request do not pass, and a job judges its own commit', async () => {
  const { forge, push, gitlab } = await startTeam('gitlab', { config: '' });
  const buggy = push({ 'a.js': 'call(BUG_a);\n' });
  forge.request.isDraft = true;
  expect(await gitlab()).toMatchObject({ code: 4, reason: 'waiting', paid: false });
  Object.assign(forge.request, { isDraft: false, isOpen: false });
  expect(await gitlab()).toMatchObject({ code: 4, reason: 'nothing_to_do' });
  forge.request.isOpen = true;
  push({ 'a.js': 'fine\n' });
  expect(await gitlab({ CI_COMMIT_SHA: buggy })).toMatchObject({ code: 1, publication: { posted: false } });
});

test('a push to the default branch is reviewed from where the branch was', async () => {
  const { world, push, gitlab } = await startTeam('gitlab', { config: '' });
  const before = world.git('rev-parse', 'HEAD');
  const env = { CI_COMMIT_SHA: push({ 'a.js': 'call(BUG_a);\n' }, 'main'), CI_COMMIT_BEFORE_SHA: before };
  const pipeline = { CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: 'main', CI_MERGE_REQUEST_IID: '' };
  expect((await gitlab({ ...env, ...pipeline })).code).toBe(1);
});
