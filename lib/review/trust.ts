// Which records we believe. A finding counts whoever reported it. What lets a change pass (coverage, fixes, verdicts of
// "patch is correct" and dismissals) counts only from a record that we trust.
import type { Config } from '../config/config.js';
import { isShared, type Logged } from '../log/log.js';
import { readSigningKey } from '../log/signature.js';
import type { Context } from '../run/context.js';
import { Problem } from '../schema/reasons.js';
import { accessOf } from '../schema/record.js';

export interface Trust {
  config: Pick<Config, 'signers' | 'dismissals'>;
  /** Whether our own records need a signature too. */
  isSignedOnly: boolean;
  /** What this run would ask. `focus` and `rules` are digests. */
  question: { focus?: string; rules?: string; model?: string; effort?: string; isDiffOnly: boolean };
}

/** The records as far as they count, and for each that does not count in full, the reason. */
export function applyTrust(records: Logged[], trust: Trust): { records: Logged[]; reasons: Map<Logged, string> } {
  const names = new Map(Object.entries(trust.config.signers ?? {}).map(([name, key]) => [key, name]));
  const signerOf = ({ stored }: Logged): string | undefined => names.get(stored.review.signature?.key ?? '');
  const lacksSignature = (record: Logged): boolean =>
    trust.isSignedOnly ? signerOf(record) === undefined : !isVouchedFor(record, trust.config);
  const vouchedFor = new Set(
    records.filter((record) => !lacksSignature(record)).flatMap(({ reports }) => reports.map(({ id }) => id)),
  );

  const reasons = new Map<Logged, string>();
  const applied = records.map((record): Logged => {
    const signer = signerOf(record);
    const { dismissal } = record;
    const reason = lacksSignature(record) ? 'no listed key signed it' : findShortfall(record, signer, trust);
    if (reason === undefined) return { ...record, signer, dismissal: dismissal && { ...dismissal, signer } };

    reasons.set(record, reason);
    const kept = {
      ...record,
      covered: false,
      fix: null,
      accepted: [],
      // Taking a dismissal back can only block, so it counts from anyone, as a finding does.
      dismissal: dismissal?.undoes ? dismissal : null,
    };
    if (!lacksSignature(record)) return kept;
    // A forger could say that a known finding was in the base all along, which would take it off the change.
    return { ...kept, located: [], inherited: [], reports: record.reports.filter(({ id }) => !vouchedFor.has(id)) };
  });
  return { records: applied, reasons };
}

/** Whether we made the record ourselves, a listed key signed it, or the config trusts everyone. */
export function isVouchedFor(record: Logged, { signers = {} }: Pick<Config, 'signers'>): boolean {
  const listed = Object.values(signers);
  return !isShared(record) || listed.length === 0 || listed.includes(record.stored.review.signature?.key ?? '');
}

/** Refuses a key that is bad or that the config does not list, because its records would not count. */
export function checkSigningKey({ env, notes }: Context, { signers = {} }: Config): void {
  const key = readSigningKey(env);
  const listed = Object.values(signers);
  if (key === null || listed.includes(key.publicKey)) return;
  const fix = `Add its public key, ${key.publicKey}, under [signers] in .codex-review.toml on the default branch.`;
  if (listed.length > 0)
    throw new Problem('bad_config', 'CODEX_REVIEW_SIGNING_KEY is not the key of a listed signer.', fix);
  notes.add(`The config lists no signers, so unsigned records still count. ${fix}`);
}

// A shared review must be at least what this run would do.
function findShortfall(
  record: Logged,
  signer: string | undefined,
  { config, question: wanted }: Trust,
): string | undefined {
  if (!isShared(record)) return undefined;
  if (record.dismissal) {
    // Whoever has a listed key could claim a comment anyway.
    const needsComment =
      config.dismissals === 'second-person' && record.dismissal.source !== 'comment' && signer === undefined;
    return needsComment ? 'it was not given in a comment by a second person' : undefined;
  }
  const { question, model, diff_only, engine } = record.stored.review;
  if ((diff_only || accessOf(record.stored) === 'diff') && !wanted.isDiffOnly) return 'its reviewer saw the diff only';
  // The team's own job chose the rest, and a release must still verify after the config has moved on.
  if (signer !== undefined) return undefined;
  if (question?.focus && question.focus !== wanted.focus) return 'it had a focus';
  if (question?.rules && question.rules !== wanted.rules) return 'it had rules of its own';
  // No model is asked where every file is omitted.
  if (engine === null) return undefined;
  if (wanted.model !== undefined && ![question?.model, model].includes(wanted.model))
    return `its model was not ${wanted.model}`;
  if (wanted.effort !== undefined && !isAtLeast(question?.effort ?? '', wanted.effort))
    return `its effort was not ${wanted.effort}`;
  return undefined;
}

function isAtLeast(effort: string, wanted: string): boolean {
  const order = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
  return order.includes(wanted) ? order.indexOf(effort) >= order.indexOf(wanted) : effort === wanted;
}
