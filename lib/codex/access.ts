// Decides what the reviewer gets on this machine: a shell, the file tools, or the prompt alone.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../schema/reasons.js';
import type { Access } from '../schema/result.js';
import { settleAll } from '../util/settle-all.js';
import { writeCatalogWithoutPatching } from './catalog.js';
import { type Inspection, inspectCodex, listEnabledServers, sampleShell } from './inspect.js';
import {
  type Confinement,
  configLayerPins,
  fileServerName,
  fileToolPins,
  isolationPins,
  type WithoutShell,
} from './isolation.js';
import { findOverridden, rulesOutFolder, rulesOutShell } from './policy.js';
import type { Launch } from './process.js';
import { checkSandbox, type Paths, planShell, withResolvedSearchPath } from './sandbox.js';
import { readProfile } from './settings.js';
import { overriddenByPolicy, type ShellObstacle } from './shell-obstacles.js';

/** Codex as it is set up on this machine. `root` is an empty folder of ours. */
export interface CheckedCodex extends Launch, Inspection {
  access: Access;
  /** Set if the reviewer was to have a shell and cannot. */
  obstacle: ShellObstacle | null;
  /** Those of our `-c` settings, the pins, that an administrator's policy overrides. */
  overridden: string[];
  /** For a shell, the folder of Codex's own binary. Otherwise, the settings that take the shell away. */
  sandbox: { hasShell: true; installation: string } | WithoutShell;
}

/** Codex, ready to run in the reviewer's folder. */
export interface ConfinedCodex extends Launch, Inspection, Confinement {}

type Inspected = Omit<CheckedCodex, 'access' | 'obstacle' | 'sandbox'>;

const noShell: WithoutShell = { hasShell: false };
const askAdministrator = "Ask the administrator of Codex's requirements.toml or managed_config.toml to allow it.";

/** Gives the reviewer the access that is wanted, or the file tools in place of a shell that would not work or be safe. */
export async function setUpCodex(
  launch: Launch,
  wanted: Access,
  paths: Paths,
  signal: AbortSignal,
): Promise<CheckedCodex> {
  createEmptyRepository(launch.root);
  const [inspection, check, catalogFile] = await settleAll([
    inspectCodex(launch, signal),
    wanted === 'shell' ? checkSandbox(launch, paths, signal) : undefined,
    wanted === 'shell' ? undefined : writeCatalogWithoutPatching(launch, signal),
  ]);
  const inspected = { ...launch, ...inspection };
  const codex = { ...inspected, overridden: overriddenPins(inspected, wanted === 'shell' ? sampleShell : noShell) };
  refuseForcedServers(codex);
  refuseReplacedProvider(codex);
  if (check === undefined) {
    const setup = { ...codex, access: wanted, obstacle: null, sandbox: { ...noShell, catalogFile } };
    await assertUsable(setup, signal);
    return setup;
  }

  const policyObstacle = findPolicyObstacle(codex);
  if (policyObstacle) return fallBackToFiles(codex, policyObstacle, signal);
  if ('cause' in check) return fallBackToFiles(codex, check, signal);
  return { ...codex, access: 'shell', obstacle: null, sandbox: { hasShell: true, installation: check.installation } };
}

export async function fallBackToFiles(
  codex: Inspected,
  obstacle: ShellObstacle,
  signal: AbortSignal,
): Promise<CheckedCodex> {
  const catalogFile = await writeCatalogWithoutPatching(codex, signal);
  const setup: CheckedCodex = { ...codex, access: 'files', obstacle, sandbox: { ...noShell, catalogFile } };
  await assertUsable(setup, signal);
  return setup;
}

/** Confines Codex to the reviewer's folder. */
export function confine(setup: CheckedCodex, folder: string, paths: Paths): ConfinedCodex {
  if (setup.sandbox.hasShell) {
    const mustRead = [setup.sandbox.installation, ...paths.mustRead];
    return withResolvedSearchPath({
      ...setup,
      root: folder,
      sandbox: planShell({ ...setup, root: folder }, { ...paths, mustRead }),
    });
  }
  // If a policy could make Codex load instructions from the copy, start it in the empty folder.
  // The file tools work from either.
  const mayLoadInstructions = setup.policy === null || setup.overridden.some(rulesOutFolder);
  return { ...setup, root: mayLoadInstructions ? setup.root : folder, sandbox: setup.sandbox };
}

// Without a shell we use Codex's `:read-only` permissions, which cover the whole disk. So we refuse to run if a policy
// forces the shell or the image viewer on.
async function assertUsable(setup: CheckedCodex, signal: AbortSignal): Promise<void> {
  const forced = overriddenPins(setup, noShell).find((key) => /^features\.(shell_tool|view_image)$/.test(key));
  if (forced !== undefined) {
    const why = setup.obstacle ? ` It cannot be confined either, because ${setup.obstacle.cause}.` : '';
    const message = `An administrator's policy forces Codex's tool ${forced} on.${why}`;
    throw new Problem('codex_setup', message, askAdministrator);
  }
  if (setup.access === 'files' && setup.policy?.hasRequirements) await refuseForbiddenFileTools(setup, signal);
}

// The sandbox check runs git here. It also stops Codex from looking for a project in the folders above.
function createEmptyRepository(folder: string): void {
  for (const name of ['objects', 'refs']) mkdirSync(join(folder, '.git', name), { recursive: true });
  writeFileSync(join(folder, '.git/HEAD'), 'ref: refs/heads/change\n');
}

function findPolicyObstacle(codex: Inspected): ShellObstacle | null {
  if (codex.policy === null) {
    return {
      cause: "`codex app-server` did not report Codex's config, so a policy might override the sandbox",
      fix: 'Check that `codex app-server` starts, or update Codex.',
    };
  }
  const overridden = codex.overridden.filter(rulesOutShell);
  if (overridden.length > 0) return overriddenByPolicy(overridden);
  if (!codex.isShellOff) return null;
  return {
    cause: "Codex's config or an administrator's policy switches its shell off",
    fix: 'Have `features.shell_tool = false` removed there.',
  };
}

function overriddenPins(codex: Launch & Inspection, sandbox: Confinement['sandbox']): string[] {
  if (codex.policy === null) return [];
  // Only the native reviewer, which needs a shell, gets instructions through this key.
  const guidance = sandbox.hasShell && { developer_instructions: '' };
  return findOverridden({ ...isolationPins({ ...codex, sandbox }), ...guidance }, codex.policy);
}

// The tools of an MCP server run outside the sandbox, so they could read or change anything.
function refuseForcedServers({ mcpServers, overridden }: Inspected): void {
  for (const name of mcpServers) {
    if (['enabled', 'enabled_tools'].every((key) => overridden.includes(`mcp_servers.${name}.${key}`))) {
      const message = `An administrator's policy does not let us keep the MCP server "${name}" from the reviewer.`;
      throw new Problem('codex_setup', message, askAdministrator);
    }
  }
}

// A profile often exists to keep the code on a local model, so it must not go to another provider unnoticed.
function refuseReplacedProvider(codex: Inspected): void {
  if (codex.policy === null) return;
  // The keys are `model_provider`, `model_providers` and `openai_base_url`.
  const provider = Object.entries(readProfile(codex)).filter(([key]) => /^model_provider|base_url$/.test(key));
  const [key] = findOverridden(Object.fromEntries(provider), { ...codex.policy, messages: [] });
  if (key === undefined) return;
  const message = `An administrator's policy replaces ${key} of the profile ${codex.profile}, so the code would go elsewhere.`;
  throw new Problem('codex_setup', message, askAdministrator);
}

// Requirements can list the MCP servers that are allowed. Codex then drops ours without a word.
async function refuseForbiddenFileTools(codex: Launch & Inspection, signal: AbortSignal): Promise<void> {
  const name = fileServerName(codex.mcpServers);
  const enabled = await listEnabledServers(codex, { ...configLayerPins(codex), ...fileToolPins(name, []) }, signal);
  if (enabled.includes(name)) return;
  throw new Problem(
    'sandbox_unavailable',
    `The reviewer has no shell here, and an administrator's policy forbids the MCP server "${name}" that serves its file tools.`,
    `Ask the administrator to allow it under [mcp_servers] in requirements.toml, with the command ${process.execPath}. Until then, add --diff-only.`,
  );
}
