// `codex app-server` is the only command that reports every layer of Codex's config. It calls no model.
import { PassThrough } from 'node:stream';
import * as z from 'zod';
import { withDeadline } from '../util/deadline.js';
import { parseJson } from '../util/json.js';
import { type Pins, toFlags } from './isolation.js';
import { isPolicyMessage, type Policy } from './policy.js';
import { type Launch, probeSeconds, runProcess } from './process.js';

export interface EffectiveConfig {
  policy: Policy;
  mcpServers: string[];
  /** Some layer of the config switches Codex's shell off. */
  isShellOff: boolean;
}

// Requirements from the cloud can take a while, and a wrapper script may hold its output back until Codex ends.
const patienceMs = 10_000;

const requests = [
  { id: 1, method: 'initialize', params: { clientInfo: { name: 'codex-review', version: '1' } } },
  { method: 'initialized' },
  { id: 2, method: 'config/read', params: { includeLayers: true } },
  { id: 3, method: 'configRequirements/read' },
];

const messageSchema = z.object({
  id: z.unknown().optional(),
  result: z.unknown().optional(),
  params: z.object({ summary: z.string() }).optional().catch(undefined),
});
const table = z.record(z.string(), z.unknown());
const configSchema = z.object({
  config: z.object({ mcp_servers: table.nullish(), features: table.nullish() }),
  // The layer that wins comes first.
  layers: z.array(z.object({ name: z.object({ type: z.string() }), config: z.unknown() })),
});
const requirementsSchema = z.object({
  requirements: z
    .object({
      featureRequirements: z.record(z.string(), z.boolean()).nullish(),
      modelCatalogJson: z.unknown().optional(),
    })
    .nullable(),
});

/** Asks what Codex makes of its config with these pins. Null if it gives no answer that we understand. */
export async function readEffectiveConfig(
  launch: Launch,
  pins: Pins,
  signal: AbortSignal,
): Promise<EffectiveConfig | null> {
  const results = new Map<unknown, unknown>();
  const messages: string[] = [];
  // The server exits as soon as its input ends, so the input stays open until the answers are in.
  const input = new PassThrough();
  input.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  const onLine = (line: string): void => {
    const { id, result, params } = messageSchema.safeParse(parseJson(line)).data ?? {};
    if (params && isPolicyMessage(params.summary)) messages.push(params.summary);
    results.set(id, result);
    if (results.has(2) && results.has(3)) input.end();
  };

  const timer = setTimeout(() => input.end(), patienceMs);
  // A user who has paired Codex with a phone must not have this short-lived server announce itself there.
  const env = { ...launch.env, CODEX_INTERNAL_APP_SERVER_REMOTE_CONTROL_DISABLED: '1' };
  await runProcess({ ...launch, env }, [...toFlags(pins), 'app-server'], {
    input,
    signal: withDeadline(signal, probeSeconds),
    onLine,
  });
  clearTimeout(timer);
  signal.throwIfAborted();

  const read = configSchema.safeParse(results.get(2)).data;
  const required = requirementsSchema.safeParse(results.get(3)).data;
  const ourLayer = read?.layers.findIndex(({ name }) => name.type === 'sessionFlags') ?? -1;
  if (!read || !required || ourLayer < 0) return null;

  const forcedFeatures = required.requirements?.featureRequirements ?? {};
  const managedConfigs = read.layers.slice(0, ourLayer).map(({ config }) => config);
  const catalog = required.requirements?.modelCatalogJson;
  if (catalog) managedConfigs.push({ model_catalog_json: catalog });
  return {
    policy: {
      managedConfigs,
      forcedFeatures,
      hasRequirements: required.requirements !== null,
      messages,
    },
    mcpServers: Object.keys(read.config.mcp_servers ?? {}),
    isShellOff: (forcedFeatures.shell_tool ?? read.config.features?.shell_tool) === false,
  };
}
