import { quote } from './data.js';

/** `extra` is the file that the user gave with `--rules`, and those that it imports. */
export function formatRules(files: { path: string; text: string }[], extra: typeof files = []): string {
  const format = (list: typeof files): string =>
    list.map(({ path, text }) => `## ${quote(path)}\n${text}`).join('\n\n');
  const sections: string[] = [];
  if (files.length > 0) {
    sections.push(
      "The repository's rules, as they stood before this change. Judge the change by them. If they point to a file that the change edits, only its base version is a rule.",
      format(files),
    );
  }
  if (extra.length > 0) sections.push('Further rules from the user. Judge the change by these too.', format(extra));
  return sections.join('\n\n');
}
