import { join } from 'node:path';
import * as z from 'zod';
import type { Tokens } from '../schema/result.js';
import { listIfPresent, readIfPresent } from '../util/files.js';
import { parseJson } from '../util/json.js';
import { tokensSchema } from './events.js';

/** What Codex's own record of a run adds to its events. The format is internal, so any of it may be missing. */
export interface Rollout {
  /** A native verdict as Codex read it, which may be from a draft. */
  verdict?: unknown;
  /** The reviewer's last message, as the model wrote it. */
  message?: string;
  /** Codex cut the conversation short, so the model no longer had all that it was shown. */
  compacted?: boolean;
  model?: string;
  tokens?: Tokens;
  /** Tool outputs as the model received them, after Codex had cut them. */
  outputs?: string[];
  /** The model's last word was a tool call, so its last message was no answer. */
  endedOnTool?: boolean;
  /** When every usage limit that is used up will have reset, in seconds since 1970. */
  limitResetsAt?: number;
}

const limitSchema = z
  .object({ used_percent: z.number(), resets_at: z.int().min(0).max(1e11) })
  .optional()
  .catch(undefined);

const rowSchema = z.object({
  type: z.string(),
  payload: z.object({
    type: z.string().optional(),
    role: z.string().optional(),
    model: z.string().optional(),
    output: z.unknown().optional(),
    content: z
      .array(z.object({ text: z.string().catch('') }))
      .optional()
      .catch(undefined),
    review_output: z.unknown().optional(),
    item: z.object({ review_output: z.unknown().optional() }).optional(),
    rate_limits: z.object({ primary: limitSchema, secondary: limitSchema }).optional().catch(undefined),
    info: z.object({ total_token_usage: tokensSchema }).optional().catch(undefined),
  }),
});

/** A native review runs in a child thread, which has the tokens and the outputs. */
export function readRollout(codexHome: string, threadId: string, withChildren: boolean): Rollout {
  const rollout: Rollout = {};
  try {
    for (const [index, text] of findRecords(codexHome, threadId, withChildren).entries()) {
      for (const line of text.split('\n')) readRow(rollout, line);
      // The parent of a native review holds only Codex's rendering of the answer.
      if (withChildren && index === 0) rollout.message = undefined;
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    // A record that cannot be read is as good as absent, and the events decide.
    return {};
  }
  return rollout;
}

function readRow(rollout: Rollout, line: string): void {
  const row = rowSchema.safeParse(parseJson(line)).data;
  if (!row) return;
  const { payload } = row;
  rollout.verdict = payload.item?.review_output ?? payload.review_output ?? rollout.verdict;
  if (row.type === 'compacted') rollout.compacted = true;
  if (row.type === 'turn_context') rollout.model = payload.model ?? rollout.model;
  if (payload.type === 'token_count') rollout.tokens = payload.info?.total_token_usage ?? rollout.tokens;
  for (const limit of Object.values(payload.rate_limits ?? {})) {
    if (limit && limit.used_percent >= 100)
      rollout.limitResetsAt = Math.max(rollout.limitResetsAt ?? 0, limit.resets_at);
  }
  if (row.type !== 'response_item') return;
  if (payload.role === 'assistant') {
    rollout.message = payload.content?.map(({ text }) => text).join('');
    rollout.endedOnTool = false;
  }
  if (payload.type?.endsWith('_call_output')) {
    rollout.outputs = (rollout.outputs ?? []).concat(textsOf(payload.output));
    rollout.endedOnTool = true;
  }
}

// Models that script their tool calls often print a command's result as JSON.
function textsOf(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(textsOf);
  if (typeof value !== 'string') return [];
  const rows = value.split('\n').filter((row) => /^\s*[{["]/.test(row) && row.includes('\\n'));
  const strings = rows.flatMap((row) => row.match(/"[^"\\]*(?:\\.[^"\\]*)*"/g) ?? []);
  return [value, ...strings.map(parseJson).flatMap(textsOf)];
}

// sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl. The id is a UUIDv7, whose first 48 bits date it.
function findRecords(codexHome: string, threadId: string, withChildren: boolean): string[] {
  const started = Number.parseInt(threadId.replaceAll('-', '').slice(0, 12), 16) || Date.now();
  // The folders go by local time, and a run can pass midnight.
  const days = [-1, 0, 1].map((day) => new Date(started + day * 86_400_000).toISOString().slice(0, 10).split('-'));
  const files = days.flatMap((day) => {
    const folder = join(codexHome, 'sessions', ...day);
    return listIfPresent(folder).map((name) => ({
      path: join(folder, name),
      id: name.replace(/\.jsonl$/, '').slice(-36),
    }));
  });
  const read = ({ path }: { path: string }): string => readIfPresent(path)?.toString() ?? '';
  const later = withChildren ? files.filter(({ id }) => id > threadId).map(read) : [];
  const children = later.filter((text) => text.slice(0, text.indexOf('\n')).includes(threadId));
  return [
    files
      .filter(({ id }) => id === threadId)
      .map(read)
      .join(''),
    ...children,
  ];
}
