import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type CheckedCodex, setUpCodex } from '../codex/access.js';
import { locateCodex } from '../codex/binary.js';
import type { Place } from '../run/checkout.js';
import type { Job } from '../run/context.js';
import type { Access } from '../schema/result.js';

/** What a review, a consult or `doctor` needs in order to run Codex. */
export interface Setting {
  job: Pick<Job, 'env' | 'signal' | 'tell'>;
  place: Place;
  /** What the user's own config lets the reviewer read. */
  read: string[];
  model: string | undefined;
  profile: string | undefined;
  effort: string;
  scratch: string;
}

/** Finds Codex, and finds out whether the reviewer can have the access that is wanted. It calls no model. */
export async function checkSetup(
  { job, place, read, profile, scratch }: Setting,
  access: Access,
): Promise<CheckedCodex> {
  const launch = locateCodex(join(scratch, randomUUID()), job.env, profile);
  return setUpCodex(launch, access, { private: [place.root, place.project.home], wanted: read }, job.signal);
}

/** For a dry run, which also works where Codex does not. It then shows the access that is wanted. */
export function expectedAccess(checking: Promise<CheckedCodex>, wanted: Access): Promise<Access> {
  return checking.then(
    ({ access }) => access,
    () => wanted,
  );
}
