// What a record contains for the gate. Source code appears in it only as hashes.
import * as z from 'zod';
import type { Finding } from './finding.js';

const version = z.string().describe('One version of a file, as "mode:blob". Empty where there is no file.');
const entry = { path: z.string(), from: version, to: version };
const ids = z.array(z.string());
const fingerprints = z.array(z.string());
const probes = fingerprints.describe('A few pairs of its words, by which the code is found in another file.');

const anchorSchema = z.lazy(() =>
  z
    .object({
      fingerprint: z.string(),
      lines: z.int().min(1).describe('How many lines the finding points to.'),
      offset: z
        .int()
        .optional()
        .describe('Set if the fingerprint includes neighbouring lines: how many of them are above.'),
      copies: z.int().describe('How often the code occurs in the file.'),
      wholeCopies: z.int().optional().describe('How many of those are whole lines, if not all are.'),
      block: z.string().optional().describe('If the lines open a block: the fingerprint of all of that block.'),
      distinct: z.boolean().describe('The code is unusual enough to identify the finding by.'),
      probes,
    })
    .describe('The lines that a finding points to.'),
);

const editSampleSchema = z.lazy(() =>
  z.object({
    ...entry,
    added: fingerprints.describe('New lines, and pairs of lines that were not neighbours before.'),
    removed: fingerprints.describe('Lines that were deleted with nothing in their place.'),
    exact: z.array(z.string()).optional().describe('For an edit of only brackets or indentation: hashes of its lines.'),
    replaced: fingerprints.describe('Lines that were replaced by others.'),
    probes,
  }),
);

const reportSchema = z.lazy(() =>
  z.object({
    id: z.string(),
    version,
    anchor: anchorSchema.nullable(),
    blame: z
      .enum(['lines', 'edit', 'both'])
      .describe("What it belongs to: the lines that it points to, the edit in the record's `cause`, or both."),
    added: fingerprints.describe('Those of its lines that the change added.'),
    before: z.array(version).describe('The versions that its file had earlier in the change.'),
  }),
);

export const fixSchema = z.lazy(() =>
  z.object({
    findings: ids,
    titles: ids.nullable().describe('A digest of each title under which the reviewer knew them.'),
    upholds: ids.describe('Records whose fix was edited since, and whose findings are still fixed.'),
    files: z.array(
      z.object({
        path: z.string(),
        version,
        lines: z
          .object({
            added: z.record(z.string(), z.int()).describe('Lines and pairs of lines, with how often each must stay.'),
            removed: z.record(z.string(), z.int()).describe('Fingerprints, with how often each may occur.'),
          })
          .nullable()
          .describe('Null where only this very version counts as containing the fix.'),
        keepsLines: z.boolean().optional().describe('The reported lines had moved into this file.'),
        restores: z.boolean().optional().describe('The edit only went back to what the base had.'),
      }),
    ),
  }),
);

export const reviewedEntrySchema = z.lazy(() =>
  z.object({
    ...entry,
    replaces: z.array(version).optional().describe('Other versions that earlier reviews saw, and that `to` replaces.'),
    whole: z.boolean().optional().describe('A new file that was not shown as a rename.'),
  }),
);

export const evidenceSchema = z.lazy(() =>
  z.object({
    covered: z.boolean().describe('The reviewer finished, and was shown all of the entries.'),
    entries: z.array(reviewedEntrySchema).describe('What no earlier review covered.'),
    reports: z.array(reportSchema).describe('The findings that were reported in this run. `findings` has their text.'),
    cause: z.array(editSampleSchema).describe('The edit that was reviewed, if a finding belongs to it.'),
    work: z
      .array(editSampleSchema)
      .describe(
        'A few of the uncommitted edits, or else of the last commit. They identify later versions of the same work.',
      ),
    confirmed: ids.describe('Earlier findings that the reviewer called open.'),
    inherited: ids.describe('Findings in the base that the reviewer called open.'),
    unanswered: ids.describe('Earlier findings of which the reviewer said nothing.'),
    located: z
      .array(z.object({ id: z.string(), path: z.string(), version }))
      .describe('Where the unfixed findings were, for those whose file this round showed.'),
    rewritten: ids.describe('Open findings whose code had been rewritten. From now on they belong to `cause` too.'),
    objected: ids.describe('Earlier findings that were the only grounds for "patch is incorrect".'),
    accepted: z
      .array(z.object({ id: z.string(), objections: ids }))
      .describe('Findings left open in a patch that was called correct, with the records whose verdict that replaces.'),
    reopened: z
      .array(z.object({ id: z.string(), dismissals: ids }))
      .describe("Findings whose dismissal's reason an edit made untrue, with the records of those dismissals."),
    fix: fixSchema.nullable().describe('What the reviewer called fixed, and the edits on which that rests.'),
  }),
);

export const storedDismissalSchema = z.lazy(() =>
  z.object({
    by: z.string(),
    at: z.string(),
    reason: z.string(),
    finding: z.string(),
    anchor: anchorSchema.nullable(),
    priority: z.int(),
    versions: z.array(z.string()).describe('The versions of the file that it was given for.'),
    source: z
      .literal('comment')
      .optional()
      .describe('Set if `by` is the author of a comment, as the forge named them.'),
    agent: z.string().optional().describe('Set if a coding agent ran the command.'),
    undoes: z.array(z.string()).optional().describe('Set where this takes back the dismissals in those records.'),
  }),
);

type Evidence = z.infer<typeof evidenceSchema>;
export type Anchor = z.infer<typeof anchorSchema>;
export type EditSample = z.infer<typeof editSampleSchema>;
export type ReviewedEntry = z.infer<typeof reviewedEntrySchema>;
export type FixedFile = z.infer<typeof fixSchema>['files'][number];
/** `signer` is never stored. It names the listed key that signed the dismissal's record. */
export type Dismissal = z.infer<typeof storedDismissalSchema> & { signer?: string };
export type ReportedFinding = z.infer<typeof reportSchema> & { finding: Finding };

/** What one round of review adds to the log. */
export interface RoundEvidence extends Omit<Evidence, 'reports'> {
  reports: ReportedFinding[];
}

/** A record as the gate sees it, whichever format it was stored in. It has no time, because clocks can be wrong. */
export interface RecordedReview extends RoundEvidence {
  id: string;
  dismissal: Dismissal | null;
  /** Identifies the whole change, on whichever base. */
  changeKey: string | null;
  /** Identifies its changed lines alone, so a rebase keeps it. */
  patchKey: string | null;
  tree: string | null;
  branch: string | null;
  /** The commit that the change was measured from. */
  base: string | null;
  /** The commit that was reviewed, or on top of which the uncommitted edits were made. */
  head: string | null;
  /** Whether the content was `head` itself, with no uncommitted edits. */
  committed: boolean;
  /** The paths that a setting or an attribute kept from the reviewer. */
  excluded: string[];
  /** The secret and binary files, of which the reviewer got only the name. */
  nameOnly: string[];
}

/** A record that says nothing about any change, like that of a consult. */
export const emptyRecord: RecordedReview = {
  id: '',
  covered: false,
  entries: [],
  reports: [],
  cause: [],
  work: [],
  confirmed: [],
  inherited: [],
  unanswered: [],
  located: [],
  rewritten: [],
  objected: [],
  accepted: [],
  reopened: [],
  fix: null,
  dismissal: null,
  changeKey: null,
  patchKey: null,
  tree: null,
  branch: null,
  base: null,
  head: null,
  committed: false,
  excluded: [],
  nameOnly: [],
};

/** A finding's place in the content under review, for the prompt. */
export interface Quote {
  /** The reported lines are no longer there. `lines` then has what is now in their place, if we can tell. */
  isGone: boolean;
  firstLine: number;
  lines: string[];
}
