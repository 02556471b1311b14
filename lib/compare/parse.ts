import { unescape as unescapeUri } from 'node:querystring';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { describeIssues } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { parseUserJson } from '../util/user-json.js';

/** A finding of either reviewer, reduced to what matching needs. */
export interface Remark {
  title: string;
  path: string | null;
  line: number | null;
  lineEnd?: number | null;
}

const lineNumber = z
  .union([
    z.int(),
    z
      .string()
      .regex(/^\s*\d+/)
      .transform((text) => Number.parseInt(text, 10)),
  ])
  .nullish();
const lowerKeys = (value: unknown): unknown =>
  typeof value === 'object' && value !== null
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key.trim().toLowerCase(), item]))
    : value;

// Reads both a plain list and our own findings.
const listSchema = z.array(
  z.preprocess(
    lowerKeys,
    z.object({
      title: z.string(),
      path: z.string().nullish(),
      file: z.string().nullish(),
      line: lineNumber,
      line_start: lineNumber,
      line_end: lineNumber,
      state: z.string().nullish(),
    }),
  ),
);

const physicalLocation = z.object({
  artifactLocation: z.object({ uri: z.string().optional() }).optional(),
  region: z.object({ startLine: z.int().optional(), endLine: z.int().optional() }).optional(),
});
const sarifSchema = z.object({
  runs: z.array(
    z.object({
      tool: z.object({ driver: z.object({ name: z.string() }) }),
      results: z
        .array(
          z.object({
            ruleId: z.string().optional(),
            message: z.object({ text: z.string().optional() }),
            locations: z.array(z.object({ physicalLocation: physicalLocation.optional() })).optional(),
          }),
        )
        .nullish(),
    }),
  ),
});

/** Reads a JSON list, our own JSON, SARIF or a Markdown list. `tool` is the reviewer's name, where the file has it. */
export function parseRemarks(saved: string, file: string): { remarks: Remark[]; tool?: string } {
  // Findings are often copied from a terminal or a chat.
  const text = stripVTControlCharacters(saved)
    .trim()
    .replace(/^```\w*(\n.*)```$/s, '$1');
  if (!/^\s*(\{|\/[/*]|\[\s*[{\]"/])/.test(text)) return { remarks: parseMarkdown(text, file) };
  const { value, fault = 'it is neither a list nor an object' } = parseUserJson(text, true);
  if (typeof value !== 'object' || value === null) throw unreadable(file, fault);
  const check = <Shape>(schema: z.ZodType<Shape>, data: unknown): Shape => {
    const parsed = schema.safeParse(data, { reportInput: true });
    if (parsed.success) return parsed.data;
    parsed.error.issues.splice(3);
    throw unreadable(file, describeIssues(parsed.error));
  };

  if ('runs' in value) {
    const { runs } = check(sarifSchema, value);
    const results = runs
      .flatMap((run) => run.results ?? [])
      .filter(({ ruleId }) => ruleId !== 'codex-review/unverified');
    const remarks = results.map(({ ruleId, message, locations }) => {
      const { artifactLocation, region } = locations?.[0]?.physicalLocation ?? {};
      const path = artifactLocation?.uri && unescapeUri(artifactLocation.uri.replace(/^file:\/\//, ''));
      return {
        title: message.text?.split('\n')[0] ?? ruleId ?? '',
        path: tidyPath(path),
        line: region?.startLine ?? null,
        lineEnd: region?.endLine,
      };
    });
    return { remarks, tool: runs[0]?.tool.driver.name };
  }
  const listed = check(listSchema, 'findings' in value ? value.findings : value).filter(
    ({ state }) => state !== 'fixed',
  );
  return {
    remarks: listed.map((item) => ({
      title: item.title,
      path: tidyPath(item.path ?? item.file),
      line: item.line ?? item.line_start ?? null,
      lineEnd: item.line_end,
    })),
  };
}

// In backticks a path may hold spaces. Bare, it needs a letter, which a time of day lacks.
const place =
  /`([^`\n]{1,300}?):(\d{1,9})(?:[-\u2013](\d{1,9}))?(?::\d+)?`|(?<![^\s([*"'])((?:[A-Za-z]:)?[^\s:`*"'()[\]]{1,300}):(\d{1,9})(?:[-\u2013](\d{1,9}))?(?::\d+)?/gu;

function parseMarkdown(text: string, file: string): Remark[] {
  const items: { indent: number; rows: string[] }[] = [];
  let open: (typeof items)[number] | undefined;
  for (const row of text.split('\n')) {
    const bullet = /^(\s*)(?:[-*+\u2022]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)/.exec(row);
    const indent = bullet?.[1]?.length ?? 0;
    // A nested item adds to its parent, unless both name a place.
    const isDetail = bullet && open && indent > open.indent && !(findPlace(row) && open.rows.some(findPlace));
    if (bullet && !isDetail) {
      open = { indent, rows: [bullet[2] ?? ''] };
      items.push(open);
    } else if (/^\s/.test(row) && (open?.rows.length ?? 50) < 50) open?.rows.push(row);
    else if (row.trim() !== '') open = undefined;
  }
  const remarks = items.map(({ rows }): Remark => {
    const found = rows.map(findPlace).find(Boolean);
    const title = (rows[0] ?? '')
      .replace(found?.text ?? '', '')
      .replace(/[*`]|\(\s*\)|\[\]\([^)]*\)/g, '')
      .replace(/^[\s:\u2014\u2013-]+|(?<![\s:\u2014\u2013-])[\s:\u2014\u2013-]+$/g, '');
    return { title, path: tidyPath(found?.path), line: found?.line ?? null, lineEnd: found?.lineEnd };
  });
  if (remarks.some(({ path }) => path !== null)) return remarks;
  throw unreadable(file, 'it has no list item with a path:line');
}

function findPlace(row: string): { text: string; path: string; line: number; lineEnd: number | null } | undefined {
  for (const match of row.matchAll(place)) {
    const [path = '', line, lineEnd] = match[1] === undefined ? match.slice(4) : match.slice(1);
    if (/\p{L}/u.test(path)) return { text: match[0], path, line: Number(line), lineEnd: Number(lineEnd) || null };
  }
  return undefined;
}

function tidyPath(path: string | null | undefined): string | null {
  return path?.trim().replaceAll('\\', '/').replace(/^\.\//, '') || null;
}

function unreadable(file: string, why: string): Problem {
  return new Problem(
    'usage',
    `${file} cannot be read as findings: ${why}.`,
    'Give a JSON array of {title, path, line}, our own JSON, SARIF, or a Markdown list with path:line.',
  );
}
