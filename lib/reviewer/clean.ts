import { posix } from 'node:path';
import { isLockFile } from '../change/lock-files.js';
import { maskerFor, type Secrets } from '../change/secrets.js';
import type { Answer, Report } from '../schema/answer.js';
import type { Environment } from '../schema/options.js';
import { userHome } from '../util/files.js';

/** Where an answer was given, and what it may refer to. */
export interface Origin {
  /** The reviewer's folder and the checkout. */
  roots: string[];
  env: Environment;
  secrets: Secrets;
  isKnown: (path: string) => boolean;
  /** From `Shown`. */
  realLineNumbers: Map<string, number[]>;
}

/** An answer fit to store: paths relative to the repository, and no secret from a file that the change left alone. */
export async function cleanAnswer(answer: Answer, origin: Origin): Promise<Answer> {
  const { roots, env, secrets, isKnown, realLineNumbers } = origin;
  const { reports, judgements, explanation, recommendation } = answer;
  const texts = [
    explanation,
    recommendation,
    ...reports.flatMap(({ title, body, path }) => [title, body, path ?? '']),
    ...judgements.map(({ note }) => note),
  ];
  const mask = await maskerFor(texts, secrets);
  const tidy = (text: string): string => withoutLocalPaths(mask(text), roots, env);
  return {
    ...answer,
    explanation: tidy(explanation),
    recommendation: tidy(recommendation),
    judgements: judgements.map((judgement) => ({ ...judgement, note: tidy(judgement.note) })),
    reports: reports.map((report) => {
      const path = report.path === null ? null : relativePath(mask(report.path), roots, isKnown);
      const cleaned = { ...report, title: tidy(report.title), body: tidy(report.body), path };
      return withRealLines(cleaned, realLineNumbers.get(path ?? ''));
    }),
  };
}

function withRealLines(report: Report, realNumbers: number[] | undefined): Report {
  const { path, line_start: start, line_end: end } = report;
  if (!realNumbers || start === null) return report;
  // The excerpt of a lock file quotes each line's real number, and a reviewer may give that one.
  if (isLockFile(path ?? '') && realNumbers.includes(start)) return report;
  const first = realNumbers[start - 1];
  const last = isLockFile(path ?? '') ? first : realNumbers[(end ?? start) - 1];
  return first ? { ...report, line_start: first, line_end: last || first } : report;
}

/** For text that `sync` may send. */
export function withoutLocalPaths(text: string, roots: string[], env: Environment): string {
  const replace = (within: string, folder: string, prefix: string, alone: string): string => {
    const pattern = folder.split(/[\\/]/).map(RegExp.escape).join('[\\\\/]');
    const found = new RegExp(`(?<![\\w.])${pattern}(?:([\\\\/])|(?![\\w-]|\\.\\w))`, 'gi');
    return folder.length < 4 ? within : within.replace(found, (_, slash) => (slash ? prefix : alone));
  };
  return replace(
    roots.reduce((within, root) => replace(within, root, '', '.'), text),
    userHome(env),
    '~/',
    '~',
  );
}

// A model writes a path as absolute, as relative, or with git's "b/" in front.
function relativePath(given: string, roots: string[], isKnown: (path: string) => boolean): string | null {
  const path = posix.normalize(isKnown(given) || process.platform !== 'win32' ? given : given.replaceAll('\\', '/'));
  const root = roots.map((folder) => `${folder.replaceAll('\\', '/')}/`).find((folder) => path.startsWith(folder));
  const inside = path.slice(root?.length ?? 0);
  const segments = inside.split('/').slice(-40);
  const known = segments.map((_, index) => segments.slice(index).join('/')).find(isKnown);
  return known ?? (/^(\/|\.\.(\/|$)|[A-Za-z]:)/.test(inside) || inside === '' || inside === '.' ? null : inside);
}
