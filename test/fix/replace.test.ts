import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceOnce } from '../../lib/fix/replace.js';

const secretsIn = (text) => [...text.matchAll(/hunter\d/g)].map((match) => ({ start: match.index, value: match[0] }));
const mask = '[masked password secret]';

test.each([
  ['a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny', 'a\r\nx\r\ny\r\nc\r\n'],
  ['a\nb\r\nc\n', 'a\nb\nc\n', 'a\nnew\nb\nc\n', 'a\nnew\nb\r\nc\n'],
  ['a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['x = 1', '1', "'$&$1'", "x = '$&$1'"],
  ['', '', 'new\n', 'new\n'],
  ['hunter1; f(hunter2); hunter3', `f(${mask})`, `g(1, ${mask})`, 'hunter1; g(1, hunter2); hunter3'],
  ['f(hunter1, hunter2)', `f(${mask}, ${mask})`, `g(${mask}, ${mask})`, 'g(hunter1, hunter2)'],
  ['f(hunter1); hunter2', `f(${mask})`, 'f(env)', 'f(env); hunter2'],
  [`label("${mask}")`, `label("${mask}")`, `tag("${mask}")`, `tag("${mask}")`],
])('in %j, replacing %j with %j gives %j', (text, old, replacement, expected) => {
  expect(replaceOnce(text, secretsIn(text), old, replacement)).toEqual({ text: expected });
});

test.each([
  ['aaa', 'aa', 'b', 'more than once'],
  ['a', 'b', 'c', 'not in the file'],
  ['f(hunter1)', 'f(hunt', 'f(', 'not in the file'],
  ['f(x); hunter1', 'f(x)', `f(${mask})`, 'masked secret'],
  ['f(hunter1, hunter2)', `f(${mask}, ${mask})`, `f(${mask})`, 'masked secret'],
])('in %j, replacing %j with %j is refused', (text, old, replacement, why) => {
  expect(replaceOnce(text, secretsIn(text), old, replacement)).toEqual({ refusal: expect.stringContaining(why) });
});

test('replacing a text with itself changes no byte', async () => {
  const line = fc.tuple(fc.constantFrom('', ' hunter1', '\xe9'), fc.constantFrom('\n', '\r\n'));
  await fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), (lines) => {
      const text = lines.map(([words, end], index) => `line ${index}${words}${end}`).join('');
      const seen = text.replaceAll('\r', '').replaceAll('hunter1', mask);
      expect(replaceOnce(text, secretsIn(text), seen, seen)).toEqual({ text });
    }),
    { seed: 3 },
  );
});
