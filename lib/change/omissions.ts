import { posix } from 'node:path';
import ignore from 'ignore';
import { repositoryConfigName } from '../config/config.js';

const environmentName = /(^|\.)env(rc)?(\.|$)|^\.env[-_]|^\.(flaskenv|dev\.vars)$/;
// Files that exist to hold credentials, in a form that no rule could pick them out of.
const secretNames = [
  environmentName,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfvars|tfvars\.json|tfstate|tfstate\.backup)$/,
  /^id_(rsa|dsa|ecdsa|ed25519)([-_][\w-]+)?$/,
  /^[._]?(netrc|pgpass|pgpass\.conf|pypirc|htpasswd|git-credentials|my\.cnf|s3cfg|vault-token|vault_pass(\.txt)?|kubeconfig)$/,
  /^\.?(credentials|secrets?|client_secret.*|service[-_]?account[-_]key)\.(json|toml|ini|properties)$/,
];
const secretPaths = /(^|\/)\.(aws\/credentials|kube\/config|docker\/config\.json|ssh\/id_[^/.]+|gnupg\/.+)$/;
const sourceName =
  /\.([cm]?[jt]sx?|py|pyi|rb|php|go|rs|java|kts?|scala|swift|cs|c|h|cc|cpp|hpp|lua|pl|exs?|erl|clj|dart|zig|vue|svelte|nix|tf|sql|sh|bash|zsh|fish|ps1|bat|cmd|mk|cmake|html|css|md|rst)$/;
// These are source by their place or by the start of their name, whatever the rest of it says.
const sourcePaths = [
  /(^|\/)\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/,
  /(^|\/)(dockerfile|containerfile|makefile|jenkinsfile)\.[^/]+$/,
  /(^|\/)((docker-)?compose|\.gitlab-ci)\.[^/]+\.ya?ml$/,
  // A translation of a page about credentials.
  /(^|\/)(_?locales?|i18n|l10n|translations)\/(.+\/)?(credentials|secrets?)\.(json|properties)$/,
];
const sampleName = /(^|[.-])(example|sample|template|dist|schema)(\.\w+)?$/;

/** Whether a file is kept from the reviewer for its name. `.env.ts` is source, and `.env.example` a sample. */
export function isSecretFile(path: string): boolean {
  const lower = path.toLowerCase();
  const name = lower.slice(lower.lastIndexOf('/') + 1);
  // "bin/env" and "env.yaml" are no environment files.
  if (/^env(\.|$)/.test(name) && !/^env\.(local|dev\w*|prod\w*|staging)$/.test(name)) return false;
  const isNamed = secretNames.some((pattern) => pattern.test(name)) || secretPaths.test(lower);
  if (!isNamed) return false;
  const isSource = sourceName.test(name) || sourcePaths.some((pattern) => pattern.test(lower));
  const isSample = sampleName.test(name) && !/\.(pem|key)$/.test(name);
  return !isSource && !isSample;
}

export function hasSourceExtension(path: string): boolean {
  return sourceName.test(path.toLowerCase());
}

/** Whether the name is that of a file of environment variables. */
export function hasEnvironmentName(path: string): boolean {
  return environmentName.test(posix.basename(path).toLowerCase());
}

/** The config file cannot exclude itself. */
export function excludedBy(globs: string[]): (path: string) => boolean {
  const matches = includedBy(globs);
  return (path) => path !== repositoryConfigName && matches(path);
}

/** The globs mean what they mean in .gitignore. */
export function includedBy(globs: string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    globs.map((glob) => glob.replace(/^\.\//, '/')),
  );
  return (path) => rules.ignores(path);
}
