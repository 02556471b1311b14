import { MemoryLog, type Options, type Outcome, type Reviewed } from './log.js';
import { Repository, type Scope } from './repository.js';
import type { Reviewer } from './reviewers.js';

/** A repository in memory, with `review`, `status` and `dismiss`. */
export class GatedRepository extends Repository {
  readonly log = new MemoryLog();
  readonly records = this.log.records;

  status(options: Scope & Options = {}): Outcome {
    return this.log.status(this.change(options), options);
  }

  review(reviewer: Reviewer, options: Scope & Options = {}): Reviewed {
    return this.log.review(this.change(options), ({ told, quotes }) => reviewer(told, quotes), options);
  }

  /** Dismisses every open finding. */
  dismissAll(): void {
    for (const { id, state } of this.status().findings) if (state === 'open') this.log.dismiss(id);
  }
}
