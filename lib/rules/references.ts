// A rules file often only points to another: `@CLAUDE.md`, or "follow the [style guide](docs/style.md)".
import { posix } from 'node:path';
import { isRulesFile } from './locate.js';

const code = /^(```|~~~).*?^\1|`[^`\n]*`/gms;
const importPattern = /(?<=^|[\s(*])@((?:\\ |[^\s*])+)/g;
// An inline link, or the definition of a reference.
const linkPattern = /\[([^\]\n]{0,200})\](?:\(|: *)(?:<([^>\n]+)>|([^\s)]+))/g;
// Agents' files also link to READMEs and long manuals, which are no rules and would be paid for in every request.
const ruleWords =
  /(?<![a-z])(rule|style|convention|guideline|standard|practice|polic(y|ies)|checklist|review|contributing|instruction)/i;
// A file this short is nothing but a pointer, so all of its links lead to rules.
const longestPointer = 400;

/** The files of the repository that a rules file imports, or links to as further rules. `exists` tells the files. */
export function findReferences(path: string, text: string, exists: (path: string) => boolean): string[] {
  const resolve = (targets: string[]): string[] => {
    // Links are often written from the root, although Markdown means them from the file's folder.
    const paths = targets.flatMap((target) => [
      target.startsWith('/') ? '' : posix.join(posix.dirname(path), target),
      posix.normalize(target).replace(/^\//, ''),
    ]);
    return paths.filter(exists).slice(0, 1);
  };

  const found: string[] = [];
  for (const [, written = ''] of text.replace(code, ' ').matchAll(importPattern)) {
    const target = written.replaceAll('\\ ', ' ').replace(/#.*/, '');
    // A sentence can end right after the name.
    found.push(...resolve([target, target.replace(/[.,;:!?)]+$/, '')]));
  }
  for (const [, label = '', bracketed, plain = ''] of text.matchAll(linkPattern)) {
    // Cursor writes its links as mdc:path.
    const target = (bracketed ?? plain).replace(/^mdc:|#.*/g, '').replaceAll('%20', ' ');
    const [linked] = /\.(mdc?|markdown|txt|rst)$/i.test(target) ? resolve([target]) : [];
    if (linked === undefined) continue;
    if (text.length <= longestPointer || isRulesFile(linked) || ruleWords.test(`${label} ${linked}`))
      found.push(linked);
  }
  return found;
}
