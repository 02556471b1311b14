import { posix } from 'node:path';
import { maskerFor } from '../change/secrets.js';
import { readDiff } from '../change/shown.js';
import { parseEdits } from '../codex/answers.js';
import type { Run } from '../codex/run.js';
import { createThrottle } from '../codex/throttle.js';
import { price } from '../config/prices.js';
import { type FixBriefing, fixPrompt } from '../prompt/fix.js';
import { instructionsFor } from '../prompt/prompts.js';
import { reviewerOptionsOf } from '../review/ask.js';
import type { Known } from '../review/known.js';
import { type Prepared, prepare } from '../review/prepare.js';
import type { Review } from '../review/request.js';
import { checkBudget } from '../reviewer/budget.js';
import { withoutLocalPaths } from '../reviewer/clean.js';
import { caveatsOf } from '../reviewer/folder.js';
import { withReviewer } from '../reviewer/reviewer.js';
import { checkSetup } from '../reviewer/setup.js';
import { ABSENT, type FileVersion } from '../schema/change.js';
import type { Finding } from '../schema/finding.js';
import { Problem } from '../schema/reasons.js';
import { totalUsage } from '../schema/usage.js';
import { nameSome, shorten } from '../util/words.js';
import { applyEdits } from './edits.js';

/** The new version of each file that Codex edited, and what it says of that. */
export interface Edited {
  versions: Map<string, FileVersion>;
  explanation: string;
}

/** Asks Codex for edits that fix the findings. It adds what that cost to the context's facts. */
export async function askForEdits(
  review: Review,
  known: Known,
  findings: Finding[],
  firstFix?: string,
): Promise<Edited> {
  const { context, target, request } = review;
  const options = reviewerOptionsOf(review);
  const checking = checkSetup(options, request.access);
  const prepared = await prepare(review, known);
  const prompt = fixPrompt({ ...(await gatherBriefing(review, known, prepared, findings)), firstFix });
  // The edits are of no use without their review, which costs about as much.
  checkBudget(options, [prompt, prompt], target.config, request.options.maxCost);

  context.onProgress({
    kind: 'step',
    text: `asking for edits that fix ${nameSome(
      findings.map(({ id }) => id),
      3,
    )}`,
  });
  const { run, folder } = await withReviewer(options, prepared.content, checking, async (reviewer) => {
    const task = { kind: 'edits', instructions: instructionsFor('fix', reviewer.access), prompt } as const;
    const runs = await createThrottle(1, context.signal, context.deadline)(() => reviewer.run(task, context.signal));
    const costs = runs.map(({ tokens, model }) => tokens && price(tokens, model, target.config.prices));
    context.facts.usage = totalUsage([context.facts.usage ?? null, ...costs]);
    return { run: runs.at(-1) as Run, folder: reviewer.folder };
  });
  if (run.failure) throw run.failure;

  const answer = parseEdits(run.message);
  const words = answer?.explanation ?? shorten(run.message, 4000);
  const mask = await maskerFor([words], prepared.shown.secrets);
  const explanation = withoutLocalPaths(mask(words), [folder], context.env).trim();
  context.facts.output = explanation;
  if (!answer) throw new Problem('no_patch', "Codex's answer has no list of edits that we can read.");
  const edits = answer.edits.map((edit) => ({ ...edit, path: fromRoot(edit.path, folder) }));
  return { versions: await applyEdits(target, prepared, edits), explanation };
}

async function gatherBriefing(
  { target }: Review,
  { texts }: Known,
  prepared: Prepared,
  findings: Finding[],
): Promise<Omit<FixBriefing, 'firstFix'>> {
  const paths = new Set(findings.flatMap(({ path }) => path ?? []));
  if (findings.every(({ path }) => path !== null && prepared.isHidden(path))) {
    const message = `Codex cannot see ${nameSome([...paths])}, and so cannot fix it.`;
    throw new Problem('usage', message, 'Fix it yourself, or run without excluding it.');
  }
  const visible = [...paths].filter((path) => !prepared.isHidden(path) && !target.isExcluded(path));
  const versions = visible.map((path) => ({ path, version: prepared.files.get(path) ?? ABSENT }));
  await texts.load(versions);
  const mask = texts.maskerForDisplay(prepared.shown.secrets);
  const files = new Map<string, string[]>();
  for (const { path, version } of versions) {
    const lines = texts.linesOf(path, version);
    if (lines?.length) files.set(path, lines.map(mask));
  }
  const patches = (await readDiff(prepared.shown, 'base', target.config.max_diff_bytes)) ?? [];
  return {
    findings,
    files,
    patches: patches.filter(({ path }) => paths.has(path)),
    rules: prepared.rules,
    caveats: caveatsOf(prepared.content),
  };
}

// A model may give a path in full, as it does in a review.
function fromRoot(given: string, folder: string): string {
  const withSlashes = (path: string): string => (process.platform === 'win32' ? path.replaceAll('\\', '/') : path);
  const path = posix.normalize(withSlashes(given));
  const root = `${withSlashes(folder)}/`;
  return path.startsWith(root) ? path.slice(root.length) : path;
}
