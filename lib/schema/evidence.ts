import * as z from 'zod';
import type { Finding } from './result.js';

// What a record holds for the gate. Source appears in it only as hashes.
const version = z.string().describe('One version of a file, as "mode:blob". Empty where there is no file.');
const entry = { path: z.string(), from: version, to: version };
const ids = z.array(z.string());

export const anchorSchema = z.lazy(() =>
  z
    .object({
      first: z.int().describe('CRC-32 of the first line.'),
      hash: z.string(),
      lines: z.int().min(1),
      copies: z.int().describe('How often the lines stand in the file.'),
      distinct: z.boolean().describe('The change added them, and they are long enough to recognise it by.'),
      snippet: z.string().optional().describe('The same code, however it is laid out.'),
      word: z.int().optional().describe('CRC-32 of its longest word.'),
    })
    .describe('The lines that a finding points to.'),
);

const fixedFileSchema = z.lazy(() =>
  z.object({
    path: z.string(),
    version,
    lines: z
      .object({
        added: z.record(z.string(), z.int()).describe('Lines and pairs of lines, with how often each must stay.'),
        removed: z.record(z.string(), z.int()).describe('Snippets, with how often each may stand.'),
      })
      .nullable()
      .describe('Null where only this very version will do.'),
  }),
);

export const evidenceSchema = z.lazy(() =>
  z.object({
    covered: z.boolean().describe('The reviewer finished, and was shown all of the entries.'),
    entries: z
      .array(
        z.object({
          ...entry,
          replaces: z.array(version).optional().describe('Versions that earlier reviews saw.'),
          whole: z.boolean().optional().describe('A new file that was not shown as a rename.'),
        }),
      )
      .describe('What no earlier review covered.'),
    cause: z
      .array(z.object({ ...entry, snippets: z.array(z.string()), words: z.array(z.int()).optional() }))
      .describe("The change behind this record's findings, from the base, with a sample of its code."),
    reports: z
      .array(z.object({ id: z.string(), version, anchor: anchorSchema.nullable() }))
      .describe('The findings that the reviewer reported in this run. `findings` has their text.'),
    confirmed: ids.describe('Earlier findings that the reviewer called open.'),
    inherited: ids.describe('Findings in the base that the reviewer called open.'),
    unanswered: ids.describe('Earlier findings of which the reviewer said nothing.'),
    fix: z
      .object({
        findings: ids,
        titles: ids.nullable().describe('A digest of each title under which the reviewer knew them.'),
        upholds: ids.describe('Records whose fix was edited since, and whose findings are still fixed.'),
        files: z.array(fixedFileSchema),
      })
      .nullable()
      .describe('What the reviewer called fixed, and the edits on which that rests.'),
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
    undoes: z.array(z.string()).optional().describe('Set where this takes back the dismissals in those records.'),
  }),
);

export type Anchor = z.infer<typeof anchorSchema>;
type Evidence = z.infer<typeof evidenceSchema>;
export type ReviewedEntry = Evidence['entries'][number];
export type FixedFile = z.infer<typeof fixedFileSchema>;
export type Dismissal = z.infer<typeof storedDismissalSchema>;
export type ReportedFinding = Evidence['reports'][number] & { finding: Finding };

/** A record as the gate sees it, whichever format it was stored in. It has no time. */
export interface RecordedReview extends Omit<Evidence, 'reports'> {
  id: string;
  reports: ReportedFinding[];
  dismissal: Dismissal | null;
  /** Names the whole change, on whichever base. */
  changeKey: string | null;
  /** Names its changed lines alone, which a rebase keeps. */
  patchKey: string | null;
  tree: string | null;
  branch: string | null;
  /** The commit that the change was measured from. */
  base: string | null;
  /** The commit that the content is, or was edited from. */
  head: string | null;
  committed: boolean;
  /** The paths that a setting or an attribute kept from the reviewer. */
  excluded: string[];
}

/** What a round adds to the log. */
export type RoundEvidence = Pick<RecordedReview, keyof Evidence>;

export const noEvidence: RoundEvidence = {
  covered: false,
  entries: [],
  cause: [],
  reports: [],
  confirmed: [],
  inherited: [],
  unanswered: [],
  fix: null,
};

/** A record that says nothing about any change, like that of a consult. */
export const emptyRecord: RecordedReview = {
  ...noEvidence,
  id: '',
  dismissal: null,
  changeKey: null,
  patchKey: null,
  tree: null,
  branch: null,
  base: null,
  head: null,
  committed: false,
  excluded: [],
};
