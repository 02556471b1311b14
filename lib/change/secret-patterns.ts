// What secretlint's rules miss, or report together with text that the reviewer must see.
// So that a mask does not hide code, a value never has white space or a quote, and only Django's key has brackets.
import { type Match, matchKubernetesSecrets, matchPrivateKeys } from './secret-blocks.js';
import { isLiteral, looksLikeKey, looksLikePassword } from './secret-values.js';

interface Pattern {
  rule: string;
  /** Its last group is the secret. */
  pattern: RegExp;
  accepts?: (value: string) => boolean;
  /** Without this, it applies to every file. The path is empty for words from a user or a model. */
  appliesTo?: (path: string, text: string) => boolean;
}

const keyValueFile = /\.(toml|ini|cfg|conf|cnf|properties)$/i;
const shellOrProseFile = /\.(ya?ml|txt|md|sh|bash|zsh|bat|cmd|mk|service|j2|example|sample|template|dist)$/i;
const fileWithoutExtension = /(^|\/)(\.?[^./]*|dockerfile\.[^/]*)$/i;
const otherScript = /^#!.*\b(python|node|ruby|perl|php|deno|bun)/;

// In source code, a word without quotes is a variable. In these files it is a value.
function hasBareValues(path: string, text: string): boolean {
  const isKnownKind = [keyValueFile, shellOrProseFile, fileWithoutExtension].some((kind) => kind.test(path));
  return isKnownKind && !otherScript.test(text);
}

// None of the following pieces may have a capturing group, because `quotedValue` refers to its quote as \1.
const passwordName = '(?:password|passwd|passphrase|requirepass|[_.]pass|[_.]pwd)';
// Helm's `existingSecret` and the like give the name of a secret, and not its value.
const keyName = String.raw`(?:secret(?<!(?:existing|pull|tls)\w{0,20}secret)|token|key_base|(?:api|access|secret|private|account|auth|encryption|signing|jwt)[_-]?key)`;
// Before a plain word, only these names in capitals count. RENDER_PASS, for one, is no password.
const passwordVariable =
  '(?:PASSWORD|PASSWD|(?:DB|DATABASE|SQL|PG|POSTGRES|MONGO|REDIS|MQ|MAIL|SMTP|FTP|SSH|LDAP|PROXY|AUTH|USER|ADMIN|ROOT|DEFAULT|KEY|STORE)_PASS)';

const gap = String.raw`[ \t]{0,40}`;
const assigned = String.raw`\\?["']?${gap}(?::=|\?=|=>|[:=])${gap}`;
const lineEnd = String.raw`[ \t]*(?:#|\\?\r?$)`;

// What can stand between a secret's name and the quote that opens its value.
const toQuotedValue = [
  // password: "…", env["PASSWORD"] = "…", char password[] = "…"
  String.raw`(?:["']?\]|\[\d{0,4}\])?${assigned}`,
  // password: string = "…", var password string = "…", and a value that a formatter moved to the next line
  String.raw`(?:: ?[\w&'.<>?|[\] ]{1,30}| string ?| \{ get; (?:set|init); \} | ?)=[\s({]{0,40}`,
  // env.PASSWORD ?? "…", getenv("PASSWORD") or "…", password === "…"
  String.raw`["']?[\])]?${gap}(?:\|\|=?|\?\?=?|\?:|or |[=!]==?|<-)${gap}`,
  // var("PASSWORD").unwrap_or("…"), fetch("PASSWORD") { "…" }
  String.raw`["']\)(?:\.(?:unwrap_or|orElse|getOrElse)\(| \{ )`,
  // getenv("PASSWORD", "…"). In a list, the next string is only another name, so this must be a call.
  String.raw`["'](?<=\w\(\s{0,40}["'][\w.:-]{1,80}["']),\s{0,40}(?:default ?= ?)?`,
  // setPassword("…"), or only spaces, as in #define PASSWORD "…"
  String.raw`\(|[ \t]{1,40}`,
].join('|');

// The name's regular expression, followed by a value of at least this length in any of the three quotes.
function quotedValue(name: string, shortest: number): RegExp {
  const opening = String.raw`(?:(?:String::from|SecretStr|\[\]byte)\(|[b@])?\\?(["'${'`'}])`;
  const value = String.raw`([\w!@#$%^&*+=/.~?:,;-]{${shortest},500})`;
  return new RegExp(String.raw`${name}(?:${toQuotedValue})${opening}${value}(?=\\?\1)`, 'gi');
}

// It does not end in a comma, as an argument in an example of code does. In a shell, "&" starts the next command.
function bareValue(shortest: number, { withAmpersand = false } = {}): string {
  const characters = String.raw`\w!@#$%^*+=/.~?${withAmpersand ? '&' : ''}`;
  return `([${characters}:,-]{${shortest - 1},500}[${characters}-])`;
}

// The ways to give a value to a name, which are the same for passwords and for keys.
function namedValues(name: string, shortest: number): Pick<Pattern, 'pattern' | 'appliesTo'>[] {
  const value = bareValue(shortest);
  const anyValue = bareValue(shortest, { withAmpersand: true });
  const inAnyFile = [
    // ${PASSWORD:-…} in a shell or a compose file, ${PASSWORD:…} in Spring
    String.raw`\$\{[\w.-]{0,60}?${name}:[-=]?${anyValue}\}`,
    // <password>…</password>, <string name="password">…</string>
    String.raw`<(?:\w{1,20} name=")?[\w.:-]{0,60}?${name}"?>${anyValue}</`,
    // <add key="Password" value="…"/>, and a container's `name: PASSWORD` before `value: …`
    String.raw`${name}["']?,?\s{1,60}"?value"?(?:=|: {1,9})["']?${anyValue}(?=["']|${lineEnd})`,
    // ?api_key=… in a URL, and a header in quotes
    String.raw`(?:[?&][\w-]{0,30}?${name}=|["']X-[\w-]{0,30}?${name}: )${value}(?=["'&])`,
  ];
  const outsideSource = [
    `${name}${assigned}${value}(?=${lineEnd})`,
    `${name}["']?: {1,40}${anyValue}(?=${lineEnd})`,
    // PASSWORD=… before a command or another option, ENV PASSWORD …, --password …
    String.raw`(?:${name}=|(?:^ENV |--)[\w-]{0,40}?${name} )${value}(?=[\s&;]|$)`,
  ];
  const compile = (source: string): RegExp => new RegExp(source, 'gim');
  return [
    { pattern: quotedValue(name, shortest) },
    ...inAnyFile.map((source) => ({ pattern: compile(source) })),
    ...outsideSource.map((source) => ({ pattern: compile(source), appliesTo: hasBareValues })),
    { pattern: compile(`${name}${assigned}${anyValue}(?=${lineEnd})`), appliesTo: (path) => keyValueFile.test(path) },
  ];
}

const passwords: Omit<Pattern, 'rule'>[] = [
  {
    pattern: /:\/\/[^\s:/@'"`]{0,100}:([^\s/'"`<>(){}[\]\\]{1,200})@/g,
    // "host:8080?to=a@b" has a port where a password would stand.
    accepts: (value) => !/^(\$\w+|%\w+%?|\*+)$|^\d+[?#]/.test(value),
  },
  { pattern: /["']\w{1,80}:([\w!#$%^&*+=.~?-]{1,200})@tcp\(/g, accepts: isLiteral },
  { pattern: /[?&;](?:password|pwd)=([\w!@#$%^*+/.~-]{1,200})(?![\w({[])/gi, accepts: isLiteral },
  { pattern: new RegExp(`IDENTIFIED BY '${bareValue(4, { withAmpersand: true })}'`, 'g'), accepts: isLiteral },
  { pattern: quotedValue(String.raw`(?:\bpass(?=: )|\bsshpass -p)`, 6), accepts: looksLikePassword },
  { pattern: new RegExp(String.raw`\bsshpass -p ?${bareValue(6)}(?=\s)`, 'g'), accepts: looksLikePassword },
  ...[
    `${passwordVariable}${assigned}["']?${bareValue(4)}(?=["']?${lineEnd})`,
    `${passwordVariable}(?:: {1,40}["']?|=["'])${bareValue(4, { withAmpersand: true })}(?=["']?${lineEnd})`,
  ].map((source) => ({ pattern: new RegExp(source, 'gm'), accepts: isLiteral, appliesTo: hasBareValues })),
  // Other programs have a -u too, as in `docker run -u 1000:1000`, so this looks back for curl.
  {
    pattern: new RegExp(
      String.raw` (?:-u ?|--user[ =])(?<=\bcurl\b(?:[^\n|;]|\\\r?\n){0,400})["']?[\w.@$-]{0,80}:${bareValue(4)}(?=["'\s]|$)`,
      'g',
    ),
    accepts: isLiteral,
  },
];

const djangoKey = '[a-z0-9!@#$%^&*()_=+-]{50}';

const patterns: Pattern[] = [
  ...passwords.map((pattern) => ({ rule: 'password', ...pattern })),
  { rule: 'stripe', pattern: /\b((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,250})/g },
  { rule: 'google', pattern: /\b(AIza[\w-]{35}|GOCSPX-[\w-]{28})/g },
  { rule: 'privatekey', pattern: /(MC4CAQAwBQYDK2VwBCIEI[A-Za-z0-9+/]{43})/g },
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
    accepts: looksLikeKey,
    appliesTo: (path) => path === '' || path.endsWith('.py'),
  },
  { rule: 'token', pattern: /\b(?:Bearer|Basic) ([\w+/.~-]{20,2000}={0,2})/g, accepts: looksLikeKey },
];

// Most files have neither kind of name, so one search for it saves a search for each of its forms.
const namedSecrets = [
  { rule: 'password', name: passwordName, shortest: 6, accepts: looksLikePassword },
  { rule: 'token', name: keyName, shortest: 16, accepts: looksLikeKey },
].map(({ rule, name, shortest, accepts }) => ({
  name: new RegExp(name, 'i'),
  forms: namedValues(name, shortest).map((form): Pattern => ({ ...form, rule, accepts })),
}));

/** The secrets in a text, in no order and perhaps more than once. An empty path means words from a user or a model. */
export function matchSecrets(text: string, path: string): Match[] {
  const matches: Match[] = [];
  const namedForms = namedSecrets.filter(({ name }) => name.test(text)).flatMap(({ forms }) => forms);
  for (const { rule, pattern, accepts, appliesTo } of [...patterns, ...namedForms]) {
    if (appliesTo && !appliesTo(path, text)) continue;
    for (const found of text.matchAll(pattern)) {
      const value = found.at(-1) as string;
      if (accepts?.(value) ?? true) matches.push({ rule, value, start: found.index + found[0].lastIndexOf(value) });
    }
  }
  const inManifests = hasBareValues(path, text) ? matchKubernetesSecrets(text) : [];
  return [...matches, ...matchPrivateKeys(text), ...inManifests];
}
