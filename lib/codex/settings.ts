import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { readIfPresent, userHome } from '../util/files.js';

// Codex reads the same files, and its own message names a value of the wrong type.
const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const settingsSchema = z.lazy(() =>
  z.object({
    model: optional(z.string()),
    review_model: optional(z.string()),
    model_reasoning_effort: optional(z.string()),
    model_catalog_json: optional(z.string()),
    model_provider: optional(z.string()),
    model_providers: optional(z.record(z.string(), z.unknown())),
    openai_base_url: optional(z.string()),
    service_tier: optional(z.string()),
    web_search: optional(z.unknown()),
    developer_instructions: optional(z.string()),
    mcp_servers: optional(z.record(z.string(), z.unknown())),
    features: optional(z.object({ shell_tool: optional(z.boolean()) })),
  }),
);

type CodexConfig = z.infer<typeof settingsSchema>;

/** What decides which config Codex reads. */
export interface ConfigChoice {
  env: Environment;
  profile?: string;
}

export function codexHome(env: Environment): string {
  return resolve(env.CODEX_HOME || join(userHome(env), '.codex'));
}

/** The few keys of Codex's config that we need before Codex runs. */
export function readCodexSettings(choice: ConfigChoice): CodexConfig {
  const layers = [
    process.platform === 'win32' ? {} : readSettings('/etc/codex/config.toml'),
    readSettings(join(codexHome(choice.env), 'config.toml')),
    readProfile(choice),
  ];
  const merged: CodexConfig = {};
  for (const layer of layers) {
    Object.assign(merged, layer, {
      mcp_servers: { ...merged.mcp_servers, ...layer.mcp_servers },
      features: { ...merged.features, ...layer.features },
    });
  }
  return merged;
}

/** The effort for a run that names none. A model that does not reason rejects every effort but "none". */
export function defaultEffort(choice: ConfigChoice, usual: string): string {
  const configured = readCodexSettings(choice).model_reasoning_effort;
  return readProfile(choice).model_reasoning_effort ?? (configured === 'none' ? configured : usual);
}

/** A note for the result, if Codex's config asks for a service tier that costs more than our estimates assume. */
export function describeServiceTier(choice: ConfigChoice): string[] {
  const tier = readCodexSettings(choice).service_tier;
  if (tier === undefined || !/fast|priority/.test(tier)) return [];
  return [`Codex's config has service_tier = "${tier}", which costs more than the standard rates in our estimates.`];
}

/** The user's own instructions, which Codex adds to every request. */
export function readStandingInstructions(choice: ConfigChoice): { source: string; text: string }[] {
  const files = ['AGENTS.override.md', 'AGENTS.md'].map((name) => join(codexHome(choice.env), name));
  const global = files
    .map((source) => ({ source, text: readIfPresent(source)?.toString().trim() ?? '' }))
    .find(({ text }) => text);
  const text = readCodexSettings(choice).developer_instructions;
  return [...(global ? [global] : []), ...(text ? [{ source: "developer_instructions in Codex's config", text }] : [])];
}

// Codex ignores a profile that does not exist, so a typo would send the code to the default provider.
export function readProfile({ env, profile }: ConfigChoice): CodexConfig {
  if (profile === undefined) return {};
  const file = join(codexHome(env), `${profile}.config.toml`);
  if (existsSync(file)) return readSettings(file);
  throw new Problem('usage', `Codex has no profile ${profile}: there is no ${file}.`, 'Create it, or name another.');
}

function readSettings(file: string): CodexConfig {
  const bytes = readIfPresent(file);
  try {
    const settings = settingsSchema.parse(
      parse(new TextDecoder().decode(bytes ?? undefined), { integersAsBigInt: 'asNeeded' }),
    );
    if (settings.model_catalog_json) settings.model_catalog_json = resolve(dirname(file), settings.model_catalog_json);
    return settings;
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
