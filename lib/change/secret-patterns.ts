// What secretlint's rules for Node 20 miss, or report together with text that the reviewer must see.
// A value never holds white space, a quote or a bracket, so no code can hide in one.

export interface Match {
  start: number;
  value: string;
  rule: string;
}

interface Pattern {
  rule: string;
  /** Its last group is the secret. */
  pattern: RegExp;
  accepts?: (value: string) => boolean;
  /** Only outside source files, where a bare word is a value and not a variable. */
  isSetting?: boolean;
}

const literal = String.raw`[\w!@#$%^&*+=/.~?-]`;
const assigned = String.raw`\\?["']?[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}`;
const passwordName = '(?:password|passwd|passphrase|[_.]pass|[_.]pwd)';
const keyName = '(?:secret|token|(?:api|access|secret|private|account|auth)[_-]?key)';

const isPlaceholder = (value: string): boolean => /^(\$[A-Za-z_]\w*|%\w+%?|\*+)$|^[./~]+\w+\//.test(value);
// "settings.admin_password" is code that reads one.
const isReference = (value: string): boolean => /^[a-z_]+(\.[a-z_]+)+$/i.test(value);
const isMixed = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value) && !isPlaceholder(value);
// "GITHUB_OAUTH2_TOKEN" names a secret, and "oauth2.access-token" does too.
const isRandom = (value: string): boolean =>
  isMixed(value) && !/^[A-Z]+\d?(_[A-Z]+\d?)+$|^[a-z]+\d?([._-][a-z]+\d?)+$/.test(value);

const patterns: Pattern[] = [
  {
    rule: 'password',
    pattern: /:\/\/[^\s:/@'"`]{0,100}:([^\s/'"`<>(){}[\]\\]{1,200})@/g,
    // "host:8080?to=a@b" has a port where a password would stand.
    accepts: (value) => !isPlaceholder(value) && !/^\d+[?#]/.test(value),
  },
  {
    rule: 'password',
    pattern: /[?&;](?:password|pwd)=([\w!@#$%^*+/.~-]{1,200})(?![\w({[])/gi,
    accepts: (value) => !isPlaceholder(value) && !isReference(value),
  },
  {
    rule: 'password',
    pattern: new RegExp(`${passwordName}${assigned}\\\\?(["'])(${literal}{6,200})(?=\\\\?\\1)`, 'gi'),
    accepts: isMixed,
  },
  {
    rule: 'password',
    pattern: new RegExp(`${passwordName}${assigned}(${literal}{6,200})(?=[ \\t]*(?:#|\\r?$))`, 'gim'),
    accepts: isMixed,
    isSetting: true,
  },
  {
    rule: 'password',
    pattern: new RegExp(
      `(?:PASSWORD|PASSWD|_PASS)${assigned}["']?(${literal}{4,200})(?=["']?[ \\t]*(?:#|\\\\?\\r?$))`,
      'gm',
    ),
    accepts: (value) =>
      !isPlaceholder(value) && !isReference(value) && !/^(true|false|null|none|required|optional)$/i.test(value),
    isSetting: true,
  },
  { rule: 'stripe', pattern: /\b((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,250})/g },
  { rule: 'google', pattern: /\b(AIza[\w-]{35}|GOCSPX-[\w-]{28})/g },
  { rule: 'pypi', pattern: /\b(pypi-AgE[\w-]{50,1000})/g },
  { rule: 'tailscale', pattern: /\b(tskey-[a-z]+-[\w-]{20,200})/g },
  { rule: 'digitalocean', pattern: /\b(do[por]_v1_[0-9a-f]{64})/g },
  { rule: 'azure', pattern: /\b(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{40,100}={0,2})/g },
  { rule: 'jwt', pattern: /(?<![\w-])(eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,2000})/g },
  { rule: 'token', pattern: /\b(?:Bearer|Basic) ([\w+/.~-]{20,2000}={0,2})/g, accepts: isRandom },
  {
    rule: 'token',
    pattern: new RegExp(`${keyName}${assigned}\\\\?(["'])(${literal}{16,500})(?=\\\\?\\1)`, 'gi'),
    accepts: isRandom,
  },
  {
    rule: 'token',
    pattern: new RegExp(`${keyName}${assigned}(${literal}{16,500})(?=[ \\t]*(?:#|\\r?$))`, 'gim'),
    accepts: isRandom,
    isSetting: true,
  },
];

const settingsFile =
  /(\.(ya?ml|toml|ini|cfg|conf|cnf|properties|txt|md|sh|bash|zsh|service|example|sample|template|dist)|(^|\/)\.?[^./]*)$/i;

const otherScript = /^#!.*\b(python|node|ruby|perl|php|deno|bun)/;

/** The secrets that stand in a text, by their place. An empty path means words from a user or a model. */
export function matchSecrets(text: string, path: string): Match[] {
  const matches: Match[] = [];
  for (const { rule, pattern, accepts, isSetting } of patterns) {
    if (isSetting && (!settingsFile.test(path) || otherScript.test(text))) continue;
    for (const found of text.matchAll(pattern)) {
      const value = found.at(-1) as string;
      if (accepts?.(value) ?? true) matches.push({ rule, value, start: found.index + found[0].lastIndexOf(value) });
    }
  }
  return [...matches, ...matchPrivateKeys(text)];
}

// Only the Base64 between the two marker lines, however it is quoted, escaped or commented.
function matchPrivateKeys(text: string): Match[] {
  const blocks = text.matchAll(/-----BEGIN[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----)[\s\S]){0,16000}/g);
  return [...blocks].flatMap((block) => {
    const runs = [
      ...block[0].matchAll(/(?<!\\)(?:[A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]{8,}={0,2}(?=(?:\s|\\[rn])*$))/g),
    ];
    // Code that only names the marker has long names and a last word too, but no key before them.
    const isKey = (run: string): boolean => run.length >= 40 && /[\d+/]|[A-Z]{4}/.test(run);
    const hasKey = runs.some(([run]) => isKey(run));
    return runs
      .filter(([run]) => hasKey && (run.length < 40 || isKey(run)))
      .map((run) => ({ rule: 'privatekey', value: run[0], start: block.index + run.index }));
  });
}
