// Models write patterns for grep and ripgrep. JavaScript would read some of those as plain letters and find nothing,
// so each such form is either translated or refused.
import { messageOf, shorten } from '../util/words.js';
import { ToolError } from './contract.js';

const posixClasses: Record<string, string> = {
  space: '\\s',
  blank: ' \\t',
  digit: '0-9',
  xdigit: '0-9A-Fa-f',
  alpha: 'A-Za-z',
  alnum: 'A-Za-z0-9',
  upper: 'A-Z',
  lower: 'a-z',
  word: '\\w',
};
const anchors: Record<string, string> = { A: '^', z: '$', Z: '$' };

export function compilePattern(pattern: string): RegExp {
  const ignoresCase = pattern.startsWith('(?i)');
  let needsUnicode = false;
  const translateEscape = (whole: string, hex: string | undefined, letter: string | undefined): string => {
    needsUnicode ||= hex !== undefined || letter === 'p' || letter === 'P';
    if (letter === undefined) return `\\u{${hex}}`;
    if (/[^A-Za-z]|[bBcdDfknpPrsStuvwWx]/.test(letter)) return whole;
    return anchors[letter] ?? refuse(`${whole} is not supported`);
  };
  const source = pattern
    .slice(ignoresCase ? 4 : 0)
    // In grep, a bracket that comes first in a class is a member of it. JavaScript would end the class there.
    .replace(/(?<!\\)(\[\^?)\](?=.*\])/g, '$1\\]')
    .replace(/\[:([a-z]+):\]/g, (whole, name) => posixClasses[name] ?? refuse(`${whole} is not supported`))
    .replace(/\\(?:[xu]\{([0-9a-fA-F]+)\}|(.))/g, translateEscape);
  try {
    // Unicode mode rejects harmless patterns such as "if (a) {", so it is used only where it is needed.
    return new RegExp(source, (ignoresCase ? 'i' : '') + (needsUnicode ? 'u' : ''));
  } catch (error) {
    return refuse(shorten(messageOf(error).split(': ').at(-1) ?? '', 100));
  }
}

function refuse(cause: string): never {
  throw new ToolError(`The pattern is not a valid JavaScript regular expression: ${cause}.`);
}
