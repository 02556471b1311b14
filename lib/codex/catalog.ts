import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import { parseJson } from '../util/json.js';
import { toFlags } from './isolation.js';
import { captureProcess, type Launch } from './process.js';
import { readCodexSettings } from './settings.js';

const catalogSchema = z.looseObject({ models: z.array(z.looseObject({})).min(1) });

/**
 * No setting removes Codex's `apply_patch` tool, but each model's entry in the catalog says whether it gets one.
 * Writes a catalog in which none does, and returns the file. Returns undefined if Codex does not print its catalog.
 */
export async function writeCatalogWithoutPatching(launch: Launch, signal: AbortSignal): Promise<string | undefined> {
  // This command takes no profile, and a profile can have a catalog of its own.
  const { model_catalog_json } = readCodexSettings(launch);
  const flags = launch.profile && model_catalog_json ? toFlags({ model_catalog_json }) : [];
  const { stdout } = await captureProcess(launch, [...flags, 'debug', 'models'], signal);
  const catalog = catalogSchema.safeParse(parseJson(stdout.slice(stdout.indexOf('{')))).data;
  if (catalog === undefined) return undefined;
  for (const model of catalog.models) model.apply_patch_tool_type = null;
  const file = `${launch.root}.models.json`;
  writeFileSync(file, JSON.stringify(catalog));
  return file;
}
