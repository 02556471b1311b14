import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Environment } from '../schema/options.js';
import { secretFileGlobs } from '../schema/secret-files.js';
import { userHome } from '../util/files.js';
import { codexHome } from './settings.js';

// Every `-c` that we pass to Codex is built in this file.
type Value = string | number | boolean | Value[] | { [key: string]: Value };

export interface Confinement {
  root: string;
  env: Environment;
  mcpServers: string[];
  /** Absolute paths that the reviewer must not open, beside the standing ones. */
  hidden: string[];
}

export interface Tuning {
  model?: string;
  effort: string;
  /** Replaces the coding agent's instructions. */
  instructionsFile?: string;
  /** The repository's rules, for the native reviewer. */
  rules?: string;
}

// Unusual, because a profile of the user's with the same name would be merged into ours.
const profile = 'codex-review-read-only';

const offFeatures = [
  'multi_agent',
  'multi_agent_v2',
  'goals',
  'hooks',
  'plugins',
  'apps',
  'memories',
  'shell_snapshot',
  'request_permissions_tool',
  // That sandbox cannot hide a file, and refuses every command when it is asked to.
  'use_legacy_landlock',
];
const visibleVariables =
  'PATH HOME USER LOGNAME SHELL LANG LC_* TMPDIR TEMP TMP PATHEXT COMSPEC SYSTEMROOT USERPROFILE';
const homeSecrets =
  '.ssh .aws .gnupg .kube .netrc .npmrc .pypirc .git-credentials .docker/config.json .config/gh .config/gcloud .claude/.credentials.json .env';
const codexSecrets = 'auth.json .credentials.json config.toml .env secrets sessions shell_snapshots history.jsonl';

export function isolationFlags(confinement: Confinement): string[] {
  const denied = deniedPaths(confinement).map((path) => [path, 'deny']);
  return [
    ...configLayerFlags(confinement),
    ...toFlags({
      sandbox_mode: 'read-only',
      default_permissions: profile,
      [`permissions.${profile}.filesystem`]: { ':root': 'read', ...Object.fromEntries(denied) },
      approval_policy: 'never',
      notify: [],
      // A login shell would export the tokens in the user's profile again.
      allow_login_shell: false,
      'shell_environment_policy.inherit': 'core',
      // This one also drops what the user's config sets.
      'shell_environment_policy.include_only': visibleVariables.split(' '),
      project_doc_max_bytes: 0,
      'skills.include_instructions': false,
      'agents.enabled': false,
      ...Object.fromEntries(offFeatures.map((feature) => [`features.${feature}`, false])),
    }),
  ];
}

/** Decides which layers of config load, and switches off the MCP servers that are known. */
export function configLayerFlags({ root, mcpServers }: Pick<Confinement, 'root' | 'mcpServers'>): string[] {
  return toFlags({
    // In a trusted project, the change's own .codex/config.toml could instruct the reviewer or start a program.
    projects: { [root]: { trust_level: 'untrusted' } },
    mcp_servers: Object.fromEntries(mcpServers.map((name) => [name, { enabled: false }])),
  });
}

export function tuningFlags({ model, effort, instructionsFile, rules }: Tuning): string[] {
  return toFlags({
    model_reasoning_effort: effort,
    ...(model && { model, review_model: model }),
    ...(rules && { developer_instructions: rules }),
    ...(instructionsFile && { model_instructions_file: instructionsFile, web_search: 'cached' }),
    // No one is there to answer, and each tool's description is paid for in every request.
    'tools.experimental_request_user_input.enabled': false,
    'tools.update_plan.enabled': false,
    'features.sleep_tool': false,
    'features.view_image': false,
  });
}

export function permissionProfileFlags(): string[] {
  return ['--permission-profile', profile];
}

function deniedPaths({ root, env, hidden }: Confinement): string[] {
  const within = (folder: string, names: string): string[] => names.split(' ').map((name) => join(folder, name));
  const paths = [...within(userHome(env), homeSecrets), ...within(codexHome(env), codexSecrets), ...hidden];
  // Each entry is repeated in the prompt. Braces save that, but are known to work on Linux only.
  const names = process.platform === 'linux' ? [`{${secretFileGlobs.join(',')}}`] : secretFileGlobs;
  // The sandbox does not start if it must hide a link, or something inside a folder that it hides.
  const real = new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)));
  const folders = [...real].filter((path) => statSync(path).isDirectory());
  const isWithin = (path: string, folder: string): boolean => path.startsWith(folder + sep);
  const spared = folders.filter((folder) => isWithin(root + sep, folder));
  const hiding = folders.filter((folder) => !spared.includes(folder));
  return [
    ...[...real]
      .filter((path) => !spared.includes(path) && !hiding.some((folder) => isWithin(path, folder)))
      .map((path) => (isGlob(path) ? toGlob(path, root) + (hiding.includes(path) ? `${sep}**` : '') : path)),
    ...names.map((name) => join(isGlob(root) ? toGlob(root, root) : join(root, '**'), name)),
  ];
}

function isGlob(path: string): boolean {
  return /[*?[\]]/.test(path);
}

// Codex takes a path with these characters for a glob. Version 0.147 then matches it against paths that are
// relative to its working folder, so the glob must go on with `**` and leave the rest of that folder's path out.
function toGlob(path: string, root: string): string {
  const segments = path.split(sep);
  const first = segments.findIndex(isGlob);
  const rest = Math.max(first, `${path}${sep}`.startsWith(root + sep) ? root.split(sep).length : 0);
  const escaped = segments.slice(rest).map((segment) => segment.replace(/[*?[\]{}]/g, '[$&]'));
  return [...segments.slice(0, first), '**', ...escaped].join(sep);
}

function toFlags(settings: Record<string, Value>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${toInlineToml(value)}`]);
}

// TOML libraries write documents; a flag takes one inline value. A JSON string is a TOML string, but for DEL.
function toInlineToml(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(toInlineToml).join(',')}]`;
  if (typeof value !== 'object') return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  return `{${Object.entries(value)
    .map(([key, item]) => `${toInlineToml(key)}=${toInlineToml(item)}`)
    .join(',')}}`;
}
