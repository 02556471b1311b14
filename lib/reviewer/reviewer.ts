import { randomUUID } from 'node:crypto';
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type Dependency, findClones, linkDependencies } from '../change/dependencies.js';
import { maskerFor } from '../change/secrets.js';
import { type CheckedCodex, confine, fallBackToFiles } from '../codex/access.js';
import type { Task } from '../codex/command.js';
import { disallowedKeyIn } from '../codex/policy.js';
import { canBeOpened } from '../codex/readable.js';
import { type Run, runCodex } from '../codex/run.js';
import { describeServiceTier } from '../codex/settings.js';
import type { Content } from '../file-tools/contract.js';
import { fillCopy, initCopy, isOwnedBy } from '../git/copy.js';
import type { Progress } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Access } from '../schema/result.js';
import { withCopyFolder } from '../state/copies.js';
import { settleAll } from '../util/settle-all.js';
import { nameSome } from '../util/words.js';
import type { FolderContent } from './folder.js';
import { privateFolders, type ReviewerOptions } from './setup.js';

/** Codex, confined to a folder of ours. */
export interface Reviewer {
  folder: string;
  version: string;
  access: Access;
  run: (task: Task, signal: AbortSignal) => Promise<Run>;
  /** What the user should know about the set-up, including what Codex has said in the calls so far. */
  notes: () => string[];
}

/** The reviewer's folder. */
interface Folder {
  path: string;
  content: FolderContent;
  isIntact: () => boolean;
}

/**
 * Fills the reviewer's folder while the set-up is being checked, and then runs `work`.
 * If the shell turns out to be broken or not confined, `work` runs again with the file tools.
 * That second run receives the first one's result as `abandoned`.
 */
export function withReviewer<Value>(
  options: ReviewerOptions,
  content: FolderContent,
  checking: Promise<CheckedCodex>,
  work: (reviewer: Reviewer, abandoned?: Value) => Promise<Value>,
): Promise<Value> {
  const fillAndRun = async (folder: Folder, filling: Promise<unknown> | undefined): Promise<Value> => {
    const [setup] = await settleAll([checking, filling]);
    const reviewer = createReviewer(options, setup, folder);
    const value = await work(reviewer);
    const cause = reviewer.whyShellWasLost();
    if (cause === undefined || options.context.signal.aborted) return value;

    options.context.onProgress({ kind: 'step', text: 'continuing with the file tools' });
    const replaced = disallowedKeyIn(cause);
    const known = { ...setup, overridden: replaced ? [...setup.overridden, replaced] : setup.overridden };
    try {
      const withFiles = await fallBackToFiles(
        known,
        { cause, fix: 'Run `codex-review doctor`.' },
        options.context.signal,
      );
      const second = createReviewer(options, withFiles, folder);
      const note = `The shell could not be used, so the reviewer started again with the file tools. ${cause}`;
      return await work({ ...second, notes: () => [note, ...second.notes()] }, value);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      // The first attempt was paid for, so its failure and its findings must reach the log.
      options.context.onProgress({ kind: 'warning', text: error.message });
      return value;
    }
  };

  if (content.kind === 'commits') {
    return withCopyFolder(options.checkout.project, (path) => {
      const owner = randomUUID();
      const packs = initCopy(content.repository, path, owner);
      const folder = { path, content, isIntact: () => isOwnedBy(path, owner) };
      return fillAndRun(folder, fillCopy(content.repository, path, content.branches, packs));
    });
  }
  const path = join(options.scratch, 'folder');
  mkdirSync(path, { recursive: true });
  return fillAndRun(
    { path, content, isIntact: () => true },
    content.kind === 'folder' ? content.write(path) : undefined,
  );
}

function createReviewer(
  options: ReviewerOptions,
  setup: CheckedCodex,
  folder: Folder,
): Reviewer & { whyShellWasLost: () => string | undefined } {
  const { context, checkout, model, effort, scratch } = options;
  const { access } = setup;
  const dependencies = access === 'shell' && folder.content.kind === 'commits' ? folder.content.dependencies : [];
  if (dependencies.length > 0) linkDependencies(folder.path, dependencies);
  const codex = confine(setup, folder.path, {
    private: [...privateFolders(checkout), ...dependencies.flatMap(findClones)],
    mustRead: [...dependencies.map(({ target }) => target), ...options.read],
  });
  const contentFile = access === 'files' ? writeContentFile(folder, codex.root, scratch) : undefined;

  const clean = async (text: string): Promise<string> => (await maskerFor([text]))(text).replaceAll(codex.root, '.');
  let told = Promise.resolve();
  const onProgress = (progress: Progress): void => {
    // Progress is a courtesy: a listener that throws must not end the run.
    told = told.then(async () => context.onProgress({ ...progress, text: await clean(progress.text) })).catch(() => {});
  };

  const runs: Run[] = [];
  const run = async (task: Task, signal: AbortSignal): Promise<Run> => {
    const ended = await runCodex(task, { codex, model, effort, scratch, contentFile, signal, onProgress });
    // A machine that slept can lose its lock on the copy to another run.
    const failure = folder.isIntact()
      ? ended.failure
      : new Problem('content_changed', "Another run took over the reviewer's copy.", 'Run the command again.');
    const cleaned = {
      ...ended,
      failure: failure && new Problem(failure.reason, await clean(failure.message), failure.next),
    };
    runs.push(cleaned);
    return cleaned;
  };
  return {
    folder: codex.root,
    version: codex.version,
    access,
    run,
    notes: () => [...describePolicy(setup, runs), ...describeServiceTier(codex), ...describeClosed(dependencies)],
    whyShellWasLost: () =>
      access === 'shell'
        ? runs.find(({ failure }) => failure?.reason === 'sandbox_unavailable')?.failure?.message
        : undefined,
  };
}

function describePolicy(setup: CheckedCodex, runs: Run[]): string[] {
  const overridden = new Set([...setup.overridden, ...runs.flatMap((run) => run.overridden)]);
  const messages = new Set([...(setup.policy?.messages ?? []), ...runs.flatMap((run) => run.policyMessages)]);
  const notes = [...messages].map((message) => `Codex said: ${message}`);
  if (!setup.sandbox.hasShell && (setup.sandbox.catalogFile === undefined || overridden.has('model_catalog_json')))
    notes.push(
      "We could not remove Codex's apply_patch tool, with which the reviewer can confirm a guess about a file.",
    );
  if (overridden.size > 0)
    notes.unshift(
      `An administrator's policy for Codex overrides these settings of ours: ${[...overridden].join(', ')}.`,
    );
  return notes;
}

function describeClosed(dependencies: Dependency[]): string[] {
  const closed = dependencies.filter(({ target }) => !canBeOpened(target)).map(({ path }) => path);
  if (closed.length === 0) return [];
  return [
    `The reviewer could not read ${nameSome(closed)}, because Codex's sandbox opens no path with [, ], * or ? in it. With --no-shell it can.`,
  ];
}

// Tells the file tools' server what it may show.
function writeContentFile({ path, content }: Folder, root: string, scratch: string): string {
  const served: Content = { root, copy: path, commits: {}, folders: [], workspaceLinks: [] };
  if (content.kind === 'commits') {
    const { change: head, base, reviewed } = content.branches;
    served.commits = { head, base, reviewed };
    for (const dependency of content.dependencies) {
      served.folders.push({ path: dependency.path, target: dependency.target });
      for (const [link, target] of dependency.workspaceLinks)
        served.workspaceLinks.push({ path: posix.join(dependency.path, link), target });
    }
  } else served.folders.push({ path: '.', target: realpathSync.native(path) });

  const file = join(scratch, randomUUID());
  writeFileSync(file, JSON.stringify(served));
  return file;
}
