import type { CheckedCodex } from '../codex/access.js';
import { describeServiceTier, readCodexSettings } from '../codex/settings.js';
import { estimateRun } from '../prompt/estimate.js';
import { instructionsFor } from '../prompt/prompts.js';
import { disclose } from '../reviewer/disclosure.js';
import { expectedAccess, type Setting } from '../reviewer/setup.js';
import type { Session } from '../run/target.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import type { History } from './history.js';
import type { Prepared } from './prepare.js';
import type { Request } from './request.js';

const nativePrompt = 'Codex writes this prompt itself. Its reviewer then runs `git diff` in the copy, which prints:\n';

/** The result of a dry run. */
export async function preview(
  session: Session,
  request: Request,
  history: History,
  prepared: Prepared,
  { setting, checking }: { setting: Setting; checking: Promise<CheckedCodex> },
): Promise<Result> {
  const { job, change, config } = session;
  const { material, facts } = prepared;
  const codexConfig = { env: job.env, profile: request.profile };
  const known = { ...facts, fail_on: request.threshold, notes: [...session.notes, ...request.notes, ...history.notes] };
  if (prepared.plan === null)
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

  const access = await expectedAccess(checking, request.access);
  const plan = prepared.planFor(access);
  const engine = plan.reviewers.includes('native') ? 'native' : 'inline';
  const rubrics = plan.reviewers.flatMap((name) => (name === 'native' ? [] : instructionsFor(name, access)));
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
    ...(await disclose(setting, material, access)),
  };
  const settings = readCodexSettings(codexConfig);
  const model = request.model ?? (engine === 'native' ? settings.review_model : undefined) ?? settings.model ?? null;
  return job.result({
    ...known,
    ...verdictOf(new Problem('dry_run', 'Nothing was sent.')),
    engine,
    access,
    notes: [...known.notes, ...describeServiceTier(codexConfig)],
    reviewers: plan.reviewers,
    preview: estimateRun(planned, model, config.prices),
  });
}
