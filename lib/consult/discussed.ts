import { addExcerpts } from '../change/excerpts.js';
import { readFaultedPatches } from '../change/shown.js';
import { matchFindingIds } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import type { Discussed } from '../prompt/prompts.js';
import type { CheckoutOrFolder } from '../run/checkout.js';
import type { Finding } from '../schema/finding.js';
import { readPatch } from '../schema/patch.js';

const mostFindings = 10;
const around = 25;

/** The findings that a question names, each with the stretch of the diff that it was reported on. */
export async function findDiscussed(
  { repository, project }: CheckoutOrFolder,
  question: string,
  scratch: string,
): Promise<Discussed[]> {
  // "face" and "feed" are words first.
  const words = [...new Set(question.toLowerCase().match(/\bf[0-9a-f]{2,10}\b/g))].filter(
    (word) => /\d/.test(word) || word.length > 6,
  );
  if (repository === null || words.length === 0) return [];
  const log = openLog(project);
  const ids = new Set(
    words.map((word) => matchFindingIds(log, word)).flatMap((found) => (found.length === 1 ? found : [])),
  );

  const discussed: Discussed[] = [];
  for (const id of [...ids].slice(0, mostFindings)) {
    const record = log.find([keys.finding(id)]).findLast(({ reports }) => reports.some((report) => report.id === id));
    const [finding, change] = [
      record?.reports.find((report) => report.id === id)?.finding,
      record?.stored.review.change,
    ];
    if (!finding || !change) continue;
    const [patch] = await readFaultedPatches(repository, change, [finding], scratch);
    const hunk = patch ? cutAround(patch.text, finding) : '';
    // It may point at a file that the change left alone, in content that may have been pruned.
    const [{ excerpt } = finding] =
      hunk === '' ? await addExcerpts(repository, change.tree, [finding], around).catch(() => []) : [];
    discussed.push({
      finding,
      lines:
        hunk || (excerpt?.lines ?? []).map((line, index) => `${(excerpt?.start ?? 1) + index}  ${line}`).join('\n'),
    });
  }
  return discussed;
}

function cutAround(patch: string, { line_start: start, line_end: end }: Finding): string {
  const near = [...readPatch(patch)].filter(
    ({ kind, newLine }) =>
      ['added', 'removed', 'context'].includes(kind) &&
      newLine >= (start ?? 1) - around &&
      newLine <= (end ?? start ?? 1) + around,
  );
  return near
    .slice(0, 8 * around)
    .map(({ kind, newLine, text }) => `${kind === 'removed' ? '' : newLine} ${text.slice(0, 400)}`)
    .join('\n');
}
