// What secretlint's rules for Node 20 miss, or report together with text that the reviewer must see.
// A value never holds white space or a quote, and only Django's key has brackets, so no code can hide in one.
import { type Match, matchKubernetesSecrets, matchPrivateKeys } from './secret-blocks.js';

interface Pattern {
  rule: string;
  /** Its last group is the secret. */
  pattern: RegExp;
  accepts?: (value: string) => boolean;
  /** Without this, it applies to every file. */
  appliesTo?: (path: string, text: string) => boolean;
}

const settingsFile =
  /(\.(ya?ml|toml|ini|cfg|conf|cnf|properties|txt|md|sh|bash|zsh|service|example|sample|template|dist)|(^|\/)\.?[^./]*)$/i;
const otherScript = /^#!.*\b(python|node|ruby|perl|php|deno|bun)/;

// Outside source files, a bare word is a value and not a variable.
const isSettings = (path: string, text: string): boolean => settingsFile.test(path) && !otherScript.test(text);
const isPython = (path: string): boolean => path === '' || path.endsWith('.py');

const passwordName = '(?:password|passwd|passphrase|[_.]pass|[_.]pwd)';
// Helm's `existingSecret` and the like give the name of a secret, and not its value.
const keyName = String.raw`(?:secret(?<!(?:existing|pull|tls)\w{0,20}secret)|token|(?:api|access|secret|private|account|auth)[_-]?key)`;
// "PASS" also means a pass over data, so before a plain word it counts only after the name of an account or a server.
const variableName =
  '(?:PASSWORD|PASSWD|(?:DB|DATABASE|SQL|PG|POSTGRES|MONGO|REDIS|MQ|MAIL|SMTP|FTP|SSH|LDAP|PROXY|AUTH|USER|ADMIN|ROOT|DEFAULT|KEY|STORE)_PASS)';

const character = String.raw`[\w!@#$%^&*+=/.~?-]`;
const gap = String.raw`[ \t]{0,40}`;
const assigned = String.raw`\\?["']?${gap}(?::=|=>|[:=])${gap}`;

// What can stand between a secret's name and the quote that opens its value.
const toQuotedValue = [
  // password = "…", env["PASSWORD"] = "…", char password[] = "…"
  String.raw`(?:["']?\]|\[\d{0,4}\])?${assigned}`,
  // password: string = "…", var password string = "…"
  String.raw`(?:: ?[\w&'.<>?|[\] ]{1,30}| string ?)=${gap}`,
  // env.PASSWORD ?? "…", getenv("PASSWORD") or "…"
  String.raw`["']?[\])]?${gap}(?:\|\||\?\?|\?:|or )${gap}`,
  // var("PASSWORD").unwrap_or("…")
  String.raw`["']\)\.(?:unwrap_or|orElse|getOrElse)\(`,
  // getenv("PASSWORD", "…"). In a list, the next string is only another name, so this must be a call.
  String.raw`["'](?<=\w\(\s{0,40}["'][\w.:-]{1,80}["']),\s{0,40}(?:default ?= ?)?`,
  // setPassword("…"), #define PASSWORD "…"
  String.raw`\(|[ \t]{1,40}`,
].join('|');

// The name's regular expression, followed by a value of at least this length.
function quotedValue(name: string, shortest: number): RegExp {
  const opening = String.raw`(?:String::from\(|[b@])?\\?(["'\x60])`;
  const value = `((?:${character}|[:,;]){${shortest},500})`;
  return new RegExp(String.raw`${name}(?:${toQuotedValue})${opening}${value}(?=\\?\1)`, 'gi');
}

// A bare value does not end in a comma, as an argument in an example of code does.
function bareValue(shortest: number): string {
  return `((?:${character}|[:,]){${shortest - 1},500}${character})`;
}

// Each of these forms has its value bare, and is clear in any kind of file.
function enclosedValue(name: string, shortest: number): RegExp[] {
  const value = bareValue(shortest);
  return [
    // ${PASSWORD:-…} in a shell or a compose file, ${PASSWORD:…} in Spring
    String.raw`\$\{[\w.-]{0,60}?${name}:[-=]?${value}\}`,
    // <password>…</password>
    `<[\\w.:-]{0,60}?${name}>${value}</`,
    // <add key="Password" value="…"/>, and a container's `name: PASSWORD` above `value: …`
    String.raw`${name}["']?\s{1,60}value(?:=|: {1,9})["']?${value}(?=["']|[ \t]*(?:#|\r?$))`,
  ].map((source) => new RegExp(source, 'gim'));
}

const isPlaceholder = (value: string): boolean => /^(\$[A-Za-z_]\w*|%\w+%?|\*+)$|^[./~]+\w+\//.test(value);
// "settings.admin_password" is code that reads one, and so is a link to a vault.
const isReference = (value: string): boolean =>
  /^[a-z_]+(\.[a-z_]+)+$/i.test(value) || /^(arn|vault|ssm|env|file):|:\/\//.test(value);
// A word may be a label or a field's name. With a digit or a symbol in it, it is likely to be a password.
const isMixed = (value: string): boolean =>
  /\d|\w[!@#$%^&*]\w/.test(value) && /[a-z]/i.test(value) && !isPlaceholder(value) && !isReference(value);
// "GITHUB_OAUTH2_TOKEN" names a secret, and "oauth2.access-token" does too.
const isName = (value: string): boolean => /^[A-Z]+\d?(_[A-Z]+\d?)+$|^[a-z]+\d?([._:-][a-z]+\d?)+$/.test(value);
// On a blockchain, a "token" is a contract, whose address is public. A private key is longer.
const isContractAddress = (value: string): boolean => /^0x[0-9a-f]{40}$/i.test(value);
const isRandom = (value: string): boolean => isMixed(value) && !isName(value) && !isContractAddress(value);
const isLiteral = (value: string): boolean => !isPlaceholder(value) && !isReference(value);

const lineEnd = String.raw`(?=[ \t]*(?:#|\r?$))`;

const passwords: Omit<Pattern, 'rule'>[] = [
  {
    pattern: /:\/\/[^\s:/@'"`]{0,100}:([^\s/'"`<>(){}[\]\\]{1,200})@/g,
    // "host:8080?to=a@b" has a port where a password would stand.
    accepts: (value) => !isPlaceholder(value) && !/^\d+[?#]/.test(value),
  },
  { pattern: /[?&;](?:password|pwd)=([\w!@#$%^*+/.~-]{1,200})(?![\w({[])/gi, accepts: isLiteral },
  { pattern: quotedValue(passwordName, 6), accepts: isMixed },
  { pattern: new RegExp(`IDENTIFIED BY '${bareValue(4)}'`, 'g'), accepts: isLiteral },
  ...enclosedValue(passwordName, 6).map((pattern) => ({ pattern, accepts: isMixed })),
  {
    pattern: new RegExp(`${passwordName}${assigned}${bareValue(6)}${lineEnd}`, 'gim'),
    accepts: isMixed,
    appliesTo: isSettings,
  },
  {
    pattern: new RegExp(String.raw`${variableName}${assigned}["']?${bareValue(4)}(?=["']?[ \t]*(?:#|\\?\r?$))`, 'gm'),
    accepts: (value) => isLiteral(value) && !/^(true|false|null|none|required|optional)$/i.test(value),
    appliesTo: isSettings,
  },
  // Other programs have a -u too, as in `docker run -u 1000:1000`, so this looks back for curl.
  {
    pattern: new RegExp(
      String.raw` (?:-u ?|--user[ =])(?<=\bcurl\b(?:[^\n|;]|\\\r?\n){0,400})["']?[\w.@$-]{0,80}:${bareValue(4)}(?=["'\s]|$)`,
      'g',
    ),
    accepts: isLiteral,
  },
  {
    pattern: new RegExp(String.raw`(?:--password[ =]|\bsshpass -p ?)${bareValue(6)}(?=["'\s]|$)`, 'g'),
    accepts: isMixed,
  },
];

const tokens: Omit<Pattern, 'rule'>[] = [
  { pattern: /\b(?:Bearer|Basic) ([\w+/.~-]{20,2000}={0,2})/g, accepts: isRandom },
  { pattern: quotedValue(keyName, 16), accepts: isRandom },
  ...enclosedValue(keyName, 16).map((pattern) => ({ pattern, accepts: isRandom })),
  {
    pattern: new RegExp(`${keyName}${assigned}${bareValue(16)}${lineEnd}`, 'gim'),
    accepts: isRandom,
    appliesTo: isSettings,
  },
];

const djangoKey = '[a-z0-9!@#$%^&*()_=+-]{50}';

const patterns: Pattern[] = [
  ...passwords.map((pattern) => ({ rule: 'password', ...pattern })),
  { rule: 'stripe', pattern: /\b((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,250})/g },
  { rule: 'google', pattern: /\b(AIza[\w-]{35}|GOCSPX-[\w-]{28})/g },
  { rule: 'pypi', pattern: /\b(pypi-AgE[\w-]{50,1000})/g },
  { rule: 'tailscale', pattern: /\b(tskey-[a-z]+-[\w-]{20,200})/g },
  { rule: 'digitalocean', pattern: /\b(do[por]_v1_[0-9a-f]{64})/g },
  { rule: 'azure', pattern: /\b(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{40,100}={0,2})/g },
  { rule: 'jwt', pattern: /(?<![\w-])(eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,2000})/g },
  // The prefix says that the key is not fit for production, which the reviewer should see.
  { rule: 'django', pattern: new RegExp(`django-insecure-(${djangoKey})`, 'g') },
  {
    rule: 'django',
    pattern: new RegExp(`SECRET_KEY(?:${toQuotedValue})(["'])(${djangoKey})(?=\\1)`, 'g'),
    accepts: isRandom,
    appliesTo: isPython,
  },
  ...tokens.map((pattern) => ({ rule: 'token', ...pattern })),
];

/** The secrets that stand in a text, by their place. An empty path means words from a user or a model. */
export function matchSecrets(text: string, path: string): Match[] {
  const matches: Match[] = [];
  for (const { rule, pattern, accepts, appliesTo } of patterns) {
    if (appliesTo && !appliesTo(path, text)) continue;
    for (const found of text.matchAll(pattern)) {
      const value = found.at(-1) as string;
      if (accepts?.(value) ?? true) matches.push({ rule, value, start: found.index + found[0].lastIndexOf(value) });
    }
  }
  const inManifests = isSettings(path, text) ? matchKubernetesSecrets(text) : [];
  return [...matches, ...matchPrivateKeys(text), ...inManifests];
}
