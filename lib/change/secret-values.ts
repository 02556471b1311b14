// Whether a value that stands beside a secret's name is the secret itself. Masking anything else hides code.

const notSecrets = [
  // A variable, a YAML alias or a row of stars.
  /^((\$\w+)+|%\w+%?|\*[a-z_][\w-]*|\*+)$/i,
  // A path or a route.
  /^[./~]+\w+\/|^[a-z]+(\/[a-z\d-]+){2,}$/,
  // Code that reads a secret, such as settings.admin_password, or a link to a vault.
  /^[a-z_]+(\.[a-z_]+)+$|^(arn|vault|ssm|env|file):|:\/\//i,
  // The code between two strings, as in log("password:"+user1+"!").
  /^([,+.&]).*\1$/,
  // A version, as of a dependency named "generate-password".
  /^[\^~=]?\d+\.(\d+|x)(\.(\d+|x)(-[\w.]+)?)?$/,
  // A switch or a validation rule.
  /^(true|false|null|none|optional|(require|enable|disable)d?)$|\b(min|max)[=:]\d/i,
];

/** For a place where nothing but a secret's value or a reference to one can stand. */
export function isLiteral(value: string): boolean {
  return !notSecrets.some((pattern) => pattern.test(value));
}

/** A word may be a label or a field's name, like "Password*". A password needs a digit or a symbol to stand out. */
export function looksLikePassword(value: string): boolean {
  const isLabel = /^[A-Z]?[a-z]+[!*]$/.test(value);
  return /\d|\w[!@#$%^&*]/.test(value) && !isLabel && isLiteral(value);
}

export function looksLikeKey(value: string): boolean {
  // "GITHUB_OAUTH2_TOKEN" names a secret, and "oauth2.access-token" and "config.apiKey2" do too.
  const isName = /^[A-Z]+\d?(_[A-Z]+\d?)+$|^[a-z]+\d?([._:-][a-z]+\d?)+$|^[a-z]+(\.[a-zA-Z]+\d?)+$/.test(value);
  // On a blockchain, a "token" is a contract, whose address is public. A private key is longer.
  const isContractAddress = /^0x[0-9a-f]{40}$/i.test(value);
  return looksLikePassword(value) && /[a-z]/i.test(value) && !isName && !isContractAddress;
}
