import { userInfo } from 'node:os';
import { locateExactly } from '../assess/anchor.js';
import { maskerFor } from '../change/secrets.js';
import { readLines } from '../git/blobs.js';
import { listFiles } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import type { Repository } from '../git/repository.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { withScratch } from '../log/project.js';
import { withoutLocalPaths } from '../review/clean.js';
import { runJob, splitInput } from '../review/job.js';
import { openWorkspace, recordRun } from '../review/workspace.js';
import { ABSENT } from '../schema/change.js';
import { type Context, type DismissOptions, dismissOptions, parseOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { placeOf, type Result } from '../schema/result.js';

/** Records that a finding does not block. It holds until the lines that the finding points to change. */
export function dismiss(input: DismissOptions & Context): Promise<Result> {
  const [given, context] = splitInput(input);
  return runJob('dismiss', context, async (job) => {
    const { finding: id, reason } = parseOptions(dismissOptions, given);
    if (reason === undefined) throw new Problem('usage', 'A dismissal needs a reason.', 'Add --reason TEXT.');
    const workspace = await openWorkspace(job);
    const { repository, project } = workspace;
    const reports = openLog(project)
      .find([keys.finding(id)])
      .flatMap((record) => record.reports)
      .filter((report) => report.id === id);
    const newest = reports.at(-1);
    if (!newest)
      throw new Problem(
        'usage',
        `The log has no finding ${id}.`,
        'Give the whole id. `codex-review status` lists the open findings.',
      );

    const { tree } = await withScratch(project.home, (scratch) =>
      freeze(repository, 'worktree', { scratch, home: project.home }),
    );
    const files = await listFiles(repository, tree);
    const { finding, version, anchor } =
      reports.findLast((report) => files.get(report.finding.path ?? '') === report.version) ?? newest;
    // Where the lines have changed since, the user means the file as it is now.
    const current = files.get(finding.path ?? '') ?? ABSENT;
    const lines = (await readLines(repository, [current])).get(current) ?? [];
    const versions =
      locateExactly(anchor, lines).length === anchor?.copies ? [version] : [...new Set([version, current])];
    const priority = Math.min(...reports.map((report) => report.finding.priority ?? 3));

    const dismissal = {
      by: whoIsThis(repository),
      at: new Date().toISOString(),
      reason: withoutLocalPaths((await maskerFor([reason]))(reason), [repository.root], job.env),
    };
    const result = job.result({
      verdict: 'done',
      reason: null,
      message: `Dismissed ${id} (${placeOf(finding)}). It no longer blocks, until those lines change.`,
      recommendation: 'Run `codex-review status` because other findings may still be open.',
      findings: [{ ...finding, state: 'dismissed', new: false, dismissal }],
    });
    await recordRun(job, workspace, result, {
      details: { dismissal: { ...dismissal, finding: id, anchor, versions, priority } },
    });
    return result;
  });
}

function whoIsThis({ settings, env }: Repository): string {
  const name = env.GIT_AUTHOR_NAME || settings.get('user.name') || userInfo().username;
  const email = env.GIT_AUTHOR_EMAIL || settings.get('user.email');
  return email ? `${name} <${email}>` : name;
}
