import { posix } from 'node:path';
import binaryExtensions from 'binary-extensions';
import textExtensions from 'text-extensions';
import type { Blob } from '../git/blobs.js';
import { hasEnvironmentName, hasSourceExtension, isSecretFile } from './omissions.js';

/** What is kept of a blob once it has been read. */
export interface Content {
  size: number;
  hasNul: boolean;
  /** The share of bytes that text does not hold. */
  controlShare: number;
  isScript: boolean;
  isUtf16: boolean;
  isLfsPointer: boolean;
  /** By git-crypt, which keeps the file's name. */
  isEncrypted: boolean;
}

// Ciphertext has no such run, so git-crypt's header cannot hide source code.
const readableRun = /[\t -~]{24}/;
const textNames = new Set(textExtensions);
const binaryNames = new Set([...binaryExtensions, 'lockb', 'pex', 'phar', 'pyz']);

export function inspect({ size, bytes }: Blob): Content {
  const start = bytes.toString('latin1', 0, 64);
  const hasNul = bytes.includes(0);
  const controls = hasNul ? bytes.reduce((total, byte) => total + Number(byte < 9 || (byte > 13 && byte < 27)), 0) : 0;
  return {
    size,
    hasNul,
    controlShare: controls > 1 ? controls / bytes.length : 0,
    isScript: start.startsWith('#!'),
    isUtf16: /^(\xff\xfe|\xfe\xff)/.test(start),
    isEncrypted: start.startsWith('\0GITCRYPT\0') && !readableRun.test(bytes.toString('latin1')),
    isLfsPointer: /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:\w{64}\nsize \d+\n$/.test(
      size < 200 ? bytes.toString() : '',
    ),
  };
}

/** Git calls a file binary for one NUL byte, which is enough to hide source code. We ask for more. */
export function isBinary(path: string, content: Content | undefined): boolean {
  if (content === undefined) return false;
  if (content.isLfsPointer || content.isEncrypted) return true;
  if (!content.hasNul || content.isUtf16) return false;
  const looksBinary = content.controlShare > 0.04;
  // Bun's lock file and executable archives start with `#!` too. Under any other name, such a file may be a script.
  if (content.isScript) return looksBinary && hasBinaryExtension(path);
  return hasBinaryExtension(path) || (looksBinary && !textNames.has(extensionOf(path)) && !hasSourceExtension(path));
}

export function hasBinaryExtension(path: string): boolean {
  return binaryNames.has(extensionOf(path));
}

/**
 * Whether a file is withheld as a secret file. A script named like a key is source. An environment file is not, because
 * people start those with `#!` to have their editor colour them.
 */
function isSecret(path: string, content: Content | undefined): boolean {
  return isSecretFile(path) && (!content?.isScript || hasEnvironmentName(path));
}

/** Why the reviewer may not have a file's text. `isIncluded` says that the config asks for this file all the same. */
export function whyWithheld(
  path: string,
  content: Content | undefined,
  isIncluded: boolean,
): 'secret_file' | 'binary' | undefined {
  if (isSecret(path, content) && !isIncluded) return 'secret_file';
  return isBinary(path, content) && !(isIncluded && mayBeText(path)) ? 'binary' : undefined;
}

/** Whether `include` can bring a binary file back. A glob for a folder must not bring its images in. */
export function mayBeText(path: string): boolean {
  return !hasBinaryExtension(path);
}

function extensionOf(path: string): string {
  return posix.extname(path).slice(1).toLowerCase();
}
