import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import template from '../../templates/pre-push.sh?raw';
import { Problem } from '../schema/reasons.js';
import { readIfPresent } from '../util/files.js';
import { type Edit, type Installation, nodeExpression, quotePath } from './installation.js';

const marker = '# Written by `codex-review install git-hook`';

export function planGitHook({ script }: Installation, hooksFolder: string, wanted: boolean): Edit[] {
  const path = join(hooksFolder, 'pre-push');
  const existing = readIfPresent(path)?.toString();
  const fill = (node: string, entry: string): string =>
    template.replace(/@(NODE|SCRIPT)@/g, (_, name) => (name === 'NODE' ? node : entry));
  // A hook of ours that the user has added to is theirs now.
  const isOurs = existing?.replace(/^(node|script)=.*$/gm, '$1=') === fill('', '');
  if (lstatSync(path, { throwIfNoEntry: false }) && !isOurs) {
    if (existing?.includes(marker)) {
      if (wanted) return [];
      throw new Problem(
        'usage',
        `${path} was edited after it was installed.`,
        'Remove its codex-review lines by hand.',
      );
    }
    if (!wanted) return [];
    throw new Problem(
      'usage',
      `${path} is another hook, and was left as it is.`,
      'Add this line to it, or to .husky/pre-push with husky: codex-review hook pre-push "$@" || exit',
    );
  }
  return [{ path, content: wanted ? fill(nodeExpression(), quotePath(script)) : null, mode: 0o755 }];
}
