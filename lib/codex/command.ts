// Builds the command line and the input for one call of `codex exec`.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { inlineAnswerSchema } from '../schema/answer.js';
import { editsAnswerSchema } from '../schema/edits.js';
import { schemaForModel } from '../util/json-schema.js';
import type { ConfinedCodex } from './access.js';
import { fileServerName, fileToolPins, isolationPins, type Pins, toFlags, tuningPins } from './isolation.js';
import { findOverridden } from './policy.js';
import { profileFlags } from './process.js';
import { readCodexSettings } from './settings.js';

export type Task =
  | { kind: 'native'; guidance: string }
  | { kind: 'inline'; instructions: string; prompt: () => string }
  | { kind: 'edits'; instructions: string; prompt: string }
  | { kind: 'conversation'; instructions: string; prompt: string; resume?: string };

export interface CommandOptions {
  codex: ConfinedCodex;
  model?: string;
  effort: string;
  scratch: string;
  /** Set for a reviewer with the file tools: the file that tells their server what it may show. */
  contentFile?: string;
}

export interface Command {
  args: string[];
  input: string;
  /** The file tools note here that Codex has listed them, and how each call went. */
  statusFile?: string;
  /** The pins that an administrator's policy overrides. */
  overridden: string[];
}

export function buildCommand(task: Task, { codex, scratch, model, effort, contentFile }: CommandOptions): Command {
  const save = (text: string): string => {
    const path = join(scratch, randomUUID());
    writeFileSync(path, text);
    return path;
  };
  const settings = readCodexSettings(codex);
  // The flag takes the place of the user's own instructions, so it repeats them.
  const guidance =
    task.kind === 'native' && task.guidance
      ? [settings.developer_instructions, task.guidance].filter(Boolean).join('\n\n')
      : undefined;
  const pins: Pins = {
    ...isolationPins(codex),
    ...tuningPins({
      model,
      effort,
      guidance,
      instructionsFile: task.kind === 'native' ? undefined : save(task.instructions),
      searchesWeb: task.kind === 'conversation' && settings.web_search !== 'disabled',
    }),
  };
  let statusFile: string | undefined;
  if (contentFile !== undefined) {
    statusFile = join(scratch, randomUUID());
    const server = createRequire(__filename).resolve('#file-tools');
    Object.assign(pins, fileToolPins(fileServerName(codex.mcpServers), [server, contentFile, statusFile]));
  }

  const overridden = codex.policy ? findOverridden(pins, codex.policy) : [];
  const args = ['exec', '--json', '--ignore-rules', '--skip-git-repo-check', ...profileFlags(codex), ...toFlags(pins)];
  if (task.kind === 'native') return { args: [...args, 'review', '--base', 'base'], input: '', overridden };

  if (task.kind === 'inline') args.push('--output-schema', save(schemaForModel(inlineAnswerSchema)));
  else if (task.kind === 'edits') args.push('--output-schema', save(schemaForModel(editsAnswerSchema)));
  else if (task.resume) args.push('resume', task.resume);
  const prompt = task.kind === 'inline' ? task.prompt() : task.prompt;
  // If the administrator's instructions replace ours, the prompt is the only place left for the rubric.
  const mayLoseRubric = codex.policy === null || overridden.includes('model_instructions_file');
  const input = mayLoseRubric ? `${task.instructions}\n${prompt}` : prompt;
  return { args: [...args, '-'], input, statusFile, overridden };
}
