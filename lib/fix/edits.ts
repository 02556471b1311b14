// Turns the model's edits into new versions of files. They are stored as git objects, and the checkout is not touched.
import { isUtf8 } from 'node:buffer';
import { findSecrets, masker, type Secrets } from '../change/secrets.js';
import { blobOf, visitBlobs, writeBlob } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { fromData } from '../prompt/data.js';
import type { Prepared } from '../review/prepare.js';
import type { Target } from '../run/target.js';
import { ABSENT, type FileVersion, modeOf } from '../schema/change.js';
import type { Edit } from '../schema/edits.js';
import { Problem } from '../schema/reasons.js';
import { shorten } from '../util/words.js';
import { whyForbidden } from './paths.js';
import { type Replacement, replaceOnce, type Secret } from './replace.js';

const mostEdits = 200;
const mostFileBytes = 4 * 1024 ** 2;

/** The new version of each edited file. If any edit is refused, it throws, and none of them counts. */
export async function applyEdits(target: Target, prepared: Prepared, edits: Edit[]): Promise<Map<string, FileVersion>> {
  if (edits.length > mostEdits)
    throw new Problem('bad_edit', `Codex gave ${edits.length} edits, and the limit is ${mostEdits}.`);
  const files = new Map(prepared.files);
  const versions = new Map<string, FileVersion>();
  for (const [path, own] of Map.groupBy(edits, (edit) => edit.path)) {
    const forbidden = await whyForbidden(target, files, prepared.isHidden, path);
    if (forbidden) throw refuseEdit(path, forbidden);

    const version = files.get(path) ?? ABSENT;
    const edited = await editFile(
      path,
      await readVersion(target.repository, path, version),
      own,
      prepared.shown.secrets,
    );
    versions.set(path, `${modeOf(version) || '100644'}:${await writeBlob(target.repository, edited)}`);
    files.set(path, versions.get(path) as FileVersion);
  }
  return versions;
}

export function refuseEdit(path: string, why: string): Problem {
  return new Problem(
    'bad_edit',
    `Codex's edit of ${shorten(path, 200)} was refused, because ${why}. Nothing was changed.`,
  );
}

async function readVersion(repository: Repository, path: string, version: FileVersion): Promise<Buffer | null> {
  if (version === ABSENT) return null;
  const found: Buffer[] = [];
  await visitBlobs(repository, [blobOf(version) as string], mostFileBytes + 1, (_, { bytes }) => found.push(bytes));
  const [bytes] = found;
  if (!bytes || bytes.length > mostFileBytes || bytes.includes(0))
    throw refuseEdit(path, 'the file is binary, UTF-16 or larger than 4 MB');
  return bytes;
}

async function editFile(path: string, bytes: Buffer | null, edits: Edit[], known: Secrets): Promise<Buffer> {
  let text = bytes?.toString('latin1') ?? null;
  const secrets = new Map([...known, ...(await findSecrets([{ path, text: text ?? '' }]))]);
  const mask = masker(secrets);
  const before = mask(text ?? '', path);

  const takesOnlyAscii = bytes !== null && !isUtf8(bytes);
  for (const given of edits) {
    const edit = { path, old: fromData(given.old), new: fromData(given.new) };
    const isAscii = Buffer.byteLength(edit.new) === edit.new.length;
    if (takesOnlyAscii && !isAscii) throw refuseEdit(path, 'the file is not UTF-8, and the new text is not ASCII');
    const places: Secret[] = [];
    mask(text ?? '', path, (secret) => places.push(secret));
    const replaced = applyEdit(text, places, edit);
    if ('refusal' in replaced) throw refuseEdit(path, replaced.refusal);
    text = replaced.text;
  }

  // A password is known by the words around it. Without those, the next review would send it.
  const after = mask(text ?? '', path);
  if (secrets.keys().some((value) => after.includes(value) && !before.includes(value)))
    throw refuseEdit(path, 'it moves a secret to where it would not be masked');
  return Buffer.from(text ?? '', 'latin1');
}

function applyEdit(text: string | null, secrets: Secret[], edit: Edit): Replacement {
  const asBytes = (words: string): string => Buffer.from(words).toString('latin1');
  if (edit.old === '' && text) return { refusal: 'it creates a file that exists' };
  if (edit.old !== '' && text === null) return { refusal: 'there is no such file' };
  // The empty text occurs once in an empty file, so creating a file is a replacement too.
  return replaceOnce(text ?? '', secrets, asBytes(edit.old), asBytes(edit.new));
}
