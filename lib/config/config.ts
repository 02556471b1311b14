import { parse } from 'smol-toml';
import * as z from 'zod';
import { describeIssues, settingSchemas } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { decodeText } from '../util/decode.js';
import { messageOf } from '../util/words.js';
import { defaultPrices, type Prices } from './prices.js';

export const repositoryConfigName = '.codex-review.toml';

const { failOn, maxCost, ...sameNamed } = settingSchemas;
const globs = z.array(z.string().trim().min(1, 'a glob cannot be empty'));
const rate = z.number().min(0);

const fileSchema = z.lazy(() =>
  z
    .strictObject({
      ...sameNamed,
      fail_on: failOn,
      max_cost: maxCost,
      exclude: globs,
      include: globs,
      signers: z.record(
        z.string(),
        z
          .string()
          .trim()
          .regex(/^MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}=$/, 'it must be a public key from `codex-review keygen`'),
      ),
      dismissals: z
        .string()
        .trim()
        .toLowerCase()
        .pipe(z.enum(['anyone', 'second-person'])),
      shared_ref: z
        .string()
        .trim()
        .regex(/^refs(\/\w[\w.-]*){2,}$/, 'it must be a whole ref, such as refs/heads/codex-review-log'),
      deep: z.boolean(),
      shell: z.boolean(),
      diff_only: z.boolean(),
      read: z.array(
        z
          .string()
          .trim()
          .regex(/^(~?[\\/]|[A-Za-z]:[\\/])[^*?[\]]+$/, 'it must be a folder or file below / or ~/, with no glob'),
      ),
      max_diff_bytes: z
        .int()
        .positive()
        .max(256 * 1024 ** 2),
      prices: z.record(
        z.string(),
        z.strictObject({ input: rate, cached: rate.optional(), cache_write: rate.optional(), output: rate }),
      ),
    })
    .partial(),
);

type ConfigFile = z.infer<typeof fileSchema>;

export type Config = ConfigFile &
  Required<
    Pick<
      ConfigFile,
      'fail_on' | 'exclude' | 'include' | 'engine' | 'shell' | 'diff_only' | 'read' | 'jobs' | 'max_diff_bytes'
    >
  > & {
    prices: Prices;
  };

/** Later files win, key by key. Price tables add up, any file can take the shell away, and the lowest `max_cost` holds. */
export function mergeConfig(files: ConfigFile[]): Config {
  const defaults = {
    fail_on: 'auto',
    exclude: [],
    include: [],
    engine: 'auto',
    diff_only: false,
    read: [],
    jobs: 8,
    max_diff_bytes: 4 * 1024 ** 2,
  };
  const prices: Prices = Object.assign({}, defaultPrices, ...files.map((file) => file.prices));
  const shell = files.every((file) => file.shell !== false);
  const limits = files.flatMap((file) => file.max_cost ?? []);
  const max_cost = limits.length > 0 ? Math.min(...limits) : undefined;
  return Object.assign(defaults, ...files, { prices, shell, max_cost });
}

export function hasSigners({ signers = {} }: Pick<Config, 'signers'>): boolean {
  return Object.keys(signers).length > 0;
}

export function parseConfig(bytes: Uint8Array | null, name: string, next = 'Correct the file.'): ConfigFile {
  if (bytes === null) return {};
  const parsed = fileSchema.safeParse(parseToml(decodeText(bytes, name, 'bad_config'), name, next), {
    reportInput: true,
  });
  if (parsed.success) return parsed.data;
  const keys = Object.keys(fileSchema.unwrap().shape).join(', ');
  throw new Problem('bad_config', `${name}: ${describeIssues(parsed.error)}. The keys are ${keys}.`, next);
}

function parseToml(text: string, name: string, next: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    const line = (error as { line?: number }).line;
    throw new Problem('bad_config', `${name}, line ${line}: ${messageOf(error).split('\n')[0]}`, next);
  }
}
