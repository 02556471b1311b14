// Text from the model, the repository and the user passes through here on its way out.

const invisible = /(?![\t\n])[\p{Cc}\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out whatever could move a cursor, reorder a line or issue a command to a CI runner. */
export function plain(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(invisible, toEscape)
    .replace(/##(?=\[|vso\[|teamcity\[)/gi, '## ');
}

/** Also keeps the text from passing for a line of ours. */
export function block(text: string): string {
  return plain(text)
    .replace(/\b(GATE|CODEX SAYS|CROSS-MODEL ANALYSIS)(?=:| \()/g, '$1 ')
    .replace(
      /^(?=[^\S\n]*(::|\u2550|(Recommendation|Note|Omitted|Masked|Dismissed|Reused|Base|Findings|Rules|Access|Diff only|Full report|Next):))/gm,
      '> ',
    );
}

export function line(text: string): string {
  return block(text.replace(/\s+/g, ' ').trim());
}

/** Code stays code. No other markup, link, image, mention or reference survives. */
export function markdown(text: string): string {
  const pieces = splitCode(block(text)).map(({ kind, text: piece }, index) => {
    if (kind === 'span') return markdownCode(piece);
    if (kind === 'block') return `${fenceFor(piece, 3)}\n${piece}\n${fenceFor(piece, 3)}`;
    // At the start of a line, "/" is a GitLab quick action, and an indent would make code of our own backticks.
    return piece
      .replace(index === 0 ? /^[ \t]+/gm : /(?<=\n)[ \t]+/g, '')
      .replace(/[\\`*_[\]<>#|~&$]|^[-+=/]/gm, '\\$&')
      .replace(/@|[#!](?=\d)|:(?=\/\/)|\bwww(?=\.)/g, '$&\u200b');
  });
  // Even as code, nothing may read as one of the markers in our comments.
  return pieces.join('').replace(/<!(?=--\s*codex-review)/g, '$&\u200b');
}

// A fenced block, or a span within one line. Both are bounded, so that stray backticks cost no more than a pass.
const code =
  /^ {0,8}(`{3,9})[\w+#.-]*[ \t]*\n([\s\S]{0,8000}?)\n {0,8}\1[ \t]*$|(?<!`)(`{1,9})(?!`)(.{1,500}?)(?<!`)\3(?!`)/gm;

export function splitCode(text: string): { kind: 'prose' | 'span' | 'block'; text: string }[] {
  const pieces: ReturnType<typeof splitCode> = [];
  let copied = 0;
  for (const match of text.matchAll(code)) {
    const [whole, , lines, , span] = match;
    if (span?.trim() === '') continue;
    pieces.push({ kind: 'prose', text: text.slice(copied, match.index) });
    pieces.push(span === undefined ? { kind: 'block', text: lines ?? '' } : { kind: 'span', text: span });
    copied = match.index + whole.length;
  }
  return [...pieces, { kind: 'prose', text: text.slice(copied) }];
}

export function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function markdownCode(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 ? ' ' : '';
  return fence + padding + line(text) + padding + fence;
}

export function html(text: string): string {
  return plain(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** The same for a model's words, whose code stays code. */
export function htmlWords(text: string): string {
  const tags = { prose: '', span: 'code', block: 'pre' };
  return splitCode(plain(text))
    .map(({ kind, text: piece }) => (tags[kind] ? `<${tags[kind]}>${html(piece)}</${tags[kind]}>` : html(piece)))
    .join('');
}

/** JSON that is safe in a terminal and a CI log, and parses to the same value. */
export function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)
    .replace(invisible, toEscape)
    .replace(/#(?=#\w*\[)/g, toEscape)}\n`;
}

function toEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
