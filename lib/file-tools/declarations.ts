import type { Tool } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { schemaForModel } from '../util/json-schema.js';
import { shorten } from '../util/words.js';
import { type Call, versions } from './contract.js';

const text = z.string().min(1).max(4096);
const lineNumber = z.int().min(0).optional();
const version = z
  .enum(versions)
  .optional()
  .describe('Default: head, the content under review. "reviewed" exists only if the prompt names it');
const globs = z.array(text).max(100).optional().describe('Such as "*.ts", "src/api" or "!test/**". Default: all files');

const tools = {
  read_file: {
    description: 'Returns numbered lines of a file.',
    input: z.strictObject({
      path: text.describe("From the repository's root"),
      start: lineNumber.describe('First line'),
      end: lineNumber.describe('Last line'),
      version,
    }),
  },
  search: {
    description: 'Returns the lines that match, as path:line:text.',
    input: z.strictObject({
      pattern: text.describe('A JavaScript regular expression for one line. Start it with (?i) to ignore case'),
      globs,
      context: z.int().min(0).optional().describe('Lines to show before and after each match'),
      version,
    }),
  },
  list_files: { description: 'Returns the paths of files.', input: z.strictObject({ globs }) },
};

export function declareTools(): Tool[] {
  return Object.entries(tools).map(([name, { description, input }]) => ({
    name,
    description,
    inputSchema: JSON.parse(schemaForModel(input)),
    // Codex asks for no approval of a tool with these hints.
    annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
  }));
}

/** Returns the call, or a message that says what is wrong with it. */
export function parseCall(name: string, given: Record<string, unknown>): Call | string {
  if (!Object.hasOwn(tools, name)) return `There is no such tool. The tools are ${Object.keys(tools).join(', ')}.`;
  // Models send null or "" for an argument that they do not use, and one glob without its array.
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null && value !== ''));
  if (typeof args.globs === 'string') args.globs = [args.globs];

  const parsed = tools[name as Call['tool']].input.safeParse(args);
  if (parsed.success) return { tool: name, ...parsed.data } as Call;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  return shorten(faults.join('; '), 300);
}
