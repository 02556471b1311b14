import { posix } from 'node:path';
import type { Match } from './secret-blocks.js';
import { matchSecrets } from './secret-patterns.js';

/** Each secret value, with the rule that found it. */
export type Secrets = Map<string, string>;

interface Source {
  path: string;
  text: string;
}

// secretlint has rules that apply to these names only. All other text is scanned in one go, which is much faster.
const namedFiles = new Set(['.npmrc', 'package.json']);
const shortest = 8;

export async function findSecrets(sources: Source[]): Promise<Secrets> {
  return addMatches(await findKnownTokens(sources), sources);
}

/** Adds what our own patterns find in these texts, such as a password in a URL. */
export function addMatches(secrets: Secrets, sources: Source[]): Secrets {
  for (const { path, text } of sources) {
    for (const { value, rule } of matchSecrets(text, path)) if (!secrets.has(value)) secrets.set(value, rule);
  }
  return secrets;
}

/** The secrets that secretlint knows by their form. */
export async function findKnownTokens(sources: Source[]): Promise<Secrets> {
  const secrets: Secrets = new Map();
  const groups = Map.groupBy(sources, ({ path }) =>
    namedFiles.has(posix.basename(path)) ? posix.basename(path) : 'text.txt',
  );
  for (const [filePath, group] of groups) {
    const content = group.map(({ text }) => `\n${text}`).join('');
    // The rules take a while to load, and a command that finds its answer in the log never needs them.
    const { messages } = await (await import('./secretlint.js')).lint(filePath, content);
    for (const { range, data, ruleId, messageId } of messages) {
      if (messageId === 'AWSAccountID') continue;
      // Some rules report a range that starts before the value and ends inside it. Their data holds it whole.
      const nearby = content.slice(range[0], range[1] + 200);
      const reported = Object.values(data ?? {}).filter((value) => typeof value === 'string' && nearby.includes(value));
      const value = (reported as string[]).sort((a, b) => b.length - a.length)[0] ?? content.slice(...range);
      const word = /[^\s"']+/.exec(value)?.[0] ?? '';
      if (word.length >= shortest) secrets.set(word, ruleId.replace(/^.*secretlint-rule-/, ''));
    }
  }
  return secrets;
}

export type Masker = (text: string, path?: string, onMask?: (match: Match) => void) => string;

/** Returns a function that replaces every secret and nothing else. It keeps the lines, and so their numbers. */
export function masker(secrets: Secrets, { isNumbered = true } = {}): Masker {
  if (secrets.size === 0) return (text) => text;
  // Numbered, or a change from one secret to another would read as no change.
  const labels = new Map(
    [...Map.groupBy(secrets, ([, rule]) => rule)].flatMap(([rule, values]) =>
      values.map(([value], index): [string, string] => [
        value,
        `[masked ${rule} secret${isNumbered && index > 0 ? ` ${index + 1}` : ''}]`,
      ]),
    ),
  );
  const findRepeats = repeatFinder(secrets);
  return (text, path = '', onMask) => {
    const matches = [...findRepeats(text), ...matchSecrets(text, path)];
    let [masked, copied] = ['', 0];
    for (const match of matches.sort((a, b) => a.start - b.start || b.value.length - a.value.length)) {
      const end = match.start + match.value.length;
      if (match.start >= copied) {
        onMask?.(match);
        masked += text.slice(copied, match.start) + (labels.get(match.value) ?? `[masked ${match.rule} secret]`);
      }
      copied = Math.max(copied, end);
    }
    return masked + text.slice(copied);
  };
}

/** Scans texts from a user or the model, and masks what it finds there along with what is known already. */
export async function maskerFor(texts: string[], known: Secrets = new Map()): Promise<(text: string) => string> {
  const sources = texts.filter(Boolean).map((text) => ({ path: '', text }));
  const mask = masker(new Map([...known, ...(await findSecrets(sources))]));
  return (text) => mask(text);
}

/**
 * Returns a function that finds these secrets in any text, except those that may be ordinary words. So in
 * "postgres://postgres:postgres@db", only the password is masked.
 */
export function repeatFinder(secrets: Secrets): (text: string) => Match[] {
  const distinctive = [...secrets].filter(
    ([value, rule]) => value.length >= shortest && (rule !== 'password' || (value.length >= 10 && /\d/.test(value))),
  );
  if (distinctive.length === 0) return () => [];
  // Looked up by their first characters, so that the time does not grow with the number of secrets.
  const byStart = Map.groupBy(distinctive, ([value]) => value.slice(0, shortest));
  const pairs = new Set(distinctive.map(([value]) => (value.charCodeAt(0) << 16) | value.charCodeAt(1)));
  return (text) => {
    const matches: Match[] = [];
    for (let start = 0; start + shortest <= text.length; start++) {
      if (!pairs.has((text.charCodeAt(start) << 16) | text.charCodeAt(start + 1))) continue;
      for (const [value, rule] of byStart.get(text.slice(start, start + shortest)) ?? []) {
        if (text.startsWith(value, start)) matches.push({ start, value, rule });
      }
    }
    return matches;
  };
}
