import * as z from 'zod';

export const previewSchema = z.lazy(() =>
  z.object({
    files: z.array(z.string()),
    why: z.string().describe('Why this engine was chosen.'),
    instructions: z.string().nullable(),
    also_sent: z.array(z.object({ source: z.string(), text: z.string() })).describe('What Codex adds to each request.'),
    readable: z.array(z.string()).describe('What the reviewer can read, and so send.'),
    parts: z.array(z.object({ files: z.array(z.string()), prompt: z.string(), estimated_tokens: z.int() })),
    estimated_tokens: z.int(),
    estimated_cost_usd: z.number().nullable(),
    estimated_cost_range_usd: z
      .array(z.number())
      .nullable()
      .describe('For a reviewer that takes few round trips, and one that takes many.'),
    priced_as: z.string(),
  }),
);

export type Preview = z.infer<typeof previewSchema>;
