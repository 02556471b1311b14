import { readCodexSettings } from '../codex/settings.js';
import { estimateRun } from '../prompt/estimate.js';
import { instructions } from '../prompt/prompts.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import { disclose } from './disclosure.js';
import type { History } from './history.js';
import type { Prepared } from './prepare.js';
import type { Request } from './request.js';
import { settingOf } from './reviewer.js';
import type { Session } from './session.js';

const nativePrompt = 'Codex writes this prompt itself. Its reviewer then runs `git diff` in the copy, which prints:\n';

/** The result of a dry run. */
export async function preview(
  session: Session,
  request: Request,
  history: History,
  { plan, material, facts }: Prepared,
): Promise<Result> {
  const { job, change, config } = session;
  const known = { ...facts, fail_on: request.threshold, notes: [...session.notes, ...request.notes, ...history.notes] };
  if (plan === null)
    return job.result({
      ...known,
      ...verdictOf(
        new Problem(
          'dry_run',
          'There is nothing to show, so a run would call no model.',
          'Run without --dry-run to record that.',
        ),
      ),
    });

  const engine = plan.reviewers.includes('native') ? 'native' : 'inline';
  const rubrics = plan.reviewers.flatMap((name) => (name === 'native' ? [] : instructions[name]));
  const parts = plan.reviewers.flatMap((name) =>
    plan.parts.map((part) => ({
      files: [...new Set(part.pieces.map(({ path }) => path))],
      prompt:
        name === 'native'
          ? [plan.guidance, nativePrompt, ...part.pieces.map(({ text }) => text)].filter(Boolean).join('\n')
          : plan.write(part),
    })),
  );
  const planned = {
    files: change.entries.map(({ path }) => path),
    why: plan.why,
    instructions: rubrics.join('\n') || null,
    parts,
    ...(await disclose(settingOf(session, request), material)),
  };
  const settings = readCodexSettings(job.env);
  const model = request.model ?? (engine === 'native' ? settings.review_model : undefined) ?? settings.model ?? null;
  return job.result({
    ...known,
    ...verdictOf(new Problem('dry_run', 'Nothing was sent.')),
    engine,
    reviewers: plan.reviewers,
    preview: estimateRun(planned, model, config.prices),
  });
}
