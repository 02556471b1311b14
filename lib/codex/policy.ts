// An administrator can overrule our pins in two ways. Requirements forbid values, and Codex usually says so. A managed
// config simply outranks our flags, and Codex says nothing. Either can come from a file, from MDM or from the cloud.
import { isDeepStrictEqual } from 'node:util';

export interface Policy {
  /** The layers of config that outrank our flags. */
  managedConfigs: unknown[];
  /** The features that requirements force on or off. */
  forcedFeatures: Record<string, boolean>;
  hasRequirements: boolean;
  /** Codex's own messages about values that requirements forbid. */
  messages: string[];
}

// If one of these is overridden, commands could leave the sandbox or see tokens.
const commandPins = [
  'default_permissions',
  'permissions',
  'sandbox_mode',
  'approval_policy',
  'allow_login_shell',
  'shell_environment_policy',
  'features.shell_snapshot',
  'features.request_permissions_tool',
  'features.use_legacy_landlock',
  // The native reviewer gets the team's rules through this key.
  'developer_instructions',
];
// If one of these is overridden, Codex takes instructions from its working folder, which the change controls.
const folderPins = ['project_doc_max_bytes', 'projects', 'skills'];

/** The dotted keys of the pins that the policy overrides. */
export function findOverridden(pins: Record<string, unknown>, policy: Policy): string[] {
  const overridden = new Set(policy.messages.flatMap((message) => disallowedKeyIn(message) ?? []));
  const layers = [...policy.managedConfigs, { features: policy.forcedFeatures }];
  for (const [key, value] of Object.entries(pins)) {
    for (const layer of layers) {
      for (const path of findConflicts(valueAt(layer, key.split('.')), value, key)) overridden.add(path);
    }
  }
  return [...overridden];
}

export function rulesOutShell(key: string): boolean {
  return isUnder(key, commandPins) || rulesOutFolder(key);
}

export function rulesOutFolder(key: string): boolean {
  return isUnder(key, folderPins);
}

export function isPolicyMessage(message: string): boolean {
  return /\brequirements\b|managed.config/i.test(message);
}

// "Configured value for `approval_policy` is disallowed by requirements; falling back to ..."
export function disallowedKeyIn(message: string): string | undefined {
  const name = /`([\w.]+)` is disallowed by requirements/.exec(message)?.[1];
  if (name === 'permission_profile') return 'default_permissions';
  return name === 'web_search_mode' ? 'web_search' : name;
}

// Tables are merged key by key. Any other value replaces ours whole.
function findConflicts(theirs: unknown, ours: unknown, path: string): string[] {
  if (theirs === undefined) return [];
  if (!isTable(ours) || !isTable(theirs)) return isDeepStrictEqual(theirs, ours) ? [] : [path];
  // A key that is added to our permissions opens a path, so there it counts even if we do not set it.
  const keys = Object.keys(isUnder(path, ['permissions']) ? theirs : ours);
  return keys.flatMap((key) => findConflicts(valueAt(theirs, [key]), valueAt(ours, [key]), `${path}.${key}`));
}

function valueAt(table: unknown, keys: string[]): unknown {
  let value = table;
  for (const key of keys) value = isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value;
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isUnder(key: string, parents: string[]): boolean {
  return parents.some((parent) => key === parent || key.startsWith(`${parent}.`));
}
