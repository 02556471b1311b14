import type { Link, Result } from '../schema/result.js';
import { describeReason } from '../schema/result.js';
import { sum } from '../util/collections.js';
import { count, formatTime } from '../util/words.js';
import { formatCost } from './summary.js';

// What the Markdown and HTML reports say of a chain of reviews. Unescaped, like the sentences in summary.ts.

export function describeChain({ chain = [], change }: Result): string {
  const priced = chain.filter(({ cost_usd }) => cost_usd !== null);
  const commits = new Set(chain.flatMap((link) => link.commits.map(({ id }) => id)));
  const blind = chain.filter(({ diff_only }) => diff_only).length;
  return [
    `${count(chain.length, 'review')} of ${count(commits.size, 'commit')}, up to the tree ${change?.tree}.`,
    priced.length > 0 &&
      `Estimated cost: ${formatCost(sum(priced, ({ cost_usd }) => cost_usd ?? 0))}${priced.length < chain.length ? `, and ${chain.length - priced.length} with no known price` : ''}.`,
    blind > 0 && `${blind} saw the diff only.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function factsOf(link: Link): string {
  return [
    `${formatTime(link.timestamp)} UTC`,
    `run by ${link.by ?? 'someone whom the record does not name'}`,
    link.model ?? 'no model on record',
    link.cost_usd === null ? 'cost unknown' : formatCost(link.cost_usd),
    link.diff_only ? 'saw the diff only' : `could read the code${link.access === 'files' ? ', with no shell' : ''}`,
    ...(link.carried ? ['carried over from another base'] : []),
  ].join(' · ');
}

/** What the review left unread or let pass. */
export function exceptionsOf({ omitted, dismissals }: Link): [string, string][] {
  return [
    ...omitted.map(({ path, reason }): [string, string] => ['Omitted', `${path} (${describeReason(reason)})`]),
    ...dismissals.map(({ finding, title, by, at, reason }): [string, string] => [
      'Dismissed',
      `${finding} "${title}", by ${by} on ${at.slice(0, 10)}: ${reason}`,
    ]),
  ];
}
