import { readIfPresent } from '../util/files.js';
import { planGitHook } from './install-git-hook.js';
import { planSkill } from './install-skill.js';
import { planStopHook } from './install-stop-hook.js';
import type { Edit, Installation } from './installation.js';

/** Says of the skill and of each hook whether it is installed, by what the installers would do. */
export function describeInstalled(
  installation: Installation,
  hooksFolder: string | null,
): { skill: string; hooks: string } {
  const scopes = [
    { where: 'for this user', at: { ...installation, projectRoot: null } },
    ...(installation.projectRoot ? [{ where: 'in this project', at: installation }] : []),
  ];
  const describe = (what: string, plan: (at: Installation, wanted: boolean) => Edit[], places = scopes): string => {
    const states = places.flatMap(({ where, at }) => {
      try {
        if (!wouldChange(plan(at, false))) return [];
        return `installed ${where}${wouldChange(plan(at, true)) ? `, and \`codex-review install ${what}\` would update it` : ''}`;
      } catch (error) {
        return `unknown (${(error as Error).message})`;
      }
    });
    return states.join('; ') || `not installed (\`codex-review install ${what}\`)`;
  };
  const gitHook = describe('git-hook', (at, wanted) => planGitHook(at, hooksFolder ?? '', wanted), scopes.slice(1));
  return {
    skill: describe('skill', planSkill),
    hooks: `pre-push is ${gitHook}. Stop is ${describe('stop-hook', planStopHook)}`,
  };
}

function wouldChange(edits: Edit[]): boolean {
  return edits.some(({ path, content }) => (readIfPresent(path)?.toString() ?? null) !== content);
}
