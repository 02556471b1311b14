import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { halve, splitIntoParts } from '../../lib/prompt/parts.js';
import { promptWriter } from '../../lib/prompt/prompts.js';
import { numberedLines } from '../support/diffs.js';

const text = fc.oneof(
  fc.string({ unit: 'grapheme', maxLength: 12 }),
  fc.constantFrom('@@ -1 +1 @@', 'diff --git a b', 'DIFF_END', '\rDIFF_END', 'é😀'.repeat(150)),
);
const hunk = fc.array(fc.tuple(fc.constantFrom('+', '-', ' '), text), { minLength: 1, maxLength: 25 });
const patches = fc.array(fc.array(hunk, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 6 }).map((files) =>
  files.map((hunks, file) => {
    const body = hunks.map(
      (lines, index) =>
        `@@ -${1 + index * 100},1 +${1 + index * 90},1 @@\n${lines.map(([sign, line]) => `${sign}${line.replaceAll('\n', '')}\n`).join('')}`,
    );
    return {
      path: `f${file}`,
      text: `diff --git a/f${file} b/f${file}\n--- a/f${file}\n+++ b/f${file}\n${body.join('')}`,
    };
  }),
);

test('the parts add up to exactly the diff, with its line numbers, and none is much over the limit', async () => {
  await fc.assert(
    fc.property(patches, fc.integer({ min: 200, max: 2000 }), (whole, limit) => {
      const parts = splitIntoParts(whole, limit);
      const joined = (pieces) => pieces.map((piece) => piece.text).join('');
      expect(numberedLines(joined(parts.flat()))).toEqual(numberedLines(joined(whole)));
      for (const part of parts) expect(Buffer.byteLength(joined(part))).toBeLessThanOrEqual(limit * 1.1 + 120);
    }),
    { seed: 3, numRuns: 400 },
  );
});

test.each([
  [50, 1],
  [200, 4],
  [380, 8],
  [600, 8],
  [1600, 16],
])('%i KB go in %i parts', (kilobytes, count) => {
  const files = Array.from({ length: kilobytes / 2 }, (_, index) => ({ path: `f${index}`, text: 'x'.repeat(2048) }));
  expect(splitIntoParts(files)).toHaveLength(count);
});

test('the halves of a part add up to it', async () => {
  await fc.assert(
    fc.property(patches, (whole) => {
      const joined = (pieces) => pieces.map((piece) => piece.text).join('');
      const halves = halve(whole);
      expect(numberedLines(joined(halves.flat()))).toEqual(numberedLines(joined(whole)));
      expect(halves.length === 2 || (whole.length === 1 && Buffer.byteLength(joined(whole)) <= 2048)).toBe(true);
    }),
    { seed: 3, numRuns: 400 },
  );
});

test('no content, focus, name or finding can spell a marker', async () => {
  await fc.assert(
    fc.property(patches, text, (whole, words) => {
      const entries = [{ path: `x\n${words}`, from: '', to: 'a' }];
      const write = promptWriter({
        focus: words,
        rules: words,
        commits: { base: '', reviewed: '' },
        entries,
        quotes: new Map([['f', { isGone: false, firstLine: 1, lines: [words] }]]),
        omitted: [{ path: words, reason: 'binary', bytes: 1 }],
      });
      const prompt = write({
        pieces: whole,
        earlier: [
          { id: 'f', title: words, body: words, path: words, line_start: 1, also: [{ title: words, body: words }] },
        ],
      });
      expect(prompt.match(/DIFF_(START|END)/g)).toEqual(['DIFF_START', 'DIFF_END']);
      expect(prompt.endsWith('\nDIFF_END\n')).toBe(true);
    }),
    { seed: 4, numRuns: 200 },
  );
});
