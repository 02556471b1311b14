import { recordDismissal } from '../commands/dismiss.js';
import { status } from '../commands/status.js';
import { updateConversation } from '../forges/conversation.js';
import { type Forge, statusOf } from '../forges/forge.js';
import { openForge, withoutForgeTokens } from '../forges/locate.js';
import { findOrders, type Order } from '../forges/markers.js';
import { matchIds } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { listRounds } from '../log/record.js';
import { openWorkspace } from '../run/checkout.js';
import { createId, type Job } from '../run/context.js';
import type { Context } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { messageOf, shorten } from '../util/words.js';
import { matchRequest } from './request-match.js';

interface Target {
  pr?: number;
  /** The commit that a run without a record was meant for. */
  head?: string;
  remark?: string;
}

const patienceMs = 240_000;

/** Takes the request's dismissals, reviews, and posts. A failure of the forge is only a warning. */
export async function reviewAndPublish(
  job: Job,
  target: Target,
  review: (job: Job, isRepeat?: boolean) => Promise<Result>,
): Promise<Result> {
  const warnings: string[] = [];
  const confined = { ...job, env: withoutForgeTokens(job.env) };
  const takeOrders = (orders: Order[]): Promise<Order[]> => recordOrders(confined, orders);
  const remarks: string[] = [];
  let pending: Order[] = [];
  try {
    const orders = await readOrders(await openForge(job.env, target.pr, withPatience(job.signal)));
    for (const { finding } of orders.filter(({ reason }) => reason === ''))
      if (!orders.some((order) => order.finding === finding && order.reason))
        remarks.push(`A comment on ${finding} gives no reason to dismiss it, and changes nothing.`);
    pending = await takeOrders(orders.filter(({ reason }) => reason !== ''));
  } catch (error) {
    warnings.push(explain('Dismissals in the comments were not read', error, job));
  }

  let result = await review(confined).catch((error) => job.failure(error));
  // Where records are not kept, a dismissed finding is known only once it has been reported again.
  const late = pending.filter(({ finding }) => result.findings.some(({ id }) => id === finding));
  if (late.length > 0 && result.verdict === 'fail' && (await takeOrders(late).catch(() => late)).length < late.length) {
    const id = createId();
    result = await review({ ...confined, id, result: (fields) => job.result({ ...fields, id }) }, true);
  }
  for (const { finding } of pending.filter((order) => !late.includes(order)))
    remarks.push(`A comment dismisses ${finding}, which names no single finding on record.`);

  const signal = result.reason === 'timeout' ? undefined : job.signal;
  return publish(result, { ...job, signal }, target, { warnings, remarks });
}

/** Posts a result, and returns it with a warning for whatever could not be posted. */
export async function publish(
  result: Result,
  context: Context,
  { pr, head: named, remark }: Target,
  live?: { warnings: string[]; remarks: string[] },
): Promise<Result> {
  const warnings = [...(live?.warnings ?? [])];
  const warn = (what: string, error: unknown): void => void warnings.push(explain(what, error, context));
  try {
    const forge = await openForge(context.env ?? process.env, pr, withPatience(context.signal));
    const { repository, project } = await openWorkspace(context);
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
      const now = await status({ ...context, ...scope });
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
        hasFinding: (id) => matchIds(log, id, false).length > 0,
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

async function readOrders(forge: Forge): Promise<Order[]> {
  const orders = findOrders(await forge.listComments());
  const writers = new Set<string>();
  for (const author of new Map(orders.map(({ comment }) => [comment.author.name, comment.author])).values()) {
    const mayWrite = await forge.mayWrite(author).catch((error) => {
      // A stranger is no member, and a deleted account no user.
      if (statusOf(error) !== 404) throw error;
    });
    if (mayWrite) writers.add(author.name);
  }
  return orders.filter(({ comment }) => writers.has(comment.author.name));
}

// Returns the orders that name no finding of the log.
async function recordOrders(job: Job, orders: Order[]): Promise<Order[]> {
  if (orders.length === 0) return [];
  const workspace = await openWorkspace(job);
  const log = openLog(workspace.project);
  const unknown: Order[] = [];
  for (const order of orders) {
    const { comment, finding, reason } = order;
    // The same on every runner, so a comment counts once, and stays taken back after an undo.
    const id = digest([comment.id, comment.createdAt, finding]).slice(0, 12);
    if (log.find([keys.id(id)]).length > 0) continue;
    const [match, ...others] = matchIds(log, finding, false);
    if (!match || others.length > 0) {
      unknown.push(order);
      continue;
    }
    // The person saw the finding as it had been reviewed by then, and not in what came later.
    const records = log.find([keys.finding(match.id)]).filter(({ dismissal }) => !dismissal);
    const first = records.findIndex(({ reports }) => reports.some((report) => report.id === match.id));
    const seen = records.filter(
      ({ stored }, index) => index === first || Date.parse(stored.timestamp) <= Date.parse(comment.createdAt),
    );
    const words = { by: comment.author.name, at: comment.createdAt, reason, finding: match.id };
    await recordDismissal(job, workspace, seen, seen.at(-1)?.tree ?? null, words, id);
  }
  return unknown;
}

function withPatience(signal: AbortSignal | undefined): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(patienceMs), ...(signal ? [signal] : [])]);
}

function explain(what: string, error: unknown, { env = process.env }: Context): string {
  const { cause, response } = error as { cause?: unknown; response?: unknown };
  const code = response === undefined && cause ? undefined : statusOf(error);
  const words = [code && `HTTP ${code}`, messageOf(error), cause && messageOf(cause)].filter(Boolean);
  const tokens = [env.GITHUB_TOKEN, env.GITLAB_TOKEN].flatMap((token) => token?.trim() || []);
  const safe = tokens.reduce((text, token) => text.replaceAll(token, '[token]'), [...new Set(words)].join(': '));
  return `${what}: ${shorten(safe, 400).replace(/\.$/, '')}.`;
}
