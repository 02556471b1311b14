// A log in memory, with `status` and `review` on top. They take the same steps as lib/review: records are looked up by
// their keys, and a text can be read only after it was asked for. So a missed record or text fails here as well.
import type { Range } from '../../../lib/coverage/range.js';
import { allProbesOf } from '../../../lib/findings/fingerprint.js';
import { textsToTrack } from '../../../lib/findings/needed-texts.js';
import { quoteFinding, textsToQuote } from '../../../lib/findings/quote.js';
import { type Assessment, assess, isSettled } from '../../../lib/gate/assess.js';
import { type Attempt, judge } from '../../../lib/gate/judge.js';
import { type Settlement, settle, textsToSettle } from '../../../lib/gate/settle.js';
import { isInSight } from '../../../lib/gate/sight.js';
import { keys, keysOf } from '../../../lib/log/keys.js';
import { addFindingRecords, findReviews } from '../../../lib/log/lookup.js';
import type { Answer } from '../../../lib/schema/answer.js';
import type { Entry, FileVersion, VersionedFile } from '../../../lib/schema/change.js';
import { emptyRecord, type Quote, type RecordedReview } from '../../../lib/schema/evidence.js';
import type { Finding } from '../../../lib/schema/finding.js';
import { Problem } from '../../../lib/schema/reasons.js';
import type { Verdict } from '../../../lib/schema/result.js';

/** What git would say of a change. */
export interface Change extends Omit<Range, 'probes' | 'texts'> {
  head: string;
  patchKey: string;
  /** The lines of every version that the repository has. */
  allTexts: Map<FileVersion, string[]>;
  /** From an earlier tree to this one. Undefined if that tree is no longer stored. */
  editsSince: (tree: string) => Entry[] | undefined;
}

export interface Options {
  full?: boolean;
  exclude?: string[];
}

/** What a reviewer gets. Whatever it leaves out of its answer is as in a complete answer that finds nothing. */
export type Ask = (question: { shown: Entry[]; told: Finding[]; quotes: Map<string, Quote> }) => Partial<Answer>;

export type Outcome = Verdict & { findings: Finding[] };

export interface Reviewed extends Outcome {
  /** The files that the reviewer was shown, and the findings that it was told about. Null if it was not called. */
  sent: string[] | null;
  told: Finding[] | null;
  refused: Settlement['refused'];
}

const threshold = 'auto';
const cleanAnswer: Answer = {
  form: 'structured',
  reports: [],
  judgements: [],
  incorrect: false,
  complete: true,
  explanation: '',
  recommendation: '',
};

export class MemoryLog {
  readonly records: RecordedReview[] = [];
  readonly #byKey = new Map<string, RecordedReview[]>();

  /** The gate must not depend on the order of ids, so the simulator makes them random. */
  constructor(readonly createId = (): string => `record${this.records.length}`) {}

  append(record: RecordedReview): void {
    this.records.push(record);
    for (const key of new Set(keysOf(record))) this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), record]);
  }

  /** The records that can matter to the change, and its range with their texts loaded. */
  open(change: Change, { allRecords = false } = {}) {
    const find = (wanted: string[]) => [...new Set(wanted.flatMap((key) => this.#byKey.get(key) ?? []))];
    const { range, load } = toRange(change);
    const reviews = [...find([keys.change(range.key)]), ...findReviews(find, range.entries)];
    const records = allRecords ? this.records : addFindingRecords(find, range, reviews);
    load(textsToTrack(records, range));
    return { records, range, load };
  }

  assess(change: Change, options: Options & { allRecords?: boolean } = {}): Assessment {
    const { records, range } = this.open(change, options);
    const isExcluded = (path: string) => options.exclude?.includes(path) ?? false;
    return assess(records, range, { threshold, isExcluded, canCover: () => !options.full });
  }

  status(change: Change, options: Options = {}): Outcome {
    return toOutcome(this.assess(change, options));
  }

  review(change: Change, ask: Ask, options: Options = {}): Reviewed {
    const { records, range, load } = this.open(change);
    const isExcluded = (path: string) => options.exclude?.includes(path) ?? false;
    const before = assess(records, range, { threshold, isExcluded, canCover: () => !options.full });
    if (isSettled(before)) return { ...toOutcome(before), sent: null, told: null, refused: [] };

    const shown = before.unread.map(({ reviewedSince: _, ...entry }) => ({ ...entry, whole: true }));
    const excluded = [...range.entries, ...shown].map(({ path }) => path).filter(isExcluded);
    const isHidden = (path: string) => excluded.includes(path);
    const told = before.unfixed.filter((item) => isInSight(range, item, isHidden));
    load(textsToQuote(range, told));
    const quotes = new Map<string, Quote>();
    for (const item of told) {
      const quote = quoteFinding(range, item, 0);
      if (quote) quotes.set(item.id, quote);
    }

    const question = {
      shown: shown.filter(({ path }) => !isHidden(path)),
      told: told.map(({ finding }) => finding),
      quotes,
    };
    const earlier = question.told.filter(({ state }) => state === 'open').map(({ id }) => id);
    const attempts = [{ failure: null, earlier, answer: { ...cleanAnswer, ...ask(question) } }];
    const editsSince = new Map<string | null, Entry[]>();
    for (const { tree } of records) {
      const edits = tree === null || editsSince.has(tree) ? undefined : change.editsSince(tree);
      if (edits) editsSince.set(tree, edits);
    }
    const takenIds = new Set(records.flatMap(({ reports }) => reports.map(({ id }) => id)));
    const { patchKey } = change;
    const round = { range, patchKey, shown, told, attempts, replaced: [], takenIds, editsSince, isHidden };
    load(textsToSettle(round));
    const { evidence, fixed, refused } = settle(round);

    this.append({
      ...emptyRecord,
      ...evidence,
      id: this.createId(),
      changeKey: range.key,
      patchKey,
      tree: range.tree,
      branch: range.branch,
      base: range.baseCommit,
      head: change.head,
      committed: range.uncommitted.length === 0,
      excluded,
    });
    const outcome = toOutcome(this.assess(change, { exclude: options.exclude }), attempts, fixed);
    return { ...outcome, sent: question.shown.map(({ path }) => path), told: question.told, refused };
  }

  /** Dismisses a finding as it was last reported, and for these further versions of its file. */
  dismiss(id: string, versions: FileVersion[] = []): void {
    const reports = this.records.flatMap((record) => record.reports).filter((report) => report.id === id);
    const last = reports.at(-1);
    if (!last) throw new Error(`No review reported ${id}.`);
    const dismissal = {
      by: 'Test',
      at: String(this.records.length).padStart(4, '0'),
      reason: 'It is intended',
      finding: id,
      anchor: last.anchor,
      priority: Math.min(...reports.map(({ finding }) => finding.priority ?? 3)),
      versions: [last.version, ...versions],
    };
    this.append({ ...emptyRecord, id: this.createId(), dismissal });
  }
}

function toRange(change: Change): { range: Range; load: (files: VersionedFile[]) => void } {
  const loaded = new Set<string>();
  const linesOf = (path: string, version: FileVersion): string[] | null => {
    if (version !== '' && !loaded.has(`${version} ${path}`)) throw new Error(`The text of ${path} was not loaded.`);
    return change.allTexts.get(version) ?? null;
  };
  const load = (files: VersionedFile[]): void => {
    for (const { path, version } of files) loaded.add(`${version} ${path}`);
  };

  const probes = new Map<string, string[]>();
  for (const { path, from, to } of change.entries) {
    const added = change.allTexts.get(to)?.filter((line) => !change.allTexts.get(from)?.includes(line));
    for (const probe of allProbesOf(added ?? [])) probes.set(probe, [...(probes.get(probe) ?? []), path]);
  }
  return { range: { ...change, probes, texts: { linesOf } }, load };
}

/** A range in which every text can be read, for testing one function by itself. */
export function withAllTexts(change: Change): Range {
  return { ...toRange(change).range, texts: { linesOf: (_, version) => change.allTexts.get(version) ?? null } };
}

function toOutcome(assessment: Assessment, attempts: Attempt[] = [], fixed: Finding[] = []): Outcome {
  const findings = [...fixed, ...assessment.findings];
  const coverage = assessment.unread.length > 0 ? new Problem('not_covered') : { omitted: 0, wasAnyReviewed: true };
  return { ...judge({ attempts, findings, threshold, coverage, command: 'codex-review review' }), findings };
}
