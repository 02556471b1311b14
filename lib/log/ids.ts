import { Problem } from '../schema/reasons.js';
import { nameSome } from '../util/words.js';
import { keys } from './keys.js';
import type { Log } from './log.js';

/** The ids of the findings that are `given`, or start with it. */
export function matchFindingIds(log: Log, given: string): string[] {
  const start = normalise(given);
  if (!/^f[0-9a-f]*$/.test(start)) return [];
  const idsIn = (key: string): string[] => log.find([key]).flatMap(({ reports }) => reports.map(({ id }) => id));
  if (idsIn(keys.finding(start)).includes(start)) return [start];
  return [...new Set(idsIn(keys.anyFinding))].filter((id) => id.startsWith(start));
}

/** The whole id of the one finding that `given` names. */
export function resolveFindingId(log: Log, given: string): string {
  const [id] = refuseAmbiguous(given, matchFindingIds(log, given));
  if (id) return id;
  throw new Problem('usage', `The log has no finding ${given}.`, '`codex-review findings` lists the open ones.');
}

/** The one finding or run that `given` names. */
export function resolveId(log: Log, given: string): { kind: 'finding' | 'run'; id: string } {
  const start = normalise(given);
  if (log.find([keys.id(start)]).length > 0) return { kind: 'run', id: start };
  const findings = matchFindingIds(log, given);
  if (findings[0] === start) return { kind: 'finding', id: start };

  const runs = start === '' ? [] : log.all().filter(({ id }) => id.startsWith(start));
  const [id] = refuseAmbiguous(given, [...findings, ...runs.map((run) => run.id)]);
  if (id) return { kind: findings.length > 0 ? 'finding' : 'run', id };
  throw new Problem(
    'usage',
    `The log has no run ${given}, and no such finding.`,
    '`codex-review log --all` lists the runs, and `codex-review findings` the findings.',
  );
}

function normalise(given: string): string {
  return given.trim().toLowerCase();
}

function refuseAmbiguous(given: string, ids: string[]): string[] {
  if (ids.length > 1) throw new Problem('usage', `${given} is the start of ${nameSome(ids)}.`, 'Give more of the id.');
  return ids;
}
