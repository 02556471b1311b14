import { expect, test } from 'vitest';
import { findCommands } from '../../lib/forges/commands.js';
import type { Comment } from '../../lib/forges/forge.js';
import { threadBody } from '../../lib/forges/markers.js';

const [own, other] = ['f0123456789', 'fabcdef0123'];

test.each([
  ['dismiss The caller checks it', 'dismiss', own, 'The caller checks it'],
  ['DISMISS: feed is trusted\r\nThanks', 'dismiss', own, 'feed is trusted'],
  [`dismiss \`${other}\`, --reason 意図的`, 'dismiss', other, '意図的'],
  ['dismiss undo is not offered here', 'dismiss', own, 'undo is not offered here'],
  ['dismiss undo', 'dismiss', own, ''],
  ['dismiss --help', 'dismiss', own, ''],
  ['dismiss REASON', 'dismiss', own, ''],
  ['dismiss ? I am not sure', 'dismiss', own, ''],
  ['dismiss? I am not sure', 'dismiss?', own, 'I am not sure'],
  ['ask Why?\n/codex-review dismiss Fine', 'ask', own, 'Why?\n/codex-review dismiss Fine'],
])('in a thread, /codex-review %j is read as one command', (words, verb, finding, text) => {
  const comments = [
    { body: threadBody(own, 'open', '', 'It breaks.'), isOurs: true, thread: '1' },
    { body: `/codex-review ${words}`, isOurs: false, thread: '1' },
  ];
  expect(findCommands(comments as Comment[])).toMatchObject([{ verb, finding, text }]);
});
