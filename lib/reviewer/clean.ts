import { posix } from 'node:path';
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
  excerptLines: Map<string, number[]>;
}

/** An answer fit to store: paths relative to the repository, and no secret from a file that the change left alone. */
export async function cleanAnswer(answer: Answer, origin: Origin): Promise<Answer> {
  const { roots, env, secrets, isKnown, excerptLines } = origin;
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
      return withRealLine(cleaned, excerptLines.get(path ?? ''));
    }),
  };
}

// In the excerpt of a long lock file, a reviewer may give the excerpt's line number or the one that the line quotes.
function withRealLine(report: Report, realNumbers: number[] | undefined): Report {
  if (!realNumbers || report.line_start === null || realNumbers.includes(report.line_start)) return report;
  const line = realNumbers[report.line_start - 1];
  return line ? { ...report, line_start: line, line_end: line } : report;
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
