import { lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { applyEdits, type JSONPath, modify } from 'jsonc-parser';
import * as z from 'zod';
import { describeIssues } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { decodeText } from '../util/decode.js';
import { readIfPresent } from '../util/files.js';
import { findProgram } from '../util/programs.js';
import { parseUserJson } from '../util/user-json.js';
import { claudeFolder, type Edit, type Installation, nodeExpression, quotePath } from './installation.js';
import { stopHookSeconds } from './stop-hook.js';

const groupsSchema = z
  .array(z.object({ hooks: z.array(z.object({ command: z.string().optional() })).default([]) }))
  .optional();
const settingsSchema = z.looseObject({
  hooks: z.looseObject({ Stop: groupsSchema, UserPromptSubmit: groupsSchema }).optional(),
});

const handlers = [
  { event: 'UserPromptSubmit', word: 'start', timeout: 30 },
  { event: 'Stop', word: 'stop', timeout: stopHookSeconds },
] as const;

/** Edits the text in place, so that the rest of the file keeps its layout. */
export function planStopHook(installation: Installation, wanted: boolean): Edit[] {
  const path = join(claudeFolder(installation), 'settings.json');
  const bytes = readIfPresent(path);
  const original = bytes?.toString() ?? '';
  let text = decodeText(bytes ?? Buffer.alloc(0), path, 'bad_config');
  if (text.trim() === '') text = '{}\n';
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: '\n' };
  const set = (at: JSONPath, value: unknown): void => {
    text = applyEdits(text, modify(text, at, value, { formattingOptions }));
  };

  const before = text;
  for (const { event, word, timeout } of handlers) {
    const pattern = new RegExp(`codex-review(\\.cjs)?['"]? hook ${word}$`);
    const findOurs = (): JSONPath | undefined =>
      (readSettings(text, path).hooks?.[event] ?? []).flatMap(({ hooks }, group) => {
        const index = hooks.findIndex(({ command = '' }) => pattern.test(command));
        return index < 0 ? [] : [['hooks', event, group, 'hooks', index]];
      })[0];
    const found = findOurs();
    const command = hookCommand(installation, word);
    if (wanted && found) set([...found, 'command'], command);
    else if (wanted) set(['hooks', event, -1], { hooks: [{ type: 'command', command, timeout }] });

    for (let ours = wanted ? undefined : found; ours; ours = findOurs()) {
      // Takes out the largest piece that holds nothing else.
      const { hooks = {} } = readSettings(text, path);
      const sizes = [hooks[event]?.[ours[2] as number]?.hooks.length, hooks[event]?.length, Object.keys(hooks).length];
      const depth = [5, 3, 2][sizes.findIndex((size) => size !== 1)] ?? 1;
      set(ours.slice(0, depth), undefined);
    }
  }
  if (!wanted && text === before) return [];
  const isSpent = /^\{\s*\}\s*$/.test(text) && !lstatSync(path).isSymbolicLink();
  const saved =
    (original.startsWith('\uFEFF') ? '\uFEFF' : '') +
    (original.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  return [{ path, content: isSpent ? null : saved }];
}

function readSettings(text: string, path: string): z.infer<typeof settingsSchema> {
  const { value, fault } = parseUserJson(text, false);
  const parsed = settingsSchema.safeParse(value);
  const next = 'Correct it, then run the command again. It was left as it is.';
  if (fault) throw new Problem('bad_config', `${path}: ${fault}.`, next);
  if (!parsed.success) throw new Problem('bad_config', `${path}: ${describeIssues(parsed.error)}`, next);
  return parsed.data;
}

function hookCommand({ projectRoot, env, script }: Installation, word: string): string {
  const onPath = findProgram('codex-review', env);
  // npm puts node_modules/.bin on PATH for its own scripts only.
  const isInstalled =
    onPath !== undefined &&
    !/node_modules[\\/]\.bin/.test(onPath) &&
    (process.platform === 'win32' || realpathSync(onPath) === script);
  const byName = `codex-review hook ${word}`;
  // A project's settings are shared, so they cannot hold this machine's paths.
  if (projectRoot || isInstalled) return byName;

  // A version manager keeps global packages beside Node, so an upgrade can remove the script too.
  const findPaths = `node=${nodeExpression()}; script=${quotePath(script)}`;
  return `${findPaths}; [ -x "$node" ] && [ -f "$script" ] && exec "$node" "$script" hook ${word}; ${byName}`;
}
