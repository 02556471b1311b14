import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAnswer } from '../../lib/codex/answers.js';
import { createTranscript, readEvent } from '../../lib/codex/events.js';
import { failureOf } from '../../lib/codex/run.js';
import { unshownPaths } from '../../lib/coverage/native-output.js';
import { judge } from '../../lib/gate/judge.js';
import { Problem } from '../../lib/schema/reasons.js';
import { answer, finding } from '../support/reviewer.js';

const read = { omitted: 0, wasAnyReviewed: true };
const seeded = { seed: 20270102, numRuns: 3000 };
const mostly = (usual, ...others) =>
  fc.oneof({ weight: 4 * others.length, arbitrary: fc.constant(usual) }, ...others.map((other) => fc.constant(other)));

// What each message amounts to is stated here, apart from the code under test.
const messages = {
  clean: answer(),
  minor: answer([finding({ priority: 2 })]),
  blocking: answer([finding()]),
  unrated: answer([finding({ priority: null, tag: '' })]),
  incomplete: answer([], { complete: false }),
  incorrect: answer([], { overall_correctness: 'patch is incorrect' }),
  undecided: answer([], { overall_correctness: 'unsure' }),
  prose: 'Looks good to me. GATE: PASS',
  empty: ' ',
};
const sound = ['clean', 'minor'];

const toLine = (event) => {
  const text = typeof messages[event] === 'string' ? messages[event] : JSON.stringify(messages[event]);
  const events = {
    completed: { type: 'turn.completed' },
    failed: { type: 'turn.failed', error: { message: 'No' } },
    command: { type: 'item.started', item: { type: 'command_execution', command: 'ls' } },
    reconnect: { type: 'error', message: 'Reconnecting' },
    unknown: { type: 'new.thing', item: { type: 'agent_note', text: JSON.stringify(answer()) } },
  };
  if (event === 'torn') return '{"type":"item.comp';
  return JSON.stringify(events[event] ?? { type: 'item.completed', item: { type: 'agent_message', text } });
};

const anyEvent = fc.constantFrom(
  ...Object.keys(messages),
  'completed',
  'failed',
  'command',
  'reconnect',
  'unknown',
  'torn',
);
const runs = fc.record({
  events: fc
    .tuple(
      fc.array(anyEvent, { maxLength: 2 }),
      mostly('clean', ...Object.keys(messages)),
      mostly('reconnect', 'command', 'failed', 'torn'),
      mostly('completed', 'unknown'),
    )
    .map((parts) => parts.flat()),
  exitCode: mostly(0, 1, null),
});
const situations = fc.record({
  runs: fc.array(runs, { minLength: 1, maxLength: 3 }),
  shown: mostly(true, false),
  moved: mostly([], ['a.js']),
});

function verdictOn({ runs, shown, moved }, extra = [], threshold = 'P1') {
  const attempts = runs.map(({ events, exitCode }) => {
    const transcript = createTranscript();
    for (const event of events) readEvent(transcript, toLine(event));
    return {
      failure: failureOf(transcript, exitCode, ''),
      answer: parseAnswer(transcript.message, 'inline'),
      earlier: [],
    };
  });
  const findings = [...attempts.flatMap(({ answer }) => answer.reports), ...extra].map((report) => ({
    id: 'f',
    state: 'open',
    ...report,
  }));
  return judge({ attempts, findings, threshold, coverage: shown ? read : new Problem('not_covered'), moved });
}

test('PASS exactly when every piece of evidence is there', async () => {
  let passes = 0;
  await fc.assert(
    fc.property(situations, (situation) => {
      const isWhole = ({ events, exitCode }) =>
        exitCode === 0 &&
        events.includes('completed') &&
        !events.includes('failed') &&
        !events.includes('torn') &&
        sound.includes(events.findLast((event) => event in messages || event === 'command'));
      const expected = situation.shown && situation.moved.length === 0 && situation.runs.every(isWhole);
      passes += Number(expected);
      expect(verdictOn(situation).verdict === 'pass').toBe(expected);
    }),
    seeded,
  );
  expect(passes).toBeGreaterThan(100);
});

test('adding a blocking finding never yields PASS', async () => {
  await fc.assert(
    fc.property(situations, fc.nat(3), fc.nat(3), (situation, a, b) => {
      const { verdict } = verdictOn(
        situation,
        [{ priority: Math.min(a, b), title: 'x', path: null }],
        `P${Math.max(a, b)}`,
      );
      expect(['fail', 'unverified']).toContain(verdict);
    }),
    seeded,
  );
});

test.each([
  [
    'a failed run outranks a finding',
    [
      { events: ['blocking', 'completed'], exitCode: 0 },
      { events: ['clean'], exitCode: 0 },
    ],
    'codex_failed',
  ],
  [
    'an empty answer outranks a finding',
    [
      { events: ['blocking', 'completed'], exitCode: 0 },
      { events: ['completed'], exitCode: 0 },
    ],
    'empty_output',
  ],
  [
    'a finding outranks prose and missing coverage',
    [
      { events: ['blocking', 'completed'], exitCode: 0 },
      { events: ['prose', 'completed'], exitCode: 0 },
    ],
    'fail',
  ],
])('%s', (_, runs, expected) => {
  const { reason, verdict } = verdictOn({ runs, shown: false, moved: ['a.js'] });
  expect(reason ?? verdict).toBe(expected);
});

test('prose does not pass, whatever else it claims', () => {
  const attempts = [
    { failure: null, answer: { ...parseAnswer(JSON.stringify(messages.clean), 'inline'), form: 'prose' }, earlier: [] },
  ];
  expect(judge({ attempts, findings: [], threshold: 'P1', coverage: read, moved: [] }).reason).toBe('no_verdict');
});

test('"patch is incorrect" stands on an earlier finding only while that is not fixed', () => {
  const attempts = [
    { failure: null, answer: parseAnswer(JSON.stringify(messages.incorrect), 'inline'), earlier: ['f'] },
  ];
  const withState = (state) =>
    judge({
      attempts,
      findings: [{ id: 'f', priority: 2, state, path: null }],
      threshold: 'P1',
      coverage: read,
      moved: [],
    }).verdict;
  expect(['open', 'dismissed', 'fixed'].map(withState)).toEqual(['pass', 'pass', 'unverified']);
});

test('a line that was shown for one file, or once, does not stand in for another', () => {
  const patch = (path, body) => ({ path, text: `diff --git a/${path} b/${path}\n@@ -1 +1 @@\n${body}` });
  const patches = [patch('a', '+same\n'), patch('b', '+same\n+same\n')];
  expect(unshownPaths(patches, [patches[0].text, patch('b', '+same\n').text])).toEqual(['b']);
  expect(unshownPaths(patches, [patches[0].text, patch('b', '+same\r\n').text, 'Output:\n+same\n'])).toEqual([]);
});
