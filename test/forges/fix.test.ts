import { expect, test } from 'vitest';
import { toSuggestions } from '../../lib/forges/suggestions.js';
import { startTeam } from '../support/ci.js';
import { kinds } from '../support/forge.js';
import { editing } from '../support/reviewer.js';

const request = [{ path: 'a.js', text: '@@ -0,0 +1,3 @@\n+one\n+two\n+three\n' }];
const patchOf = (hunk, path = 'a.js') => `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n${hunk}`;
const suggest = (patch) => toSuggestions(patch, request, { suggestionTag: () => 'suggestion' });

test.each([
  ['@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n', 2, 2, '```suggestion\n2\n```'],
  ['@@ -1,3 +1,4 @@\n one\n+new\n two\n three\n', 1, 1, '```suggestion\none\nnew\n```'],
  ['@@ -1,3 +1,4 @@\n+new\n one\n two\n three\n', 1, 1, '```suggestion\nnew\none\n```'],
  ['@@ -1,3 +1,1 @@\n one\n-two\n-three\n', 2, 3, '```suggestion\n```'],
  ['@@ -1,3 +1,3 @@\n-one\n+```\n two\n-three\n+3\n', 1, 3, '````suggestion\n```\ntwo\n3\n````'],
])('the hunk %j is a suggestion for lines %i to %i', (hunk, start, end, block) => {
  expect(suggest(patchOf(hunk))).toMatchObject([{ start, end, body: expect.stringContaining(`\n${block}`) }]);
});

test.each([
  ['a line outside the diff', patchOf('@@ -3,2 +3,2 @@\n-three\n-four\n+3\n+4\n')],
  ['a new file', patchOf('@@ -1 +1 @@\n-one\n+1\n') + patchOf('@@ -0,0 +1 @@\n+new\n', 'b.js')],
  ['a masked secret', patchOf('@@ -1 +1 @@\n-one\n+f([masked npm secret])\n')],
  ['a carriage return', patchOf('@@ -1 +1 @@\n-one\r\n+1\r\n')],
])('a patch with %s has no suggestions', (_, patch) => {
  expect(suggest(patch)).toBeUndefined();
});

test.each(kinds)(
  'on %s, /codex-review fix posts a patch once, and the request stays red',
  { tags: ['slow'] },
  async (kind) => {
    const team = await startTeam(kind, { config: '' });
    const { world, forge, push } = team;
    const run = () => team[kind](kind === 'github' ? 'issue_comment' : {});
    const posted = (text) => forge.comments.filter(({ author, body }) => author === 'bot' && body.includes(text));
    push({ 'a.js': 'first();\ncall(BUG_a);\n' });
    await run();
    forge.add('stranger', '/codex-review fix');
    expect((await run()).paid).toBe(false);

    forge.reply('colleague', '/codex-review fix', forge.onLines()[0]);
    await run();
    const tag = kind === 'github' ? 'suggestion' : 'suggestion:-0+0';
    expect(posted(`\`\`\`${tag}\ncall(fixed_a);\n\`\`\``)).toMatchObject([{ path: 'a.js', line: 2 }]);
    expect(posted('passed its review')).toMatchObject([{ body: expect.stringContaining('+call(fixed_a);') }]);
    expect([(await run()).paid, forge.summaries()[0].body]).toEqual([false, expect.stringContaining('FAIL')]);

    world.model.script = editing([{ path: 'a.js', old: 'BUG_a', new: 'BUG_b' }], []);
    forge.add('colleague', '/codex-review fix please');
    await run();
    expect([posted('did not pass').length, posted('```suggestion').length]).toEqual([1, 1]);
  },
);
