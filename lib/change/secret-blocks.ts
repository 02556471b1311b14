// Secrets that are known by the block in which they stand, and not by a name on their own line.
import { isLiteral } from './secret-values.js';

/** A secret at its place in a text. */
export interface Match {
  start: number;
  value: string;
  rule: string;
}

/** Only the Base64 that follows the BEGIN line, however it is quoted, escaped or commented. */
export function matchPrivateKeys(text: string): Match[] {
  const blocks = text.matchAll(/-----BEGIN[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----)[\s\S]){0,16000}/g);
  return [...blocks].flatMap((block) => {
    const runs = [
      ...block[0].matchAll(/(?<!\\)(?:[A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]{8,}={0,2}(?=(?:\s|\\[rn])*$))/g),
    ];
    // A short run is the key's last line.
    // Code that only names the marker has long names and a last word too, but no key before them.
    const isKey = (run: string): boolean => run.length >= 40 && /[\d+/]|[A-Z]{4}/.test(run);
    const hasKey = runs.some(([run]) => isKey(run));
    return runs
      .filter(([run]) => hasKey && (run.length < 40 || isKey(run)))
      .map((run) => ({ rule: 'privatekey', value: run[0], start: block.index + run.index }));
  });
}

const secretKind = /^[ \t]*(?:- )?kind:[ \t]*["']?Secret["']?[ \t]*(?:#.*)?\r?$/m;
const dataHeading = /^[ \t]*(?:- )?(?:data|stringData):[ \t]*(?:#.*)?\r?$/;
const dataEntry = /^([ \t]*["']?[\w.-]+["']?:[ \t]+["']?)([\w!@#$%^&*+=/.~?:,-]{4,})["']?(?:[ \t]+#.*)?[ \t]*\r?$/;

/** The values under `data` and `stringData` in each YAML document that describes a Kubernetes Secret. */
export function matchKubernetesSecrets(text: string): Match[] {
  const matches: Match[] = [];
  let offset = 0;
  for (const document of text.split(/^(?=---)/m)) {
    if (secretKind.test(document)) {
      for (const match of matchDataValues(document)) matches.push({ ...match, start: offset + match.start });
    }
    offset += document.length;
  }
  return matches;
}

function matchDataValues(document: string): Match[] {
  const matches: Match[] = [];
  let headingIndent: number | null = null;
  let offset = 0;
  for (const line of document.split('\n')) {
    const indent = line.search(/[^\s-]/);
    const isBlankOrComment = indent < 0 || line[indent] === '#';
    if (headingIndent !== null && !isBlankOrComment && indent <= headingIndent) headingIndent = null;

    const [, before, value] = (headingIndent !== null && dataEntry.exec(line)) || [];
    if (before && value && isSecretValue(value))
      matches.push({ rule: 'password', value, start: offset + before.length });
    if (dataHeading.test(line)) headingIndent = indent;
    offset += line.length + 1;
  }
  return matches;
}

// A Secret often has settings beside its passwords, and the reviewer must see one that turns TLS off.
function isSecretValue(value: string): boolean {
  return isLiteral(value) || value.includes('://');
}
