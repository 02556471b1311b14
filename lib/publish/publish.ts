import { status } from '../commands/status.js';
import { updateConversation } from '../forges/conversation.js';
import type { RequestState } from '../forges/forge.js';
import { openForge } from '../forges/locate.js';
import type { Repository } from '../git/repository.js';
import { listRounds } from '../log/expand.js';
import { matchFindingIds } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { isShared, type Logged, openLog } from '../log/log.js';
import { openCheckout } from '../run/checkout.js';
import type { Caller, Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { explain } from './explain.js';
import { describeFailure } from './lost-records.js';
import { matchRequest } from './request-match.js';

export interface Destination {
  pr?: number;
  /** The name of the check. */
  check?: string;
  remark?: string;
}

/** What a run that has just ended knows beyond its result. */
export interface LiveRun {
  /** The commit that it was meant for. */
  head?: string;
  focus?: string;
  /** Warnings go to the user and into the summary, and remarks only into the summary. */
  warnings: string[];
  remarks: string[];
}

/** Tells apart the summaries that several jobs keep on one request. */
export function identifyJob(env: Environment, check: string | undefined, focus: string | null | undefined): string {
  const name = check ?? [env.GITHUB_WORKFLOW, env.GITHUB_JOB, env.CI_JOB_NAME].join();
  return digest([name, focus?.trim() || null]).slice(0, 12);
}

/** Posts a result, and returns it with a warning for whatever could not be posted. */
export async function publish(
  result: Result,
  caller: Caller,
  destination: Destination,
  live?: LiveRun,
): Promise<Result> {
  const { pr, check, remark } = destination;
  const warnings = [...(live?.warnings ?? [])];
  const warn = (what: string, error: unknown): void => void warnings.push(explain(what, error, caller));
  try {
    const forge = await openForge(caller, pr);
    const { repository, project } = await openCheckout(caller);
    const log = openLog(project);
    const [record] = log.find([keys.id(result.id)]);
    const request = await forge.readState();
    const { head } = request;
    const { isWhole, renumbered } = await matchRequest(repository, request, result, live?.head ?? 'HEAD');
    const isPartial = result.change !== null && !isWhole;
    if (isPartial && result.verdict === 'pass')
      throw new Error("this PASS covers only a part of the request, so review with the request's own --base");
    if (!live && result.verdict === 'pass') await checkStoredPass(caller, repository, request, result, record);

    await updateConversation(
      forge,
      {
        result,
        job: identifyJob(repository.env, check, live ? live.focus : result.focus),
        name: check === 'codex-review' ? undefined : check,
        head,
        target: request.target,
        at: record?.stored.timestamp ?? new Date().toISOString(),
        failure: await describeFailure(repository, result, head),
        isReplay: !live,
        isWhole,
        rounds: new Map(listRounds(log, result.id).map(({ id, stored }) => [id, stored.review.usage])),
        hasRun: (id) => log.find([keys.id(id)]).length > 0,
        hasFinding: (id) => matchFindingIds(log, id).length > 0,
        isNumberedAlike: (path) => !renumbered.has(path),
        remarks: [
          ...(isPartial ? ['This run covers only a part of the request.'] : []),
          ...[...new Set(live?.remarks)].slice(-10),
          ...(remark ? [remark] : []),
          ...warnings,
        ],
      },
      warn,
    );
    return { ...result, publication: { posted: true, warnings: [...new Set(warnings)] } };
  } catch (error) {
    warn('The result was not published', error);
    const hasMissedFailure = live && error instanceof Problem && error.reason === 'in_doubt';
    return {
      ...result,
      ...(hasMissedFailure && verdictOf(error)),
      publication: { posted: false, warnings: [...new Set(warnings)] },
    };
  }
}

async function checkStoredPass(
  caller: Caller,
  repository: Repository,
  { head }: RequestState,
  { change, fail_on }: Result,
  record: Logged | undefined,
): Promise<void> {
  const scope = { head, base: change?.merge_base ?? repository.emptyTree, failOn: fail_on ?? undefined };
  const now = await status({ ...caller, ...scope });
  if (now.verdict === 'fail' || now.reason === 'in_doubt') throw new Error('a finding has been opened since this PASS');
  if (record && isShared(record) && now.verdict !== 'pass')
    throw new Error(`this shared PASS does not count. ${now.message}`);
}
