// Ed25519 signatures on records. A key is one line of Base64: PKCS #8 for a private one, and SPKI for a public one.
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { StoredRecord } from '../schema/record.js';
import { sortKeys, withChecksum } from './formats/common.js';

export interface SigningKey {
  privateKey: KeyObject;
  publicKey: string;
}

/** Null if the variable is empty or not set. */
export function readSigningKey(env: Environment): SigningKey | null {
  const text = env.CODEX_REVIEW_SIGNING_KEY?.trim();
  if (!text) return null;
  try {
    const privateKey = createPrivateKey({ key: Buffer.from(text, 'base64'), type: 'pkcs8', format: 'der' });
    if (privateKey.asymmetricKeyType === 'ed25519')
      return { privateKey, publicKey: publicKeyText(createPublicKey(privateKey)) };
  } catch {
    // OpenSSL's message would tell the user nothing.
  }
  throw new Problem(
    'bad_config',
    'CODEX_REVIEW_SIGNING_KEY is not a private key from `codex-review keygen`.',
    'Set it to the private key that keygen printed, and not to the public one.',
  );
}

export function signRecord(record: StoredRecord, { privateKey, publicKey }: SigningKey): StoredRecord {
  const signature = { key: publicKey, value: sign(null, signedBytes(record), privateKey).toString('base64') };
  return { ...record, review: withChecksum({ ...record.review, signature }) };
}

export function withoutSignature({
  review: { signature: _signature, ...review },
  ...record
}: StoredRecord): StoredRecord {
  return { ...record, review: withChecksum(review) };
}

/** Whether the record has a signature that its key did not make. Whose key that is does not matter here. */
export function hasFalseSignature(record: StoredRecord): boolean {
  const { signature } = record.review;
  if (signature === undefined) return false;
  try {
    return !verify(null, signedBytes(record), loadPublicKey(signature.key), Buffer.from(signature.value, 'base64'));
  } catch {
    return true;
  }
}

// All that the gate reads is signed. The rest includes what `sync` may leave out or write anew: the prose, the findings
// that are only carried over from earlier rounds, and the names in `change`.
function signedBytes({ timestamp, review }: StoredRecord): Buffer {
  const { checksum: _checksum, signature: _signature, withheld: _withheld, change, findings, branch, ...rest } = review;
  const reported = new Set(review.reports.map(({ id }) => id));
  const signed = {
    ...rest,
    ...{ output: null, focus: null, notes: null, message: null, recommendation: null, next: null },
    timestamp,
    branch: review.dismissal ? null : branch,
    findings: findings.filter(({ id }) => reported.has(id)),
    change: change && [
      change.merge_base,
      change.base_tree,
      change.tree,
      change.omitted.map(({ path, reason }) => [path, reason]),
    ],
  };
  return Buffer.from(`codex-review record\n${JSON.stringify(sortKeys(signed))}`);
}

// A log has thousands of signatures from a few keys.
const publicKeys = new Map<string, KeyObject>();

function loadPublicKey(text: string): KeyObject {
  const key =
    publicKeys.get(text) ?? createPublicKey({ key: Buffer.from(text, 'base64'), type: 'spki', format: 'der' });
  publicKeys.set(text, key);
  return key;
}

export function publicKeyText(publicKey: KeyObject): string {
  return publicKey.export({ type: 'spki', format: 'der' }).toString('base64');
}
