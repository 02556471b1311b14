import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dependency, findClones, linkDependencies } from '../change/dependencies.js';
import { maskerFor } from '../change/secrets.js';
import { type Codex, inspectCodex, locateCodex } from '../codex/binary.js';
import { type Call, type Run, runCodex, type Task } from '../codex/run.js';
import { type Probe, proveSandbox } from '../codex/sandbox.js';
import { fillCopy, initCopy, isOwnedBy } from '../git/copy.js';
import type { Repository } from '../git/repository.js';
import { withCopyFolder } from '../log/copies.js';
import type { Progress } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { settleAll } from '../util/settle-all.js';
import type { Job } from './job.js';
import { defaultEffort, type Request } from './request.js';
import type { Session } from './session.js';
import type { Place } from './workspace.js';

/** What the reviewer finds in its folder. */
export type Material =
  | {
      kind: 'commits';
      repository: Repository;
      branches: { base: string; change: string; reviewed?: string };
      dependencies: Dependency[];
    }
  | { kind: 'files'; write: (folder: string) => Promise<unknown> }
  /** It gets no commands either. */
  | { kind: 'nothing' };

export interface Setting extends Pick<Call, 'model' | 'effort' | 'scratch'> {
  job: Pick<Job, 'env' | 'signal' | 'tell'>;
  place: Place;
  /** What the user's own config lets the reviewer read. */
  read: string[];
}

export function settingOf(
  { job, repository, project, config, folders }: Session,
  { model, effort = defaultEffort }: Request,
): Setting {
  return {
    job,
    place: { root: repository.root, repository, project },
    read: config.read,
    model,
    effort,
    scratch: folders.scratch,
  };
}

/** Codex, confined to a folder of ours. */
export interface Reviewer {
  folder: string;
  version: string;
  run: (task: Task, signal: AbortSignal) => Promise<Run>;
}

/** Sets the reviewer's folder up, and proves that it can be read before `work` may pay for a model. */
export async function withReviewer<Value>(
  setting: Setting,
  material: Material,
  work: (reviewer: Reviewer) => Promise<Value>,
): Promise<Value> {
  const value = randomUUID();
  if (material.kind === 'commits') {
    const { repository, branches, dependencies } = material;
    return withCopyFolder(setting.place.project, async (folder) => {
      const packs = initCopy(repository, folder, value);
      const [codex] = await settleAll([
        confine(setting, folder, { file: '.git/config', value }, dependencies),
        fillCopy(repository, folder, branches, packs),
      ]);
      linkDependencies(folder, dependencies);
      return work(toReviewer(setting, codex, () => isOwnedBy(folder, value)));
    });
  }

  const folder = join(setting.scratch, 'folder');
  mkdirSync(folder, { recursive: true });
  if (material.kind === 'nothing') return work(toReviewer(setting, await confine(setting, folder, null), () => true));
  const probe = { file: '.codex-review-probe', value };
  writeFileSync(join(folder, probe.file), `[codex-review]\nowner = ${value}\n`);
  const [codex] = await settleAll([confine(setting, folder, probe), material.write(folder)]);
  return work(toReviewer(setting, codex, () => true));
}

async function confine(
  { job, place, read }: Setting,
  folder: string,
  probe: Probe | null,
  dependencies: Dependency[] = [],
): Promise<Codex> {
  const launch = locateCodex(folder, job.env);
  const surroundings = {
    private: [place.root, place.project.home, ...dependencies.flatMap(findClones)],
    wanted: [...dependencies.map(({ target }) => target), ...read],
  };
  const [codex, access] = await settleAll([
    inspectCodex(launch, job.signal),
    probe && proveSandbox(launch, surroundings, probe, job.signal),
  ]);
  return { ...codex, access };
}

function toReviewer({ job, model, effort, scratch }: Setting, codex: Codex, isIntact: () => boolean): Reviewer {
  let told = Promise.resolve();
  const onProgress = (progress: Progress): void => {
    // Progress is a courtesy: a listener that throws must not end the run.
    told = told
      .then(async () => {
        const text = (await maskerFor([progress.text]))(progress.text).replaceAll(codex.root, '.');
        job.tell({ ...progress, text });
      })
      .catch(() => {});
  };
  const run = async (task: Task, signal: AbortSignal): Promise<Run> => {
    const ended = await runCodex(task, { codex, model, effort, scratch, signal, onProgress });
    // A machine that slept can lose its lock on the copy to another run.
    const failure = isIntact()
      ? ended.failure
      : new Problem('content_changed', "Another run took over the reviewer's copy.", 'Run the command again.');
    const said = failure && (await maskerFor([failure.message]))(failure.message).replaceAll(codex.root, '.');
    return { ...ended, failure: failure && new Problem(failure.reason, said ?? undefined, failure.next) };
  };
  return { folder: codex.root, version: codex.version, run };
}
