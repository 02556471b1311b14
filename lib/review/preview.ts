import type { Log } from '../log/log.js';
import { estimateRun } from '../prompt/estimate.js';
import { instructions } from '../prompt/prompts.js';
import { Problem } from '../schema/reasons.js';
import { type Preview, type Result, verdictOf } from '../schema/result.js';
import { type Prepared, prepare } from './prepare.js';
import type { Request } from './request.js';
import type { Session } from './session.js';

/** The result of a dry run. */
export async function previewRun(session: Session, request: Request, log: Log): Promise<Result> {
  const prepared = await prepare(session, request, log);
  return session.job.result({
    ...verdictOf(new Problem('dry_run', 'Nothing was sent.')),
    engine: prepared.engine,
    incremental: prepared.fixBase !== null,
    preview: describeRun(session, request, prepared),
  });
}

function describeRun({ change, config }: Session, request: Request, prepared: Prepared): Preview {
  const rubric = prepared.engine === 'inline' ? instructions[request.mode] : null;
  const nativePrompt = `Codex writes this prompt itself, for \`codex exec review --base ${change.base.commit}\`. Its reviewer then runs \`git diff\`, which prints:\n`;
  const parts = prepared.parts.map(({ files, prompt }) => {
    const text = rubric
      ? prompt()
      : [prepared.rules, nativePrompt, ...prepared.diff.patches.map((patch) => patch.text)].filter(Boolean).join('\n');
    return { files, prompt: text };
  });
  return estimateRun(
    { files: change.entries.map(({ path }) => path), why: prepared.why, instructions: rubric, parts },
    request.question.model,
    config.prices,
  );
}
