import * as z from 'zod';
import { type Answer, inlineAnswerSchema, type Report } from '../schema/answer.js';
import { type EditsAnswer, editsAnswerSchema } from '../schema/edits.js';
import { shorten } from '../util/words.js';
import { splitMessage } from './message.js';

// Providers may ignore the output schema, so a finding is read field by field: a bad field must not lose it.
const line = z
  .preprocess((value) => (typeof value === 'string' ? Number(value) : value), z.int().min(1))
  .nullable()
  .catch(null);
const findingSchema = z.object({
  title: z.string().catch(''),
  body: z.string().catch(''),
  confidence_score: z.number().nullable().catch(null),
  priority: z.unknown().optional(),
  code_location: z
    .object({
      absolute_file_path: z.string().nullable().catch(null),
      line_range: z.object({ start: line, end: line }).nullable().catch(null),
    })
    .nullable()
    .catch(null),
});

const word = z.string().trim().toLowerCase();
const judgementSchema = z.object({
  id: z.string().trim(),
  state: word.pipe(z.enum(['open', 'fixed', 'reopened'])),
  note: z.string().catch(''),
});

const partialSchema = z.object({
  findings: z.array(
    findingSchema.or(z.unknown().transform((value) => findingSchema.parse({ title: JSON.stringify(value) }))),
  ),
  overall_correctness: word.catch(''),
  overall_explanation: z.string().catch(''),
  complete: z.unknown().optional(),
  recommendation: z.string().catch(''),
  // A judgement that cannot be read is silence on that one finding.
  prior_findings: z
    .array(z.unknown())
    .catch([])
    .transform((entries) => entries.flatMap((entry) => judgementSchema.safeParse(entry).data ?? [])),
});

const verdicts: string[] = inlineAnswerSchema.shape.overall_correctness.options;

export const emptyAnswer: Answer = {
  form: 'empty',
  reports: [],
  judgements: [],
  incorrect: false,
  complete: false,
  explanation: '',
  recommendation: '',
};

/** Reads the last message of a call for edits. Unlike a review, it need not be final: the edits are reviewed next. */
export function parseEdits(message: string): EditsAnswer | undefined {
  const edit = z.object(editsAnswerSchema.shape.edits.element.shape);
  const schema = z.object({ edits: z.array(edit), explanation: z.string().catch('') });
  return schema.safeParse(splitMessage(message, 'edits').objects.at(-1)).data;
}

/** Reads the last message of a run. An inline answer must say that it is complete; a native one has no such field. */
export function parseAnswer(message: string, engine: 'native' | 'inline'): Answer {
  const { text, objects, isFinal } = splitMessage(message);
  if (text === '') return emptyAnswer;
  const answers = objects.flatMap((object) => partialSchema.safeParse(object).data ?? []);
  const data = answers.at(-1);
  // After a draft with findings, a clean answer may be a retraction or an example. Nothing tells which.
  const isAmbiguous = data?.findings.length === 0 && answers.some(({ findings }) => findings.length > 0);
  if (data && isFinal && !isAmbiguous && verdicts.includes(data.overall_correctness)) {
    return {
      form: 'structured',
      reports: toReports(data),
      judgements: data.prior_findings,
      incorrect: data.overall_correctness === 'patch is incorrect',
      complete: data.complete === true || (engine === 'native' && data.complete === undefined),
      explanation: data.overall_explanation,
      recommendation: data.recommendation,
    };
  }
  const listed = answers.flatMap(toReports);
  const reports = listed.some(({ priority }) => priority !== null && priority <= 1)
    ? listed
    : [...listed, ...findTags(text)];
  return { ...emptyAnswer, form: 'prose', reports, explanation: text };
}

/** Reads a native run from the verdict in Codex's record of it or, where that is missing, from what it printed. */
export function parseNativeAnswer(recorded: unknown, printed: string): Answer {
  const verdict = partialSchema.safeParse(recorded).data;
  // What Codex could not parse becomes its explanation, and may be JSON that we can.
  if (verdict?.overall_correctness === '' && verdict.findings.length === 0)
    return parseAnswer(verdict.overall_explanation, 'native');
  if (verdict) return parseAnswer(JSON.stringify(recorded), 'native');
  if (/^(Review was interrupted\.|Reviewer failed to output a response)/.test(printed)) return emptyAnswer;
  return parseRenderedList(printed) ?? parseAnswer(printed, 'native');
}

// "Explanation\n\nFull review comments:\n\n- [P1] Title — /repo/a.ts:3-4\n  Body"
function parseRenderedList(text: string): Answer | null {
  const [explanation = '', list, ...more] = text.split(/^(?:Review comment|Full review comments):$/m);
  if (list === undefined || more.length > 0) return null;
  const reports: Report[] = [];
  for (const item of list.trim().split(/\n(?=\S)/)) {
    const [head = '', ...body] = item.split('\n');
    const dash = head.lastIndexOf(' — ');
    const [, path, start, end] = /^(.+):(\d+)-(\d+)$/.exec(head.slice(dash + 3)) ?? [];
    if (!head.startsWith('- ') || dash < 0 || path === undefined || tagOf(head.slice(2, dash)) === null) return null;
    const code_location = { absolute_file_path: path, line_range: { start: Number(start), end: Number(end) } };
    const fields = { title: head.slice(2, dash), body: body.map((row) => row.slice(2)).join('\n'), code_location };
    reports.push(toReport(findingSchema.parse(fields)));
  }
  // Without the record, nothing tells Codex's explanation from prose of the model's that it passed through.
  // The verdict is lost too, and a P2 blocks or not by it, so a list with one is no complete answer.
  return {
    ...emptyAnswer,
    form: reports.some(({ priority }) => priority === 2) ? 'prose' : 'structured',
    complete: true,
    reports: [...reports, ...findTags(explanation)],
    explanation: explanation.trim(),
  };
}

function toReports({ findings, overall_correctness }: z.infer<typeof partialSchema>): Report[] {
  return findings.map((finding) => ({
    ...toReport(finding),
    patch_incorrect: overall_correctness === 'patch is incorrect',
  }));
}

function toReport(finding: z.infer<typeof findingSchema>): Report {
  const numbered = /^P?([0-3])$/i.exec(typeof finding.priority === 'object' ? '' : String(finding.priority))?.[1];
  const priorities = [numbered === undefined ? null : Number(numbered), tagOf(finding.title)].filter(
    (value) => value !== null,
  );
  const range = finding.code_location?.line_range;
  return {
    priority: priorities.length > 0 ? Math.min(...priorities) : null,
    title: finding.title.replace(leadingTag, '').replace(/\s+/g, ' ').trim() || 'Untitled finding',
    body: finding.body.trim(),
    path: finding.code_location?.absolute_file_path || null,
    line_start: range?.start ?? null,
    line_end: range?.start ? Math.max(range.start, range.end ?? 0) : null,
    confidence: finding.confidence_score,
    seen_by: [],
    patch_incorrect: false,
  };
}

const leadingTag = /^[\s*]*(?:\[P([0-3])\]|P([0-3]):)\**/i;

// A tag in front speaks for the finding. Only where there is none does one further in count.
function tagOf(title: string): number | null {
  const leading = leadingTag.exec(title);
  const tags = leading ? [leading] : [...title.matchAll(/\[P([0-3])\]|\bP([0-3]):/gi)];
  return tags.length === 0 ? null : tags.reduce((least, tag) => Math.min(least, Number(tag[1] ?? tag[2])), 3);
}

function findTags(prose: string): Report[] {
  return prose.split('\n').flatMap((row) => {
    const tag = /\[P0\]|\bP0:/i.exec(row) ?? /\[P1\]|\bP1:/i.exec(row);
    if (!tag) return [];
    const rest = shorten(row.slice(tag.index + tag[0].length).replace(/^[\s*:]+/, ''), 300);
    const [, path = null, start] = /(?<![\w./-])([\w./-]+\.\w+):(\d{1,9})/.exec(rest) ?? [];
    const first = Number(start) || null;
    const priority = tag[0].includes('0') ? 0 : 1;
    return [
      {
        priority,
        title: rest.trim() || 'Untitled finding',
        body: '',
        path,
        line_start: first,
        line_end: first,
        confidence: null,
        seen_by: [],
        patch_incorrect: false,
      },
    ];
  });
}
