import { Problem } from '../schema/reasons.js';
import { nameSome } from '../util/words.js';
import { keys } from './keys.js';
import type { Log } from './log.js';

export interface Named {
  kind: 'finding' | 'run';
  id: string;
}

/** The findings, and with `runs` the runs too, whose id is this one or starts with it. */
export function matchIds(log: Log, given: string, runs: boolean): Named[] {
  const start = given.trim().toLowerCase();
  if (!/^[0-9a-f]+$/.test(start)) return [];
  if (log.find([keys.finding(start)]).some(({ reports }) => reports.some(({ id }) => id === start)))
    return [{ kind: 'finding', id: start }];
  if (runs && log.find([keys.id(start)]).length > 0) return [{ kind: 'run', id: start }];
  const findings = start.startsWith('f')
    ? log.find([keys.faulted]).flatMap(({ reports }) => reports.map(({ id }) => id))
    : [];
  const named = (kind: Named['kind'], ids: string[]): Named[] =>
    [...new Set(ids)].filter((id) => id.startsWith(start)).map((id) => ({ kind, id }));
  return [...named('finding', findings), ...named('run', runs ? log.all().map(({ id }) => id) : [])];
}

export function resolveId(log: Log, given: string, runs: boolean): Named {
  const [first, ...others] = matchIds(log, given, runs);
  if (!first) {
    const next = runs
      ? '`codex-review log --all` lists the runs, and `codex-review findings` the findings.'
      : '`codex-review findings` lists the open ones.';
    throw new Problem(
      'usage',
      runs ? `The log has no run ${given}, and no such finding.` : `The log has no finding ${given}.`,
      next,
    );
  }
  if (others.length > 0)
    throw new Problem(
      'usage',
      `${given} is the start of ${nameSome([first, ...others].map(({ id }) => id))}.`,
      'Give more of the id.',
    );
  return first;
}
