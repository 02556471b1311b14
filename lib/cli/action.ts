// The GitHub action's one step. It turns the action's inputs into a command line.
import { split } from 'shlex';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';

export function argumentsOfAction(env: Environment): string[] {
  const input = (name: string): string => env[`INPUT_${name.toUpperCase().replaceAll('-', '_')}`]?.trim() ?? '';
  const command = input('command') || 'review';
  const isRelease = command === 'release';
  const args = isRelease ? ['release'] : ['ci', `--mode=${command}`];
  if (isRelease && env.GITHUB_REF?.startsWith('refs/tags/')) args.push(env.GITHUB_REF);

  for (const name of isRelease ? ['base', 'fail-on'] : ['base', 'fail-on', 'model', 'check'])
    if (input(name)) args.push(`--${name}=${input(name)}`);
  for (const name of isRelease ? ['publish'] : ['publish', 'sync', 'commit-status']) {
    const value = input(name).toLowerCase();
    if (!['', 'true', 'false'].includes(value))
      throw new Problem('usage', `The input ${name} must be true or false.`, '');
    if (value === 'true') args.push(`--${name}`);
  }
  try {
    return [...args, '--format=github', ...split(input('args'))];
  } catch {
    throw new Problem('usage', 'The input args has a quote that is not closed.', '');
  }
}
