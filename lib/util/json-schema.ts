import * as z from 'zod';

/** The JSON Schema that a model is shown. Limits are left out: they cost tokens, and strict mode rejects some. */
export function schemaForModel(schema: z.ZodType): string {
  const dropped = ['$schema', 'minimum', 'maximum', 'minLength', 'maxLength', 'maxItems'];
  return JSON.stringify(z.toJSONSchema(schema), (key, value) => (dropped.includes(key) ? undefined : value));
}
