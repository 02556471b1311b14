// Lays text out for a terminal. In a pipe, nothing is wrapped or styled.
import type picocolors from 'picocolors';
import { block, splitCode } from './escape.js';
import type { Terminal } from './terminal.js';

/** In a pipe there is no terminal. */
export interface Style extends Partial<Terminal> {
  paint: ReturnType<typeof picocolors.createColors>;
}

// Stands for a space at which no line may break. It is from the private use area, and one column wide.
const fixedSpace = '\uE000';
const bullet = /^ *([-*+•]|\d+[.)]) +/;

/** Wraps escaped text at the terminal's width. Every line is indented, so that none that a wrap starts can pass for ours. */
export function wrap(text: string, { columns, wrapAnsi }: Partial<Terminal>, indent = ''): string {
  if (columns === undefined || wrapAnsi === undefined) return text.replace(/^(?=.)/gm, indent);
  const rows: string[] = [];
  for (const row of text.split('\n')) {
    if (indent.length + row.length <= columns && /^[ -~]*$/.test(row)) {
      rows.push(row && indent + row);
      continue;
    }
    const lead = /^ */.exec(row)?.[0].slice(0, 12) ?? '';
    const hanging = (indent || '  ') + (indent && bullet.test(row) ? '  ' : '') + lead;
    const [first, ...rest] = wrapAnsi(row.trimStart(), Math.max(20, columns - hanging.length), { hard: true }).split(
      '\n',
    );
    rows.push(indent + lead + first, ...rest.map((piece) => hanging + piece));
  }
  return rows.join('\n');
}

/** A model's Markdown. In a terminal its marks become styles, its prose is wrapped, and its code is not. */
export function renderProse(text: string, style: Style, indent = ''): string {
  if (style.columns === undefined) return wrap(block(text), style, indent);
  const sections: string[] = [];
  let paragraph = '';
  const endParagraph = (): void => {
    const rows = styleMarks(paragraph, style).replace(/^\n|\n$/g, '');
    if (rows !== '') sections.push(wrap(rows, style, indent).replaceAll(fixedSpace, ' '));
    paragraph = '';
  };
  for (const piece of splitCode(block(text))) {
    if (piece.kind === 'block') {
      endParagraph();
      sections.push(piece.text.replace(/^.+/gm, (row) => `${indent}    ${style.paint.cyan(row)}`));
    } else paragraph += piece.kind === 'span' ? styleSpan(piece.text, style) : piece.text;
  }
  endParagraph();
  return sections.join('\n');
}

/** One escaped line, with its code in colour. */
export function styleCode(text: string, { paint }: Style): string {
  return paint.isColorSupported ? text.replace(/`([^`]+)`/g, (_, code) => paint.cyan(code)) : text;
}

function styleSpan(code: string, { paint, columns = 0 }: Style): string {
  const unbroken = code.length < columns / 2 ? code.replaceAll(' ', fixedSpace) : code;
  // Without colour, only the backticks tell code from prose.
  return paint.isColorSupported ? paint.cyan(unbroken) : `\`${unbroken}\``;
}

// Underscores, and stars inside a word, stay. They are more often code, as in __init__, than emphasis.
function styleMarks(text: string, { paint }: Style): string {
  return text
    .replace(/^#{1,6} +(.+)/gm, (_, heading) => paint.bold(heading))
    .replace(/(?<=^|[\s(])\*\*(?=[^\s*/])([^*\n]{1,200})(?<=[^\s/])\*\*(?!\w)/g, (_, words) => paint.bold(words))
    .replace(/(?<=^|\s)\*(\p{L}[\p{L} ]{0,80})(?<! )\*(?=$|[\s.,:;])/gmu, (_, words) => paint.italic(words))
    .replace(/^( *)[-*+] +/gm, '$1• ')
    .replace(/(?<=^|\s)\[([^\]\n]{1,200})\]\(([^)\s]{1,500})\)/g, '$1 ($2)');
}
