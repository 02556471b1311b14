import type { Link, Result } from '../schema/result.js';
import { describeReason } from '../schema/result.js';
import { sum } from '../util/collections.js';
import { count, formatCost, formatTime } from '../util/words.js';
import { describeDismissal } from './summary.js';

// What the Markdown and HTML reports say of a chain of reviews. Unescaped, like the sentences in summary.ts.

/** What a reader needs to know what the verdict means, and to check it. */
export function describeTerms({ evidence, fail_on }: Result): [string, string][] {
  if (!evidence) return [];
  const threshold =
    fail_on === 'auto'
      ? 'auto: P0 and P1 block, and a P2 where Codex calls the patch incorrect'
      : `${fail_on} and above block`;
  const terms: [string, string | null][] = [
    ['Repository', evidence.repository],
    ['Release', evidence.tag],
    ['Threshold', threshold],
    ['Trust', evidence.signed ? 'only records that a listed key signed count' : 'signatures were not required'],
  ];
  return terms.filter((term): term is [string, string] => term[1] !== null);
}

export function describeChain({ chain = [], change }: Result): string {
  const priced = chain.filter(({ cost_usd }) => cost_usd !== null);
  const commits = new Set(chain.flatMap((link) => link.commits.map(({ id }) => id)));
  const blind = chain.filter(({ diff_only }) => diff_only).length;
  const fixed = new Set(chain.flatMap((link) => link.fixed.map(({ finding }) => finding))).size;
  return [
    `${count(chain.length, 'review')} of ${count(commits.size, 'commit')}, up to the tree ${change?.tree}.`,
    fixed > 0 && `They found and saw fixed ${count(fixed, 'defect')}.`,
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
    link.signer ? `signed by ${link.signer}` : 'not signed by a listed key',
    `run by ${link.by ?? 'someone whom the record does not name'}`,
    link.model ?? 'no model on record',
    link.cost_usd === null ? 'cost unknown' : formatCost(link.cost_usd),
    link.diff_only ? 'saw the diff only' : `could read the code${link.access === 'files' ? ', with no shell' : ''}`,
    ...(link.carried ? ['carried over from another base'] : []),
  ].join(' · ');
}

/** Labels with their addresses. */
export function addressesOf({ links: { request, run } }: Link): [string, string][] {
  const addresses: [string, string][] = [];
  if (request) addresses.push([`Request ${/\d*$/.exec(request)?.[0]}`.trim(), request]);
  if (run) addresses.push(['CI run', run]);
  return addresses;
}

/** What the review saw fixed, left unread or let pass. */
export function detailsOf({ fixed, omitted, dismissals }: Link): [string, string][] {
  const details: [string, string][] = [];
  for (const { finding, priority, title, path } of fixed)
    details.push(['Fixed', `P${priority ?? '?'} ${finding} "${title}"${path ? ` in ${path}` : ''}`]);
  for (const { path, reason } of omitted) details.push(['Omitted', `${path} (${describeReason(reason)})`]);
  for (const dismissal of dismissals)
    details.push(['Dismissed', `${dismissal.finding} "${dismissal.title}", ${describeDismissal(dismissal)}`]);
  return details;
}
