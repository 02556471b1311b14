import * as fc from 'fast-check';
import markdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { htmlWords } from '../../lib/report/escape.js';
import { inline, quote } from '../../lib/report/markdown.js';

const parser = markdownIt({ html: true, linkify: false });
const tokensOf = (text) => parser.parse(text, {}).flatMap((token) => [token, ...(token.children ?? [])]);

test('code stays code', () => {
  const words = 'Call `a<b>*c*` or ``x`y``:\n```js\nif (a) {\n  @b();\n}\n```\nDone';
  const code = tokensOf(quote(words)).filter(({ type }) => ['code_inline', 'fence'].includes(type));
  expect(code.map(({ content }) => content)).toEqual(['a<b>*c*', 'x`y', 'if (a) {\n  @b();\n}\n']);
  expect(htmlWords(words)).toBe(
    'Call <code>a&#60;b&#62;*c*</code> or <code>x`y</code>:\n<pre>if (a) {\n  @b();\n}</pre>\nDone',
  );
});

test('whatever stands around backticks, nothing outside code is markup, a mention, a marker or a command', async () => {
  const pieces =
    '`,``,```,~~~,\n,\n\n, ,    ,\\,|,1. ,- ,> ,a,@team,![i](x),[l](x),<img src=x>,<!-- codex-review ,/merge,#1,\r,$'.split(
      ',',
    );
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14 }), (parts) => {
      for (const text of [quote(parts.join('')), `- ${inline(parts.join(''))} \`id\``]) {
        const tokens = tokensOf(text);
        expect(tokens.filter(({ type }) => /html|image|link|table/.test(type))).toEqual([]);
        expect(tokens.filter(({ type, content }) => type === 'text' && /@team|#1/.test(content))).toEqual([]);
        expect(text).not.toMatch(/^\/|<!-- codex-review/m);
      }
    }),
    { seed: 12, numRuns: 5000 },
  );
});
