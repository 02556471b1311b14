import { status } from '../commands/status.js';
import { updateConversation } from '../forges/conversation.js';
import { statusOf } from '../forges/forge.js';
import { openForge } from '../forges/locate.js';
import { listRounds } from '../log/expand.js';
import { matchFindingIds } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { openCheckout } from '../run/checkout.js';
import type { Caller } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { messageOf, shorten } from '../util/words.js';
import { matchRequest } from './request-match.js';

interface Destination {
  pr?: number;
  /** The commit that a run without a record was meant for. */
  head?: string;
  remark?: string;
}

const patienceMs = 240_000;

/** Posts a result, and returns it with a warning for whatever could not be posted. */
export async function publish(
  result: Result,
  caller: Caller,
  { pr, head: named, remark }: Destination,
  live?: { warnings: string[]; remarks: string[] },
): Promise<Result> {
  const warnings = [...(live?.warnings ?? [])];
  const warn = (what: string, error: unknown): void => void warnings.push(explain(what, error, caller));
  try {
    const forge = await openForge(caller.env ?? process.env, pr, withPatience(caller.signal));
    const { repository, project } = await openCheckout(caller);
    const log = openLog(project);
    const [record] = log.find([keys.id(result.id)]);
    const request = await forge.readState();
    const { head } = request;
    const { isWhole, renumbered } = await matchRequest(repository, request, record, named ?? 'HEAD');
    const isPartial = record !== undefined && !isWhole;
    if (isPartial && result.verdict === 'pass')
      throw new Error("this PASS covers only a part of the request, so review with the request's own --base");
    if (!live && result.verdict === 'pass') {
      const scope = { head, base: record?.base ?? repository.emptyTree, failOn: result.fail_on ?? undefined };
      const now = await status({ ...caller, ...scope });
      if (now.verdict === 'fail' || now.reason === 'in_doubt')
        throw new Error('a finding has been opened since this PASS');
    }

    await updateConversation(
      forge,
      {
        result,
        head,
        at: record?.stored.timestamp ?? new Date().toISOString(),
        isReplay: !live,
        isWhole,
        rounds: new Map(listRounds(log, result.id).map(({ id, stored }) => [id, stored.review.usage])),
        hasRun: (id) => log.find([keys.id(id)]).length > 0,
        hasFinding: (id) => matchFindingIds(log, id).length > 0,
        isNumberedAlike: (path) => !renumbered.has(path),
        remarks: [
          ...(isPartial ? ['This run covers only a part of the request.'] : []),
          ...new Set(live?.remarks.slice(0, 10)),
          ...(remark ? [remark] : []),
          ...warnings,
        ],
      },
      warn,
    );
    return { ...result, publication: { posted: true, warnings: [...new Set(warnings)] } };
  } catch (error) {
    warn('The result was not published', error);
    return { ...result, publication: { posted: false, warnings: [...new Set(warnings)] } };
  }
}

export function withPatience(signal: AbortSignal | undefined): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(patienceMs), ...(signal ? [signal] : [])]);
}

export function explain(what: string, error: unknown, { env = process.env }: Caller): string {
  const { cause, response } = error as { cause?: unknown; response?: unknown };
  const code = response === undefined && cause ? undefined : statusOf(error);
  const words = [code && `HTTP ${code}`, messageOf(error), cause && messageOf(cause)].filter(Boolean);
  const tokens = [env.GITHUB_TOKEN, env.GITLAB_TOKEN].flatMap((token) => token?.trim() || []);
  const safe = tokens.reduce((text, token) => text.replaceAll(token, '[token]'), [...new Set(words)].join(': '));
  return `${what}: ${shorten(safe, 400).replace(/\.$/, '')}.`;
}
