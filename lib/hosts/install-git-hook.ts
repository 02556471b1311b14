import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import commitTemplate from '../../templates/commit-hook.sh?raw';
import pushTemplate from '../../templates/pre-push.sh?raw';
import type { HookPlace } from '../run/checkout.js';
import { Problem } from '../schema/reasons.js';
import { readIfPresent } from '../util/files.js';
import { type Edit, type Installation, nodeExpression, quotePath } from './installation.js';

const marker = '# Written by `codex-review install ';

export function planGitHook(installation: Installation, { hooks }: HookPlace, wanted: boolean): Edit[] {
  const advice = 'Add this line to it, or to .husky/pre-push with husky: codex-review hook pre-push "$@" || exit';
  return planHookFile(installation, join(hooks, 'pre-push'), pushTemplate, wanted, advice);
}

export function planCommitHook(installation: Installation, { hooks, isShared }: HookPlace, wanted: boolean): Edit[] {
  const advice =
    'Add `codex-review hook post-commit` to your post-commit hook, and `codex-review hook post-rewrite "$@"` to your post-rewrite hook.';
  if (wanted && isShared) {
    const message = `core.hooksPath is ${hooks}, outside this repository, so every commit in every repository would be paid for.`;
    throw new Problem('usage', message, `Give this repository hooks of its own, or if you do want that: ${advice}`);
  }
  return ['post-commit', 'post-rewrite'].flatMap((name) =>
    planHookFile(installation, join(hooks, name), commitTemplate, wanted, advice),
  );
}

// `advice` is for a user who has a hook of that name already.
function planHookFile(
  { script }: Installation,
  path: string,
  template: string,
  wanted: boolean,
  advice: string,
): Edit[] {
  const existing = readIfPresent(path)?.toString();
  const fill = (node: string, entry: string): string =>
    template.replace(/@(NODE|SCRIPT)@/g, (_, name) => (name === 'NODE' ? node : entry));
  // A hook of ours that the user has added to is theirs now.
  const isOurs = existing?.replace(/^(node|script)=.*$/gm, '$1=') === fill('', '');
  if (isOurs || !lstatSync(path, { throwIfNoEntry: false }))
    return [{ path, content: wanted ? fill(nodeExpression(), quotePath(script)) : null, mode: 0o755 }];

  const wasOurs = existing?.includes(marker) === true;
  if (wasOurs && !wanted)
    throw new Problem('usage', `${path} was edited after it was installed.`, 'Remove its codex-review lines by hand.');
  if (!wasOurs && wanted) throw new Problem('usage', `${path} is another hook, and was left as it is.`, advice);
  return [];
}
