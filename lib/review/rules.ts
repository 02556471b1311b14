import { realpathSync } from 'node:fs';
import { basename, relative, resolve, sep } from 'node:path';
import { isSecretFile } from '../change/omissions.js';
import { maskerFor } from '../change/secrets.js';
import { maxPromptLength } from '../prompt/plan.js';
import { isInstructionFile, isRulesFile } from '../rules/locate.js';
import { addReferences, type RuleFile, readRules } from '../rules/read.js';
import type { Context } from '../run/context.js';
import type { Target } from '../run/target.js';
import type { FileVersion } from '../schema/change.js';
import { Problem } from '../schema/reasons.js';
import { sum } from '../util/collections.js';
import { isWithin, realPaths } from '../util/files.js';
import { readText } from '../util/text-file.js';
import { formatBytes, nameSome } from '../util/words.js';

/** The rules that a review sends. */
export interface Rules {
  /** From the base. */
  team: RuleFile[];
  /** From `--rules`. */
  extra: RuleFile[];
}

const leastBytesToWarn = 32 * 1024;
const leastRatioToWarn = 10;

/** The file that `--rules` names, masked. Its path is from the checkout's root, or else only its name. */
export async function readGivenRules({ cwd }: Context, { root }: Target, given: string): Promise<RuleFile> {
  const file = resolve(cwd, given);
  const [realFile = file] = realPaths([file]);
  if ([file, realFile].some((name) => isSecretFile(name.replaceAll(sep, '/'))))
    throw new Problem('usage', `${given} is a key or .env file, which is never sent.`, '');
  const text = (await readText(file, maxPromptLength / 2)).trim();
  if (text === '') throw new Problem('usage', `${given} is empty.`, 'Name a file that holds the rules.');
  const realRoot = realpathSync.native(root);
  const path = isWithin(realFile, realRoot) ? relative(realRoot, realFile).replaceAll(sep, '/') : basename(file);
  return { path, text: (await maskerFor([text]))(text) };
}

export async function gatherRules(
  { repository, change }: Target,
  baseFiles: Map<string, FileVersion>,
  given: RuleFile | null,
): Promise<Rules> {
  const team = await readRules(
    repository,
    baseFiles,
    change.entries.map(({ path }) => path),
  );
  const extra = given ? await addReferences(repository, baseFiles, [given]) : [];
  const sent = new Set(team.map(({ text }) => text));
  return { team, extra: extra.filter(({ text }) => !sent.has(text)) };
}

export function editsInstructions({ change }: Target, { team }: Rules): boolean {
  const used = pathsOf(team);
  return change.entries.some(({ path }) => used.has(path) || isInstructionFile(path));
}

/** What the user should know about the rules of a run whose diff has this size. */
export function describeRules({ change }: Target, { team, extra }: Rules, diffBytes: number): string[] {
  const notes: string[] = [];
  const used = pathsOf(team);
  const tried = pathsOf(extra);
  const edited = change.entries
    .map(({ path }) => path)
    .filter((path) => (used.has(path) || isRulesFile(path)) && !tried.has(path));
  if (edited.length > 0) {
    notes.push(
      `The rules in ${nameSome(edited)} differ from the base's, which are the ones that were used. To try new rules before they are merged, add --rules FILE.`,
    );
  }

  const bySize = [...team, ...extra].sort((a, b) => b.text.length - a.text.length);
  const total = sum(bySize, ({ text }) => text.length);
  if (total >= leastBytesToWarn && total >= leastRatioToWarn * diffBytes) {
    const largest = nameSome(bySize.map(({ path, text }) => `${path} (${formatBytes(text.length)})`));
    notes.push(
      `Each request has ${formatBytes(total)} of rules, for ${formatBytes(diffBytes)} of diff. To pay less, shorten ${largest}, or limit rules to the paths that they are for.`,
    );
  }
  return notes;
}

function pathsOf(files: RuleFile[]): Set<string> {
  return new Set(files.flatMap(({ path, realPath = path }) => [path, realPath]));
}
