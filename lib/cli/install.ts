import { planCommitHook, planGitHook } from '../hosts/install-git-hook.js';
import { planSkill } from '../hosts/install-skill.js';
import { planStopHook } from '../hosts/install-stop-hook.js';
import { applyEdits } from '../hosts/installation.js';
import { line } from '../report/escape.js';
import { locateCheckout } from '../run/checkout.js';
import { Problem } from '../schema/reasons.js';
import { messageOf } from '../util/words.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ name, words: [what = ''], flags, context, script }: Invocation): Promise<number> {
  const wanted = name === 'install';
  const planInGit = { 'git-hook': planGitHook, 'commit-hook': planCommitHook }[what];
  const checkout = flags.project || planInGit ? await locateCheckout(context) : null;
  const installation = { projectRoot: checkout?.root ?? null, env: context.env, script };
  const planInHost = what === 'skill' ? planSkill : planStopHook;
  try {
    const edits = planInGit && checkout ? planInGit(installation, checkout, wanted) : planInHost(installation, wanted);
    const done = applyEdits(edits);
    await print(
      `${(done.length > 0 ? done.map(line) : [`The ${what} is ${wanted ? 'already' : 'not'} installed.`]).join('\n')}\n`,
    );
    return 0;
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new Problem(
      'usage',
      `The ${what} cannot be ${name}ed: ${messageOf(error)}`,
      'Check that path and its permissions.',
    );
  }
}
