import type { HookPlace } from '../run/checkout.js';
import { readIfPresent } from '../util/files.js';
import { planCommitHook, planGitHook } from './install-git-hook.js';
import { planSkill } from './install-skill.js';
import { planStopHook } from './install-stop-hook.js';
import type { Edit, Installation } from './installation.js';

/** Says of the skill and of each hook whether it is installed, by what the installers would do. */
export function describeInstalled(
  installation: Installation,
  checkout: HookPlace | null,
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
  const describeInGit = (what: string, plan: typeof planGitHook): string =>
    describe(what, (at, wanted) => (checkout ? plan(at, checkout, wanted) : []), scopes.slice(1));
  return {
    skill: describe('skill', planSkill),
    hooks: `post-commit is ${describeInGit('commit-hook', planCommitHook)}. pre-push is ${describeInGit('git-hook', planGitHook)}. Stop is ${describe('stop-hook', planStopHook)}`,
  };
}

function wouldChange(edits: Edit[]): boolean {
  return edits.some(({ path, content }) => (readIfPresent(path)?.toString() ?? null) !== content);
}
