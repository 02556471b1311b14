import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../schema/options.js';
import { listIfPresent, userHome } from '../util/files.js';

const plansSearched = 200;

/** The newest plan that names the project, else the newest of all. */
export function findPlan(env: Environment, projectName: string): { path: string; namesProject: boolean } | undefined {
  const folder = env.CLAUDE_PLANS_DIR || join(userHome(env), '.claude', 'plans');
  const plans = listIfPresent(folder)
    .filter((name) => /\.md$/i.test(name))
    .map((name) => ({ name, path: join(folder, name), stats: statSync(join(folder, name), { throwIfNoEntry: false }) }))
    .filter(({ stats }) => stats?.isFile() && stats.size <= 1024 ** 2)
    .sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0))
    .slice(0, plansSearched);
  const mention = new RegExp(`(?<![\\p{L}\\p{N}])${RegExp.escape(projectName)}(?![\\p{L}\\p{N}])`, 'iu');
  const named = plans.find(({ name, path }) => mention.test(name) || mention.test(readFileSync(path, 'utf8')));
  const chosen = named ?? plans[0];
  return chosen && { path: chosen.path, namesProject: chosen === named };
}
