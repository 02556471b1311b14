// Every parser that we wrote, on damaged copies of real input and on noise.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findSecrets, masker } from '../lib/change/secrets.js';
import { parseAnswer, parseNativeAnswer } from '../lib/codex/answers.js';
import { createTranscript, readEvent } from '../lib/codex/events.js';
import { parseRemarks } from '../lib/compare/parse.js';
import { parseConfig } from '../lib/config/config.js';
import { splitFields } from '../lib/git/run.js';
import { parsePushes } from '../lib/hosts/pre-push.js';
import { answerSchema } from '../lib/schema/answer.js';
import { readPatch } from '../lib/schema/patch.js';
import { Problem } from '../lib/schema/reasons.js';
import { answer, finding } from './support/reviewer.js';
import { token } from './support/setup.js';

const seeded = { seed: 11, numRuns: 1500 };
const noise = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 6 }),
  fc.constantFrom('', '\n', '"', '{', '}', '[', 'null', '0', '-1', '9'.repeat(30), ':', '\\', ' — '),
);
const damaged = (...samples) =>
  fc.oneof(
    fc
      .tuple(fc.constantFrom(...samples), fc.array(fc.tuple(fc.nat(), fc.nat(8), noise), { maxLength: 3 }))
      .map(([sample, edits]) =>
        edits.reduce(
          (text, [at, length, put]) =>
            text.slice(0, at % (text.length + 1)) + put + text.slice((at % (text.length + 1)) + length),
          sample,
        ),
      ),
    fc.json(),
  );

function problemOr(parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

const rendered =
  'Bad.\n\nFull review comments:\n\n- [P1] One — /r/a.js:1-2\n  Body\n\n- [P2] Two — /r/b.js:3-3\n  Body';

test('any answer becomes one that can be stored', async () => {
  await fc.assert(
    fc.property(damaged(JSON.stringify(answer([finding()])), rendered, 'P1: a.js:3 is wrong'), (text) => {
      for (const parsed of [parseAnswer(text, 'inline'), parseNativeAnswer(undefined, text)])
        expect(answerSchema.parse(parsed)).toEqual(parsed);
    }),
    seeded,
  );
});

test('a blocking finding survives any value in any other field', async () => {
  const fields = [
    'title',
    'body',
    'confidence_score',
    'code_location',
    'overall_correctness',
    'overall_explanation',
    'prior_findings',
    'complete',
  ];
  await fc.assert(
    fc.property(fc.constantFrom(...fields), fc.jsonValue(), (field, value) => {
      const content = answer([{ ...finding(), [field]: value }, value], { [field]: value });
      for (const parsed of [parseAnswer(JSON.stringify(content), 'inline'), parseNativeAnswer(content, '')]) {
        expect(parsed.reports.some(({ priority }) => priority !== null && priority <= 1)).toBe(true);
      }
    }),
    seeded,
  );
});

test('only turn.completed completes a turn', async () => {
  await fc.assert(
    fc.property(
      damaged(
        '{"type":"turn.completed","usage":{"input_tokens":1}}',
        '{"type":"item.completed","item":{"type":"agent_message","text":"x"}}',
      ),
      (line) => {
        const transcript = createTranscript();
        readEvent(transcript, line);
        expect(transcript.completed && !line.includes('turn.completed')).toBe(false);
      },
    ),
    seeded,
  );
});

test("users' files and hook input parse, or are refused with a message", async () => {
  const sarif =
    '{"runs":[{"tool":{"driver":{"name":"x"}},"results":[{"message":{"text":"t"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a%20b"}}}]}]}]}';
  const push = `refs/heads/a ${'1'.repeat(40)} refs/heads/a ${'0'.repeat(40)}\n`;
  await fc.assert(
    fc.property(
      damaged(
        sarif,
        '[{"title":"t","path":"a","line":1}]',
        '- `a.js:1` t\n  - b.js:2',
        'fail_on = "P2"\n[prices.m]\ninput = 1\noutput = 2',
        push,
      ),
      (text) => {
        for (const remark of problemOr(() => parseRemarks(text, 'file'))?.remarks ?? [])
          expect(remark.title).toBeTypeOf('string');
        expect([undefined, 'auto', 'P0', 'P1', 'P2', 'P3']).toContain(
          problemOr(() => parseConfig(Buffer.from(text), 'file'))?.fail_on,
        );
        for (const { head } of problemOr(() => parsePushes(text, 'origin')) ?? [])
          expect(head).toMatch(/^[0-9a-f]{40,}$/);
      },
    ),
    seeded,
  );
});

test('reading a patch loses no line', async () => {
  await fc.assert(
    fc.property(
      damaged('diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1 @@\n a\n-b\n\\ No newline at end of file'),
      (text) => {
        expect([...readPatch(`${text}\n`)].map((line) => line.text).join('\n')).toBe(text);
      },
    ),
    seeded,
  );
});

test('two file names never read as one', async () => {
  const name = fc
    .array(fc.constantFrom([0xe9], [0xe8], [0xc3, 0xa9], [0xef, 0xbf, 0xbd], [0x65], [0x39]), {
      minLength: 1,
      maxLength: 4,
    })
    .map((bytes) => Buffer.from([...bytes.flat(), 0]));
  await fc.assert(
    fc.property(name, name, (a, b) => {
      const [left, right] = splitFields(Buffer.concat([a, b]));
      expect([left === right, left]).toEqual([a.equals(b), splitFields(a)[0]]);
    }),
    seeded,
  );
});

test('a token is masked whatever text surrounds it, and no line is lost', async () => {
  await fc.assert(
    fc.asyncProperty(noise, noise, async (before, after) => {
      const text = `${before} ${token} ${after}${token}`;
      const masked = masker(await findSecrets([{ path: 'a', text }]))(text);
      expect([masked.includes(token), masked.split('\n').length]).toEqual([false, text.split('\n').length]);
    }),
    { ...seeded, numRuns: 60 },
  );
});
