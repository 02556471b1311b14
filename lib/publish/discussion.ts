import { type Command, findCommands } from '../forges/commands.js';
import type { Forge, RequestState } from '../forges/forge.js';
import { listSummaries, type Summary } from '../forges/ledger.js';
import { findThreads, hasAnswer } from '../forges/markers.js';
import { messageOf } from '../util/words.js';

/** A request as a run finds it. */
export interface Discussion {
  request: RequestState;
  summaries: Summary[];
  /** The commands that count: each is by someone with write access, in their own words. Answered ones are left out. */
  commands: Command[];
  /** The writers who gave a command, whether or not it counts. */
  commanders: Set<string>;
  /** The ids of the findings that we have posted here. */
  findings: string[];
  /** Why a writer's command changes nothing, for the summary. */
  remarks: string[];
}

const verbs = ['dismiss', 'ask', 'fix', 'review'];

export async function readDiscussion(forge: Forge, request: RequestState): Promise<Discussion> {
  const comments = await forge.listComments();
  const summaries = listSummaries(comments);
  const findings = [
    ...findThreads(comments).keys(),
    ...summaries.flatMap(({ ledger }) => Object.keys(ledger?.findings ?? {})),
  ];

  const commands: Command[] = [];
  const remarks: string[] = [];
  const writers = new Map<string, boolean>();
  for (const command of findCommands(comments)) {
    const { comment, verb } = command;
    const { author } = comment;
    if ((verb === 'ask' || verb === 'fix') && hasAnswer(comment, comments)) continue;
    if (!writers.has(author.name)) writers.set(author.name, author.name !== '' && (await forge.mayWrite(author)));
    if (!writers.get(author.name)) continue;
    const flaw = await findFlaw(command);
    if (flaw) remarks.push(`A comment by ${author.name} changes nothing, because ${flaw}.`);
    else commands.push(command);
  }
  const commanders = new Set(writers.keys().filter((name) => writers.get(name)));
  return { request, summaries, commands, commanders, findings, remarks };
}

async function findFlaw({ comment, verb, finding, threadStart, text }: Command): Promise<string | undefined> {
  if (!verbs.includes(verb)) return `the commands are ${verbs.join(', ')}`;
  if (verb === 'dismiss' && finding === undefined) return 'it names no finding';
  if (verb === 'dismiss' && text === '') return `it gives no reason to dismiss ${finding}`;
  if (verb === 'ask' && text === '') return 'it has no question';
  try {
    if (await comment.wasEditedByOthers()) return 'someone else has edited it';
    // Otherwise the author could point a colleague's dismissal at another finding.
    const mayBeRedirected = verb === 'dismiss' && (await threadStart?.wasEditedByOthers());
    return mayBeRedirected
      ? "someone has edited the finding's comment, so a dismissal there must name the id"
      : undefined;
  } catch (error) {
    return `we could not find out who edited it (${messageOf(error)})`;
  }
}
