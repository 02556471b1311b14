import { join, posix } from 'node:path';
import escapeRegExp from 'escape-string-regexp';
import { maskerFor } from '../change/secrets.js';
import type { Call } from '../codex/run.js';
import type { Project } from '../log/project.js';
import type { Answer } from '../schema/answer.js';
import type { Environment, Progress } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { userHome } from '../util/files.js';
import type { Job } from './job.js';
import type { Prepared } from './prepare.js';
import type { Session } from './session.js';

// The reviewer can read a committed secret through git, so all that comes back from it is masked too.

/** An answer fit to store: no secret, and paths relative to the repository. */
export async function cleanAnswer(
  answer: Answer,
  { repository, job, change }: Session,
  { secrets, round }: Prepared,
): Promise<Answer> {
  const { reports, judgements, explanation, recommendation } = answer;
  const texts = [
    explanation,
    recommendation,
    ...reports.flatMap(({ title, body, path }) => [title, body, path ?? '']),
    ...judgements.map(({ note }) => note),
  ];
  const mask = await maskerFor(texts, secrets);
  const root = `${repository.root}/`;
  const tidy = (text: string): string => withoutLocalPaths(mask(text), repository.root, job.env);
  const isKnown = (path: string): boolean =>
    round.ledger.view.range.files.has(path) || change.entries.some((entry) => entry.path === path);
  return {
    ...answer,
    explanation: tidy(explanation),
    recommendation: tidy(recommendation),
    judgements: judgements.map((judgement) => ({ ...judgement, note: tidy(judgement.note) })),
    reports: reports.map((report) => ({
      ...report,
      title: tidy(report.title),
      body: tidy(report.body),
      path: report.path === null ? null : relativePath(mask(report.path), root, isKnown),
    })),
  };
}

/** For text that `sync` may send. */
export function withoutLocalPaths(text: string, root: string, env: Environment): string {
  const replace = (within: string, folder: string, by: string): string => {
    const pattern = folder.split(/[\\/]/).map(escapeRegExp).join('[\\\\/]');
    return folder.length < 4 ? within : within.replace(new RegExp(`(?<![\\w.])${pattern}[\\\\/]`, 'gi'), by);
  };
  return replace(replace(text, root, ''), userHome(env), '~/');
}

export async function cleanFailure(failure: Problem | null): Promise<Problem | null> {
  return failure && new Problem(failure.reason, (await maskerFor([failure.message]))(failure.message), failure.next);
}

/** How Codex is confined and watched, for every mode. */
export function callBasics(
  job: Job,
  project: Project,
  root: string,
  secretPaths: string[],
): Pick<Call, 'hidden' | 'signal' | 'onProgress'> {
  let told = Promise.resolve();
  const onProgress = (progress: Progress): void => {
    // Progress is a courtesy: a listener that throws must not end the run.
    told = told
      .then(async () => job.tell({ ...progress, text: (await maskerFor([progress.text]))(progress.text) }))
      .catch(() => {});
  };
  const state = ['projects', 'tmp'].map((folder) => join(project.home, folder));
  return {
    hidden: [...state, ...new Set(secretPaths.map((path) => join(root, path)))],
    signal: job.signal,
    onProgress,
  };
}

// A model writes a path as absolute, as relative, or with git's "b/" in front.
function relativePath(given: string, root: string, isKnown: (path: string) => boolean): string | null {
  const path = posix.normalize(isKnown(given) || process.platform !== 'win32' ? given : given.replaceAll('\\', '/'));
  const inside = path.startsWith(root) ? path.slice(root.length) : path;
  const segments = inside.split('/').slice(-40);
  const known = segments.map((_, index) => segments.slice(index).join('/')).find(isKnown);
  return known ?? (/^(\/|\.\.(\/|$)|[A-Za-z]:)/.test(inside) || inside === '' || inside === '.' ? null : inside);
}
