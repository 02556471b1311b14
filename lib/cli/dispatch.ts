import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import leven from 'leven';
import { review } from '../commands/review.js';
import { findPlan } from '../hosts/plans.js';
import { line } from '../report/escape.js';
import { openCheckoutOrFolder } from '../run/checkout.js';
import { consultOptions, flagName } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { commands } from './definitions.js';
import type { Invocation } from './invocation.js';
import { present, print } from './output.js';

/** With words, consults. Without, reviews the change if there is one, else offers a plan, else shows the help. */
export async function run(invocation: Invocation): Promise<number> {
  const { words, options, flags } = invocation;
  if (words.length > 0 || options.plan || options.continue) {
    refuseTypo(words);
    if (!options.plan && !options.continue) refuseFragment(words.join(' '));
    const foreign = [
      ...Object.keys(options).filter((key) => !(key in consultOptions.shape)),
      ...(flags.background ? ['background'] : []),
    ];
    if (foreign[0])
      throw new Problem(
        'usage',
        `Free text is a consult, which takes no --${flagName(foreign[0])}.`,
        'For a review with a focus, run `codex-review review FOCUS`.',
      );
    return consultWith(invocation);
  }
  if (flags.background) return (await import('./review.js')).run(invocation);

  let result: Result | undefined;
  const code = await present(invocation, async (context) => {
    result = await review({ ...options, ...context });
    return result;
  });
  const isBare =
    Object.keys(options).every((key) => key in consultOptions.shape) &&
    !options.head &&
    !flags.json &&
    !flags.format &&
    !flags.output;
  if (!isBare || !['no_changes', 'not_a_repository'].includes(result?.reason ?? '')) return code;
  const plan = await offerPlan(invocation);
  return plan ? consultWith({ ...invocation, options: { ...options, plan } }) : code;
}

async function consultWith(invocation: Invocation): Promise<number> {
  return (await import('./consult.js')).run(invocation);
}

// What people type when they mean a command of another name.
const synonyms: Record<string, RegExp> = {
  log: /^(costs?|usage|history|runs|stats|tokens)$/,
  findings: /^(list|ls|issues|open|todo)$/,
  status: /^(check|gate|verify)$/,
  dismiss: /^(ignore|resolve|close|suppress)$/,
  doctor: /^(setup|init|config|login|debug)$/,
};

function findNearest(word: string): { name: string; distance: number } {
  const names = [...Object.keys(commands).filter((name) => !commands[name]?.hidden), 'help'];
  // A synonym is nearer than two slips, and no slip itself.
  return names
    .map((name) => ({
      name,
      distance: synonyms[name]?.test(word.toLowerCase()) ? 1.5 : leven(word.toLowerCase().slice(0, 40), name),
    }))
    .reduce((best, next) => (next.distance < best.distance ? next : best));
}

// A word or two is more often a guess at a command than a question, and a consult costs money.
function refuseFragment(text: string): void {
  if (text === '-' || /[?？]/.test(text)) return;
  // Some scripts have no spaces.
  const segments = [...new Intl.Segmenter('en', { granularity: 'word' }).segment(text.slice(0, 200))];
  const amount = /^[ -~]*$/.test(text)
    ? text.trim().split(/\s+/).length
    : segments.filter(({ isWordLike }) => isWordLike).length;
  if (amount >= 3) return;
  throw new Problem(
    'usage',
    `There is no command ${text}. Did you mean \`codex-review ${findNearest(text.split(' ')[0] ?? '').name}\`?`,
    'To ask Codex about it, use `codex-review consult`.',
  );
}

// A typo must not turn into a paid question.
function refuseTypo([word, ...rest]: string[]): void {
  if (word === undefined || word === '-') return;
  const { name, distance } = findNearest(word);
  if (word === 'version' && rest.length === 0)
    throw new Problem('usage', 'There is no command version.', 'Did you mean `codex-review --version`?');
  const takesNext = rest.length === 1 && commands[name]?.words?.[0]?.[1]?.includes(rest[0] as string);
  // In front of other words, only a slip of one key in a long name counts: "how" is no typo for "show".
  const letters = (text: string): string => [...text.toLowerCase()].sort().join('');
  const isSlip = name.length > 5 && (distance <= 1 || letters(word) === letters(name));
  if (distance > 2 || (rest.length > 0 && !takesNext && !isSlip)) return;
  const advice =
    distance === 0 && word === name
      ? `Put the command first: \`codex-review ${name} ...\`.`
      : `Did you mean \`codex-review ${name}\`?`;
  throw new Problem(
    'usage',
    `There is no command ${word} here. ${advice}`,
    'To ask Codex about that word, use `codex-review consult`.',
  );
}

async function offerPlan({ context, help }: Invocation): Promise<string | undefined> {
  const plan = findPlan(context.env, basename((await openCheckoutOrFolder(context)).root));
  if (!plan) return void (await print(`\n${help()}`));
  const found = `The newest plan${plan.namesProject ? ' for this project' : ', which does not name this project,'} is ${line(plan.path)}`;
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    return void (await print(
      `${found}\nIt was not sent. To have it criticised, run: codex-review consult --plan ${line(JSON.stringify(plan.path))}\n`,
    ));
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  process.stderr.write(`${found}\nSend it to Codex for criticism? [y/N] `);
  const answer = await new Promise<string>((answered) => {
    terminal.once('line', answered).once('close', () => answered(''));
    context.signal.addEventListener('abort', () => answered(''));
  });
  terminal.close();
  context.signal.throwIfAborted();
  return /^y(es)?$/i.test(answer.trim()) ? plan.path : undefined;
}
