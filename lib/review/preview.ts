import type { Log } from '../log/log.js';
import { estimateRun } from '../prompt/estimate.js';
import { Problem } from '../schema/reasons.js';
import { type Preview, type Result, verdictOf } from '../schema/result.js';
import { disclose } from './disclosure.js';
import { type Prepared, prepare } from './prepare.js';
import type { Request } from './request.js';
import { settingOf } from './round.js';
import type { Session } from './session.js';

/** The result of a dry run. */
export async function previewRun(session: Session, request: Request, log: Log): Promise<Result> {
  const prepared = await prepare(session, request, log);
  return session.job.result({
    ...verdictOf(new Problem('dry_run', 'Nothing was sent.')),
    engine: prepared.plan.engine,
    incremental: prepared.fixBase !== null,
    preview: await describeRun(session, request, prepared),
  });
}

async function describeRun(session: Session, request: Request, { plan, material }: Prepared): Promise<Preview> {
  const nativePrompt =
    'Codex writes this prompt itself. Its reviewer then runs `git diff` in the copy, which prints:\n';
  const parts = plan.parts.map((part) => ({
    files: [...new Set(part.pieces.map(({ path }) => path))],
    prompt:
      plan.engine === 'inline'
        ? plan.write(part)
        : [plan.guidance, nativePrompt, ...part.pieces.map(({ text }) => text)].filter(Boolean).join('\n'),
  }));
  const planned = {
    files: session.change.entries.map(({ path }) => path),
    why: plan.why,
    instructions: plan.engine === 'inline' ? plan.instructions : null,
    parts,
    ...(await disclose(settingOf(session, request), material)),
  };
  return estimateRun(planned, request.question.model, session.config.prices);
}
