import type { Access } from './readable.js';

// Every `-c` that we pass to Codex is built in this file.
type Value = string | number | boolean | Value[] | { [key: string]: Value };

export interface Confinement {
  root: string;
  mcpServers: string[];
  /** Null takes the reviewer's commands away, so that it has only the prompt. */
  access: Access | null;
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
  // That sandbox cannot restrict reading, and refuses every command when it is asked to.
  'use_legacy_landlock',
];
const visibleVariables =
  'PATH HOME USER LOGNAME SHELL LANG LC_* TMPDIR TEMP TMP PATHEXT COMSPEC SYSTEMROOT USERPROFILE';

export function isolationFlags(confinement: Confinement): string[] {
  const { access } = confinement;
  return [
    ...configLayerFlags(confinement),
    ...profileFlags(access ?? { readable: [], denied: [] }),
    ...toFlags({
      ...(access === null && { 'features.shell_tool': false, 'features.unified_exec': false }),
      sandbox_mode: 'read-only',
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

export function tuningFlags({ model, effort, instructionsFile, guidance, searchesWeb }: Tuning): string[] {
  return toFlags({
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
    'features.code_mode.excluded_tool_namespaces': ['clock'],
  });
}

/** Starts the command that follows in the reviewer's sandbox. */
export function sandboxCommand(root: string, access: Access): string[] {
  return [
    ...configLayerFlags({ root, mcpServers: [] }),
    ...profileFlags(access),
    ...toFlags({ 'features.use_legacy_landlock': false }),
    'sandbox',
    '--permission-profile',
    profile,
    '--',
  ];
}

function profileFlags({ readable, denied }: Access): string[] {
  const paths = [...readable.map((path) => [path, 'read']), ...denied.map((path) => [path, 'deny'])];
  return toFlags({
    default_permissions: profile,
    // The reviewer's own folder goes by this name, under which its path may hold any character.
    [`permissions.${profile}.filesystem`]: {
      ':minimal': 'read',
      ':workspace_roots': { '.': 'read' },
      ...Object.fromEntries(paths),
    },
  });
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
