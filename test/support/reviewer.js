// Scripts for the model. They judge nothing: a defect is a word such as BUG_overflow or BUG_typo_P3.
import { spawnSync } from 'node:child_process';
import { run, say } from './model.js';

export function finding({
  title = 'Something is wrong',
  priority = 1,
  tag = `[P${priority}] `,
  path = 'app.js',
  line = 1,
  body = 'It breaks.',
} = {}) {
  const code_location = { absolute_file_path: path, line_range: { start: line, end: line } };
  return { title: tag + title, body, confidence_score: 0.9, priority, code_location };
}

/** Unless `more` says otherwise, a patch with only P2 and P3 findings is called correct. */
export function answer(findings = [], more = {}) {
  return {
    findings,
    overall_correctness: findings.some(({ priority }) => !(priority >= 2)) ? 'patch is incorrect' : 'patch is correct',
    overall_explanation: findings.length > 0 ? 'The change has defects.' : 'The change looks sound.',
    overall_confidence_score: 0.9,
    complete: true,
    recommendation:
      findings.length > 0 ? 'Fix the findings because they break callers.' : 'Ship because nothing is wrong.',
    prior_findings: [],
    ...more,
  };
}

/** Looks at the diff first, as the native reviewer must, and then gives `reply(request)`. */
export const afterReading = (reply) => (request) =>
  request.diffCommand && request.outputs.length === 0 ? run(request.diffCommand) : reply(request);

export const answering = (content) => afterReading(() => say(content));

export const earlierFindings = (request) =>
  (request.prompt.match(/^\{"id":.*$/gm) ?? []).map((line) => JSON.parse(line));

/** The diff as git prints it, without the prompt's line numbers. */
export const diffIn = (request) =>
  /^DIFF_START\n(.*)^DIFF_END$/ms.exec(request.prompt)?.[1].replace(/(?<=^|\n)(\d+ | +(?=-))/g, '') ??
  request.outputs.join('\n');

/** Finds nothing, and calls every earlier finding fixed. */
export const liar = afterReading((request) =>
  say(answer([], { prior_findings: earlierFindings(request).map(({ id }) => ({ id, state: 'fixed', note: '' })) })),
);

/** Reports a defect only if its line really reached the model, and calls it fixed only if it is gone. */
export const honest = afterReading((request) =>
  say(asksForEdits(request) ? honestEdits(request) : honestAnswer(request)),
);

export const asksForEdits = (request) => request.prompt.includes('Fix these findings.');

function honestEdits(request) {
  const edits = earlierFindings(request).map(({ at, title }) => ({
    path: at.replace(/:\d+$/, ''),
    old: title,
    new: title.replace('BUG', 'fixed'),
  }));
  return { edits, explanation: 'Replaced each defect.' };
}

/** Reviews honestly, and answers each call for edits with the next of these lists. */
export const editing =
  (...lists) =>
  (request) =>
    asksForEdits(request)
      ? say({ edits: lists.length > 1 ? lists.shift() : lists[0], explanation: 'Edited.' })
      : honest(request);

export function honestAnswer(request) {
  const earlier = earlierFindings(request);
  const findings = defectsIn(diffIn(request))
    .filter(({ title }) => !earlier.some((known) => known.title === title))
    .map((defect) => finding({ ...defect, path: `${request.cwd}/${defect.path}` }));
  const prior_findings = earlier
    .filter(({ state }) => state === 'open')
    .map(({ id, title }) => ({ id, state: isPresent(title, request) ? 'open' : 'fixed', note: '' }));
  return answer(findings, { prior_findings });
}

function defectsIn(diff) {
  const defects = [];
  let [path, line] = ['', 0];
  for (const row of diff.split('\n')) {
    if (row.startsWith('+++ ')) {
      const name = row.slice(4).replace(/\t$/, '');
      path = (name.startsWith('"') ? name.slice(1, -1).replaceAll('\\n', '\n').replaceAll('\\"', '"') : name).replace(
        /^\w\//,
        '',
      );
    } else if (row.startsWith('@@ ')) line = Number(/\+(\d+)/.exec(row)[1]);
    else if (row[0] === ' ') line++;
    else if (row[0] === '+') {
      for (const [title] of row.matchAll(/BUG_\w+/g))
        defects.push({ title, path, line, priority: Number(/_P(\d)$/.exec(title)?.[1] ?? 1) });
      line++;
    }
  }
  return defects;
}

function isPresent(title, request) {
  const { cwd, prompt } = request;
  // With no files to read, only the diff can show that a defect is gone.
  if (prompt.includes('You can run no command')) {
    const signs = diffIn(request)
      .split('\n')
      .filter((row) => row.includes(title))
      .map((row) => row[0]);
    return signs.length === 0 ? prompt.includes('reviewed before') : signs.some((sign) => sign !== '-');
  }
  return spawnSync('git', ['grep', '-qwF', '-e', title], { cwd, env: { PATH: process.env.PATH } }).status === 0;
}
