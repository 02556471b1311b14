import { accessSync, constants } from 'node:fs';
import * as z from 'zod';
import { Problem } from '../schema/reasons.js';
import { parseJson } from '../util/json.js';
import { settleAll } from '../util/settle-all.js';
import { isOlder } from '../util/version.js';
import { readEffectiveConfig } from './app-server.js';
import { classifyFailure, lastErrorLines, readOnlyHomeFix } from './failures.js';
import { configLayerPins, isolationPins, type Pins, toFlags, type WithShell } from './isolation.js';
import type { Policy } from './policy.js';
import { captureProcess, type Launch, profileFlags } from './process.js';
import { codexHome, readCodexSettings } from './settings.js';

/** What Codex says about itself without calling a model. */
export interface Inspection {
  version: string;
  mcpServers: string[];
  /** Null if Codex did not say. Anything may then be overridden. */
  policy: Policy | null;
  isShellOff: boolean;
}

const oldestVersion = '0.147.0';

/** Enough of a shell's pins to find out whether a policy accepts them. */
export const sampleShell: WithShell = { hasShell: true, readList: { readable: [], denied: [] }, variables: {} };

export async function inspectCodex(launch: Launch, signal: AbortSignal): Promise<Inspection> {
  const settings = readCodexSettings(launch);
  const ownServers = Object.keys(settings.mcp_servers ?? {});
  const pins = isolationPins({ root: launch.root, mcpServers: [], sandbox: sampleShell });
  const [version, config] = await settleAll([readVersion(launch, signal), readEffectiveConfig(launch, pins, signal)]);
  refuseReadOnlyHome(launch);

  // The app server takes no profile, so a profile's servers are known only from its file.
  const otherServers =
    config?.mcpServers ??
    (await listEnabledServers(launch, configLayerPins({ ...launch, mcpServers: ownServers }), signal));
  const isShellForcedOn = config?.policy.forcedFeatures.shell_tool === true;
  return {
    version,
    mcpServers: [...new Set([...ownServers, ...otherServers])],
    policy: config?.policy ?? null,
    isShellOff: !isShellForcedOn && (config?.isShellOff === true || settings.features?.shell_tool === false),
  };
}

/** The MCP servers that Codex would start. Codex contacts each enabled one, so the pins must disable those that we know. */
export async function listEnabledServers(launch: Launch, pins: Pins, signal: AbortSignal): Promise<string[]> {
  const args = [...profileFlags(launch), ...toFlags(pins), 'mcp', 'list', '--json'];
  const { exitCode, stdout, stderr } = await captureProcess(launch, args, signal);
  const servers = z
    .array(z.object({ name: z.string(), enabled: z.boolean().catch(true) }))
    .safeParse(parseJson(stdout.slice(stdout.search(/^\[/m))));
  if (exitCode !== 0 || !servers.success)
    throw classifyFailure(lastErrorLines(stderr) || 'It could not list its MCP servers.');
  return servers.data.filter((server) => server.enabled).map((server) => server.name);
}

async function readVersion(launch: Launch, signal: AbortSignal): Promise<string> {
  const { exitCode, stdout, stderr } = await captureProcess(launch, ['--version'], signal);
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (exitCode !== 0 || version === undefined)
    throw new Problem(
      'codex_missing',
      `${launch.file} does not start: ${lastErrorLines(stderr) || 'it printed no version'}`,
    );
  if (isOlder(version, oldestVersion))
    throw new Problem('codex_too_old', `Codex ${version} is older than ${oldestVersion}.`);
  return version;
}

// Codex's own message for this does not say which folder it means.
function refuseReadOnlyHome({ env }: Launch): void {
  try {
    accessSync(codexHome(env), constants.W_OK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return;
    const message = `Codex keeps a record of each run in its home folder, and ${codexHome(env)} is not writable.`;
    throw new Problem('codex_setup', message, readOnlyHomeFix);
  }
}
