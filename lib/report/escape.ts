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
      /^(?=[^\S\n]*(::|\u2550|(Recommendation|Note|Omitted|Masked|Dismissed|Reused|Base|Findings|Blocking|Rules|Diff only|Full report):))/gm,
      '> ',
    );
}

export function line(text: string): string {
  return block(text.replace(/\s+/g, ' ').trim());
}

/** No markup, link, image, mention or reference survives. */
export function markdown(text: string): string {
  // At the start of a line, "/" is a GitLab quick action.
  return block(text)
    .replace(/[\\`*_[\]<>#|~&$]|^[-+=/]/gm, '\\$&')
    .replace(/@|[#!](?=\d)|:(?=\/\/)|\bwww(?=\.)/g, '$&\u200b');
}

export function markdownCode(text: string): string {
  const fence = '`'.repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)));
  const padding = fence.length > 1 ? ' ' : '';
  return fence + padding + line(text) + padding + fence;
}

export function html(text: string): string {
  return plain(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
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
