import { commands, dispatcher } from '../../lib/cli/definitions.js';
import { createProgram } from '../../lib/cli/program.js';
import { parseOptions } from '../../lib/schema/options.js';

/** The `codex-review` lines in a page's shell blocks, without their comments. */
export function commandsIn(markdown) {
  const blocks = [...markdown.matchAll(/^```sh\n(.*?)^```/gms)].map((match) => match[1]);
  return blocks.flatMap((block) => block.match(/^codex-review\b.*/gm) ?? []).map((line) => line.replace(/\s+#.*/, ''));
}

export const wordsOf = (command) =>
  command
    .match(/'[^']*'|\S+/g)
    .slice(1)
    .map((word) => word.replace(/^'|'$/g, ''));

/** Throws unless the line names a real command with valid flags. */
export function parseCommand(command) {
  createProgram(({ name, words, options }) => {
    if (name === dispatcher && words.length > 0) throw new Error('This would be a consult.');
    const schema = commands[name].options;
    if (schema) parseOptions(schema.partial(), options);
  }).parse(wordsOf(command), { from: 'user' });
}
