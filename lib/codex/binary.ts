import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { listIfPresent } from '../util/files.js';
import { withoutGitState } from '../util/git-environment.js';
import { parseJson } from '../util/json.js';
import { findProgram } from '../util/programs.js';
import { isOlder } from '../util/version.js';
import { classifyFailure, lastWords } from './failures.js';
import { type Confinement, configLayerFlags } from './isolation.js';
import { captureProcess, type Launch } from './process.js';
import { readCodexSettings } from './settings.js';

const oldestVersion = '0.147.0';

export interface Codex extends Launch, Confinement {
  version: string;
}

/** Finds the program, to be started in `root`. */
export function locateCodex(root: string, env: Environment): Launch {
  const name = env.CODEX_REVIEW_CODEX || 'codex';
  const found = findProgram(name, env);
  if (found === undefined) {
    throw new Problem(
      'codex_missing',
      env.CODEX_REVIEW_CODEX
        ? `CODEX_REVIEW_CODEX is ${name}, which is not a program.`
        : 'There is no `codex` on PATH.',
    );
  }
  // Codex looks a project's trust up by the platform's own spelling of its path, which git's is not on Windows.
  return { file: binaryBehind(found), root: resolve(root), env: withoutGitState(env) };
}

/** Asks Codex what is free to ask: its version, and which MCP servers it would start. */
export async function inspectCodex(launch: Launch, signal: AbortSignal): Promise<Omit<Codex, 'access'>> {
  // Codex has several layers of config and only it knows them all. It would contact each server that it
  // lists as enabled, so the ones that we can see ourselves are switched off first.
  const known = Object.keys(readCodexSettings(launch.env).mcp_servers ?? {});
  const [versioned, listed] = await Promise.all([
    captureProcess(launch, ['--version'], signal),
    captureProcess(launch, [...configLayerFlags({ ...launch, mcpServers: known }), 'mcp', 'list', '--json'], signal),
  ]);
  const version = /\d+\.\d+\.\d+/.exec(versioned.stdout)?.[0];
  if (versioned.exitCode !== 0 || version === undefined) {
    throw new Problem(
      'codex_missing',
      `${launch.file} does not start: ${lastWords(versioned.stderr) || 'it printed no version'}`,
    );
  }
  if (isOlder(version, oldestVersion))
    throw new Problem('codex_too_old', `Codex ${version} is older than ${oldestVersion}.`);

  const servers = z
    .array(z.object({ name: z.string(), enabled: z.boolean().catch(true) }))
    .safeParse(parseJson(listed.stdout.slice(listed.stdout.search(/^\[/m))));
  if (listed.exitCode !== 0 || !servers.success)
    throw classifyFailure(lastWords(listed.stderr) || 'It could not list its MCP servers.');
  const enabled = servers.data.filter((server) => server.enabled).map((server) => server.name);
  return { ...launch, version, mcpServers: [...new Set([...known, ...enabled])] };
}

// npm installs a Node launcher, behind a .cmd on Windows. Going past it saves a start of Node for each call.
function binaryBehind(found: string): string {
  const shimmed = [join(dirname(found), 'node_modules'), join(dirname(found), '..')].map((modules) =>
    join(modules, '@openai/codex/bin/codex.js'),
  );
  const launcher = /\.cmd$/i.test(found) ? shimmed.find(existsSync) : realpathSync(found);
  if (!launcher || !/[\\/]bin[\\/]codex\.js$/.test(launcher)) return found;

  const platformPackage = `@openai/codex-${process.platform}-${process.arch}`;
  const folders = createRequire(launcher).resolve.paths(platformPackage) ?? [];
  const installed = folders.map((folder) => join(folder, platformPackage)).find(existsSync);
  const vendor = join(installed ?? dirname(dirname(launcher)), 'vendor');
  const binaries = listIfPresent(vendor).map((target) =>
    join(vendor, target, 'bin', process.platform === 'win32' ? 'codex.exe' : 'codex'),
  );
  return binaries.find(existsSync) ?? found;
}
