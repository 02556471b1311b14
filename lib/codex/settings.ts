import { join, resolve } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import type { Environment } from '../schema/options.js';
import { readIfPresent, userHome } from '../util/files.js';

const settingsSchema = z
  .object({
    model: z.string(),
    review_model: z.string(),
    web_search: z.unknown(),
    developer_instructions: z.string(),
    mcp_servers: z.record(z.string(), z.unknown()),
  })
  .partial()
  .catch({});

export function codexHome(env: Environment): string {
  return resolve(env.CODEX_HOME || join(userHome(env), '.codex'));
}

/** The few keys of the user's Codex config that we need before Codex runs. */
export function readCodexSettings(env: Environment): z.infer<typeof settingsSchema> {
  return readSettings(join(codexHome(env), 'config.toml'));
}

export function allowsWebSearch(env: Environment): boolean {
  return (readCodexSettings(env).web_search ?? readSettings('/etc/codex/config.toml').web_search) !== 'disabled';
}

/** The user's own instructions, which Codex adds to every request. */
export function readStandingInstructions(env: Environment): { source: string; text: string }[] {
  const files = ['AGENTS.override.md', 'AGENTS.md'].map((name) => join(codexHome(env), name));
  const global = files
    .map((source) => ({ source, text: readIfPresent(source)?.toString().trim() ?? '' }))
    .find(({ text }) => text);
  const text = readCodexSettings(env).developer_instructions;
  return [...(global ? [global] : []), ...(text ? [{ source: "developer_instructions in Codex's config", text }] : [])];
}

function readSettings(file: string): z.infer<typeof settingsSchema> {
  const bytes = readIfPresent(file);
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
