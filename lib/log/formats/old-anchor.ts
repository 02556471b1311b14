// Formats 1 and 2 identified a finding's lines in several ways. One of them, `snippet`, is today's fingerprint.
import { crc32 } from 'node:zlib';
import * as z from 'zod';
import { type Anchor, type Dismissal, storedDismissalSchema } from '../../schema/evidence.js';

export const oldAnchorSchema = z.lazy(() =>
  z.object({
    lines: z.int().min(1),
    copies: z.int(),
    /** The change added these lines, and they are long enough to recognise. */
    distinct: z.boolean(),
    snippet: z.string().optional(),
    word: z.int().optional(),
  }),
);

export const oldDismissalSchema = z.lazy(() =>
  storedDismissalSchema.unwrap().extend({ anchor: oldAnchorSchema.nullable() }),
);

/** Null if it has no fingerprint. The gate then finds the lines through the version of the file that was reported. */
export function readOldAnchor(anchor: z.infer<typeof oldAnchorSchema> | null): Anchor | null {
  if (!anchor?.snippet || anchor.snippet.startsWith('0:')) return null;
  const { snippet, lines, copies, distinct, word } = anchor;
  return { fingerprint: snippet, lines, copies, distinct, probes: word === undefined ? [] : [toOldProbe(word)] };
}

export function readOldDismissal(dismissal: z.infer<typeof oldDismissalSchema> | null): Dismissal | null {
  return dismissal && { ...dismissal, anchor: readOldAnchor(dismissal.anchor) };
}

export const oldProbePrefix = 'word:';

/** Format 2 found moved code by the CRC-32 of its longest words. Those act as its probes. */
export function toOldProbe(checksum: number): string {
  return oldProbePrefix + checksum;
}

export function oldProbesOf(words: string[]): string[] {
  return [...new Set(words)].map((word) => toOldProbe(crc32(word)));
}
