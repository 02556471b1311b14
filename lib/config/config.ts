import { parse } from 'smol-toml';
import * as z from 'zod';
import { describeIssues, settingSchemas } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { decodeText } from '../util/decode.js';
import { messageOf } from '../util/words.js';
import { defaultPrices, type Prices } from './prices.js';

export const repositoryConfigName = '.codex-review.toml';

const globs = z.array(z.string().trim().min(1, 'a glob cannot be empty'));
const rate = z.number().min(0);
const word = z.string().trim();
const publicKey = word.regex(
  /^MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}=$/,
  'it must be a public key from `codex-review keygen`',
);
const wholeRef = word.regex(/^refs(\/\w[\w.-]*){2,}$/, 'it must be a whole ref, such as refs/heads/codex-review-log');
const fullPath = word.regex(
  /^(~?[\\/]|[A-Za-z]:[\\/])[^*?[\]]+$/,
  'it must be a folder or file below / or ~/, with no glob',
);

/** The table of keys in the docs is generated from the descriptions. @public */
export const fileSchema = z.lazy(() =>
  z
    .strictObject({
      base: settingSchemas.base.describe("The ref to compare with. A pull request's real target wins"),
      fail_on: settingSchemas.failOn.describe('What blocks: `auto`, or `P0` to `P3`'),
      exclude: globs.describe('Files to leave out, written as in `.gitignore`'),
      include: globs.describe('Files to review although they would be omitted'),
      max_cost: settingSchemas.maxCost.describe(
        'Refuses a run that is estimated above this many dollars. The lower of the two files holds',
      ),
      model: settingSchemas.model.describe("The model, in place of Codex's own"),
      profile: settingSchemas.profile.describe("A profile of Codex's config, `$CODEX_HOME/NAME.config.toml`"),
      effort: settingSchemas.effort.describe('The reasoning effort. By default `high`, and `medium` for a consult'),
      engine: settingSchemas.engine.describe(
        '`auto`, `native` or `inline`. Here `native` falls back to `inline`, where `--engine native` fails',
      ),
      deep: z.boolean().describe('`true` makes every first review deep'),
      shell: z.boolean().describe('`false`, in either file, takes the shell away from the reviewer'),
      diff_only: z.boolean().describe('Gives the reviewer only the diff'),
      read: z
        .array(fullPath)
        .describe('More folders that its shell may read, such as `["~/sdk"]`. Only in your own file'),
      timeout: settingSchemas.timeout.describe('Seconds for a whole run. By default 330'),
      jobs: settingSchemas.jobs.describe('Parts of a large diff that run at once'),
      max_diff_bytes: z
        .int()
        .positive()
        .max(256 * 1024 ** 2)
        .describe('The largest diff that is reviewed'),
      signers: z
        .record(z.string(), publicKey)
        .describe(
          'A table of names and public keys. With it, [only signed reviews](team.md#3-sign-cis-reviews) count on other machines',
        ),
      dismissals: word
        .toLowerCase()
        .pipe(z.enum(['anyone', 'second-person']))
        .describe(
          'Who may dismiss on a pull request: `anyone`, the default, or `second-person` for anyone but the author',
        ),
      shared_ref: wholeRef.describe('The ref that `sync` uses. By default `refs/codex-review/log`'),
      prices: z
        .record(
          z.string(),
          z.strictObject({ input: rate, cached: rate.optional(), cache_write: rate.optional(), output: rate }),
        )
        .describe(
          'Dollars for a million tokens, by model: `input`, `output`, and optionally `cached` and `cache_write`',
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
