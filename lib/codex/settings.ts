import { join, resolve } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import type { Environment } from '../schema/options.js';
import { readIfPresent, userHome } from '../util/files.js';

const settingsSchema = z
  .object({ model: z.string(), review_model: z.string(), mcp_servers: z.record(z.string(), z.unknown()) })
  .partial()
  .catch({});

export function codexHome(env: Environment): string {
  return resolve(env.CODEX_HOME || join(userHome(env), '.codex'));
}

/** The few keys of the user's Codex config that we need before Codex runs. */
export function readCodexSettings(env: Environment): z.infer<typeof settingsSchema> {
  const bytes = readIfPresent(join(codexHome(env), 'config.toml'));
  try {
    return settingsSchema.parse(parse(new TextDecoder().decode(bytes ?? undefined)));
  } catch (error) {
    // Codex reads the file too, and its own message names the fault.
    if (error instanceof TomlError) return {};
    throw error;
  }
}

/** Set in every command that Codex runs. */
export function isUnderCodex(env: Environment): boolean {
  return Boolean(env.CODEX_THREAD_ID || env.CODEX_SANDBOX) && env.GSTACK_FORCE_CODEX_REVIEW !== '1';
}
