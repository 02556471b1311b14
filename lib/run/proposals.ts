// A patch from `fix` is reviewed before the user has it. The records of that review wait here, outside the log, so
// that they neither affect the user's own content nor get shared. They join the log once the user has that content.
import * as z from 'zod';
import { appendLines, toLines } from '../log/append.js';
import { readLine } from '../log/line.js';
import type { StoredRecord } from '../schema/record.js';
import { type JsonStore, openJsonStore } from '../state/json-store.js';
import { logFile, type Project } from '../state/project.js';

const proposalSchema = z.lazy(() =>
  z.object({
    /** The ids of the findings that it was asked to fix, sorted. */
    findings: z.array(z.string()),
    /** What it does to the user's files. */
    entries: z.array(z.object({ path: z.string(), from: z.string(), to: z.string() })),
    explanation: z.string(),
    /** Its review gave a verdict against it. */
    wasRejected: z.boolean(),
    records: z.array(z.custom<StoredRecord>((record) => readLine(JSON.stringify(record)).kind === 'record')),
  }),
);

export type Proposal = z.infer<typeof proposalSchema>;

/** Each proposal is stored under the key that the change has with its patch. */
export function openProposals(project: Project): JsonStore<Proposal> {
  return openJsonStore(project, 'proposals', proposalSchema);
}

/** If a proposal leads to this very change, the user has applied it, by whatever means. */
export async function adoptProposal(project: Project, changeKey: string): Promise<void> {
  const proposals = openProposals(project);
  const proposal = proposals.read(changeKey);
  if (!proposal) return;
  for (const [branch, records] of Map.groupBy(proposal.records, ({ review }) => review.branch))
    await appendLines(logFile(project, branch), toLines(records));
  proposals.remove(changeKey);
}
