import { posix } from 'node:path';
import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { groupBy } from '../util/collections.js';

/** Each secret value, with the rule that found it. */
export type Secrets = Map<string, string>;

interface Source {
  path: string;
  text: string;
}

// Without the comment filter, so that a `secretlint-disable` in the change switches nothing off.
const scanners = rules
  .filter((rule) => !rule.meta.id.endsWith('-filter-comments'))
  .map((rule) => ({
    id: rule.meta.id,
    rule,
    options: rule.meta.id.endsWith('-aws') ? { enableIDScanRule: true } : {},
  }));

// secretlint has rules that apply to these names only. All other text is scanned in one go, which is much faster.
const namedFiles = new Set(['.npmrc', 'package.json']);

export async function findSecrets(sources: Source[]): Promise<Secrets> {
  const secrets: Secrets = new Map();
  const groups = groupBy(sources, ({ path }) =>
    namedFiles.has(posix.basename(path)) ? posix.basename(path) : 'text.txt',
  );
  for (const [filePath, group] of groups) {
    const content = group.map(({ text }) => `\n${text}`).join('');
    const { messages } = await lintSource({
      source: { filePath, content, contentType: 'text' },
      options: { config: { rules: scanners }, noPhysicFilePath: true },
    });
    for (const { range, data, ruleId, messageId } of messages) {
      if (messageId === 'AWSAccountID') continue;
      // Some rules report a range that starts before the value and ends inside it. Their data holds it whole.
      const nearby = content.slice(range[0], range[1] + 200);
      const reported = Object.values(data ?? {}).filter((value) => typeof value === 'string' && nearby.includes(value));
      const value = (reported as string[]).sort((a, b) => b.length - a.length)[0] ?? content.slice(...range);
      for (const piece of piecesOf(value)) secrets.set(piece, ruleId.replace(/^.*secretlint-rule-/, ''));
    }
  }
  return secrets;
}

/** Returns a function that replaces every secret. It keeps the number of lines, and so the line numbers. */
export function masker(secrets: Secrets, onMask?: (rule: string) => void): (text: string) => string {
  if (secrets.size === 0) return (text) => text;
  // Looked up by their first characters, so that the time does not grow with the number of secrets.
  const byStart = groupBy(
    [...secrets.keys()].sort((a, b) => b.length - a.length),
    (value) => value.slice(0, shortest),
  );
  return (text) => {
    let masked = '';
    let copied = 0;
    for (let at = 0; at + shortest <= text.length; at++) {
      const value = byStart.get(text.slice(at, at + shortest))?.find((candidate) => text.startsWith(candidate, at));
      if (value === undefined) continue;
      const rule = secrets.get(value) as string;
      onMask?.(rule);
      masked += `${text.slice(copied, at)}[masked ${rule} secret]`;
      copied = at + value.length;
      at = copied - 1;
    }
    return masked + text.slice(copied);
  };
}

/** Scans texts from a user or the model, and masks what it finds there along with what is known already. */
export async function maskerFor(texts: string[], known: Secrets = new Map()): Promise<(text: string) => string> {
  const sources = texts.filter(Boolean).map((text) => ({ path: '', text }));
  return masker(new Map([...known, ...(await findSecrets(sources))]));
}

const shortest = 8;

// A key that spans lines is masked line by line, because a diff puts a sign before each.
function piecesOf(value: string): string[] {
  return value
    .split(/\r?\n|\\n/)
    .map((line) => line.trim())
    .filter((line) => line.length >= shortest && !/^-----[A-Z ]+-----$/.test(line));
}
