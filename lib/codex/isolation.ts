// The settings that we pin with `-c`, so that the user's own Codex config cannot loosen a review.
import { withoutGitConfig } from '../util/git-environment.js';
import type { ReadList } from './readable.js';

type Value = string | number | boolean | Value[] | { [key: string]: Value };

/** Keys of Codex's config, in dotted form, with the values that we pin them to. */
export type Pins = Record<string, Value>;

/** The reviewer has Codex's shell, in a sandbox that can read only the listed paths. */
export interface WithShell {
  hasShell: true;
  readList: ReadList;
  /** Variables that the toolchains need. */
  variables: Record<string, string>;
}

/** The reviewer has no tool of Codex's that touches a file, so it needs no sandbox. */
export interface WithoutShell {
  hasShell: false;
  /** A model catalog that takes `apply_patch` away. That tool's errors tell whether any file has a guessed line. */
  catalogFile?: string;
}

export interface Confinement {
  /** Codex's working folder. */
  root: string;
  /** The user's and the administrator's servers, which are all switched off. */
  mcpServers: string[];
  sandbox: WithShell | WithoutShell;
}

export interface Tuning {
  model?: string;
  effort: string;
  /** Replaces the coding agent's instructions. */
  instructionsFile?: string;
  /** What the native reviewer is told beside Codex's own rubric. */
  guidance?: string;
  searchesWeb: boolean;
}

// Unusual, because a profile of the user's with the same name would be merged into ours.
export const permissionProfile = 'codex-review-read-only';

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
  // That sandbox cannot restrict reading, and refuses every command when it is asked to.
  'use_legacy_landlock',
];
const visibleVariables =
  'PATH HOME USER LOGNAME SHELL LANG LC_* TMPDIR TEMP TMP PATHEXT COMSPEC SYSTEMROOT USERPROFILE';

export function isolationPins(confinement: Confinement): Pins {
  const { sandbox } = confinement;
  return {
    ...configLayerPins(confinement),
    ...(sandbox.hasShell ? shellPins(sandbox) : noShellPins(sandbox)),
    sandbox_mode: 'read-only',
    approval_policy: 'never',
    // A policy may forbid "never". Requests then go to the user, and `codex exec` rejects those.
    approvals_reviewer: 'user',
    notify: [],
    project_doc_max_bytes: 0,
    'skills.include_instructions': false,
    'agents.enabled': false,
    ...Object.fromEntries(offFeatures.map((feature) => [`features.${feature}`, false])),
  };
}

/** Decides which layers of config load, and switches off the MCP servers that are known. */
export function configLayerPins({ root, mcpServers }: Pick<Confinement, 'root' | 'mcpServers'>): Pins {
  // An administrator's config can enable a server again. The empty list then still hides its tools.
  const switchedOff = { enabled: false, enabled_tools: [] };
  return {
    // In a trusted project, the change's own .codex/config.toml could instruct the reviewer or start a program.
    projects: { [root]: { trust_level: 'untrusted' } },
    mcp_servers: Object.fromEntries(mcpServers.map((name) => [name, switchedOff])),
  };
}

/** The name of our MCP server. Codex would merge it into a server of the user's with the same name. */
export function fileServerName(mcpServers: string[]): string {
  return mcpServers.includes('copy') ? 'codex_review_copy' : 'copy';
}

/** Has Codex start the file tools. These must follow the pins that switch the other servers off. */
export function fileToolPins(name: string, args: string[]): Pins {
  return {
    [`mcp_servers.${name}`]: {
      command: process.execPath,
      // On Windows, Node can abort when it starts in a hidden console that has no title.
      args: process.platform === 'win32' ? ['--title=codex-review', ...args] : args,
      env_vars: ['LD_LIBRARY_PATH'],
      required: true,
      startup_timeout_sec: 60,
    },
    // Without this, Codex does not show MCP tools to its newer models.
    'features.code_mode.direct_only_tool_namespaces': [`mcp__${name}`],
    // With this on, Codex 0.177 waits two seconds at its exit for a server that has already ended.
    'features.mcp_connection_sharing': false,
  };
}

export function tuningPins({ model, effort, instructionsFile, guidance, searchesWeb }: Tuning): Pins {
  return {
    model_reasoning_effort: effort,
    ...(model && { model, review_model: model }),
    ...(guidance && { developer_instructions: guidance }),
    ...(instructionsFile && { model_instructions_file: instructionsFile }),
    // Never "live", which could carry source to any site.
    web_search: searchesWeb ? 'cached' : 'disabled',
    // No one is there to answer, and each tool's description is paid for in every request.
    'tools.experimental_request_user_input.enabled': false,
    'tools.update_plan.enabled': false,
    'features.sleep_tool': false,
    'features.view_image': false,
    'features.unified_exec_tty': false,
  };
}

export function toFlags(pins: Pins): string[] {
  return Object.entries(pins).flatMap(([key, value]) => ['-c', `${key}=${toInlineToml(value)}`]);
}

function shellPins({ readList, variables }: WithShell): Pins {
  // On macOS an unreadable file gives EPERM, and git would refuse to start because of ~/.gitconfig.
  const set = { ...variables, ...withoutGitConfig };
  return {
    ...profilePins(readList),
    // A login shell would export the tokens in the user's profile again.
    allow_login_shell: false,
    'shell_environment_policy.inherit': 'core',
    'shell_environment_policy.set': set,
    // This one also drops what the user's config sets.
    'shell_environment_policy.include_only': [...visibleVariables.split(' '), ...Object.keys(set)],
    'features.code_mode.excluded_tool_namespaces': ['clock'],
  };
}

function noShellPins({ catalogFile }: WithoutShell): Pins {
  return {
    // Windows and many policies refuse a profile of ours. This one is Codex's own.
    default_permissions: ':read-only',
    ...(catalogFile && { model_catalog_json: catalogFile }),
    // They describe commands, approvals and a readable disk, none of which this reviewer has.
    include_permissions_instructions: false,
    'features.shell_tool': false,
    'features.unified_exec': false,
    'features.view_image': false,
    // "functions" is the namespace of Codex's own tools, none of which is of use here.
    'features.code_mode.excluded_tool_namespaces': ['clock', 'functions'],
  };
}

function profilePins({ readable, denied }: ReadList): Pins {
  const paths = [...readable.map((path) => [path, 'read']), ...denied.map((path) => [path, 'deny'])];
  return {
    default_permissions: permissionProfile,
    // The reviewer's folder is named by `:workspace_roots`, because a literal path cannot contain glob characters.
    [`permissions.${permissionProfile}.filesystem`]: {
      ':minimal': 'read',
      ':workspace_roots': { '.': 'read' },
      ...Object.fromEntries(paths),
    },
  };
}

// TOML libraries write documents; a flag takes one inline value. A JSON string is a TOML string, but for DEL.
function toInlineToml(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(toInlineToml).join(',')}]`;
  if (typeof value !== 'object') return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  return `{${Object.entries(value)
    .map(([key, item]) => `${toInlineToml(key)}=${toInlineToml(item)}`)
    .join(',')}}`;
}
