import * as z from 'zod';

/** What the model answers when `fix` asks it for edits. */
export const editsAnswerSchema = z.strictObject({
  edits: z.array(z.strictObject({ path: z.string(), old: z.string(), new: z.string() })),
  explanation: z.string(),
});

export type EditsAnswer = z.infer<typeof editsAnswerSchema>;
export type Edit = EditsAnswer['edits'][number];
