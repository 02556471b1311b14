// Which files hold a team's rules, for us and for the other tools that it uses.
import { posix } from 'node:path';

/** A rules file, and how its front matter limits it to some paths. */
export interface Candidate {
  path: string;
  /** The folder to which its globs are relative. */
  folder: string;
  scope: 'copilot' | 'claude' | 'cursor' | null;
}

// Of each list, a folder's first file counts.
const namedFiles = [
  ['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md'],
  ['.claude/CLAUDE.md'],
  ['REVIEW.md'],
  ['.cursor/BUGBOT.md'],
  ['.cursorrules'],
  ['.github/copilot-instructions.md'],
];
const scopedFiles = [
  { scope: 'copilot', pattern: /^()\.github\/instructions\/.*\.instructions\.md$/ },
  { scope: 'claude', pattern: /^(|.*\/)\.claude\/rules\/.*\.md$/ },
  { scope: 'cursor', pattern: /^(|.*\/)\.cursor\/rules\/.*\.mdc?$/ },
] as const;

/** The rules files of the changed paths' folders, outermost first. */
export function findCandidates(paths: ReadonlyMap<string, unknown>, changed: string[]): Candidate[] {
  const folders = new Set(['.']);
  for (const path of changed) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  const scoped = Map.groupBy(
    [...paths.keys()].flatMap((path) => asScoped(path) ?? []),
    ({ folder }) => folder,
  );

  const candidates: Candidate[] = [];
  const depthOf = (folder: string): number => (folder === '.' ? 0 : folder.length);
  for (const folder of [...folders].sort((a, b) => depthOf(a) - depthOf(b))) {
    for (const names of namedFiles) {
      const path = names.map((name) => posix.join(folder, name)).find((candidate) => paths.has(candidate));
      if (path !== undefined) candidates.push({ path, folder, scope: null });
    }
    candidates.push(...(scoped.get(folder) ?? []));
  }
  return candidates;
}

/** Whether a file at this path is read as rules. */
export function isRulesFile(path: string): boolean {
  const lower = `/${path.toLowerCase()}`;
  return namedFiles.flat().some((name) => lower.endsWith(`/${name.toLowerCase()}`)) || asScoped(path) !== undefined;
}

/** Whether Codex, or a reviewer that reads the file, could take it for instructions. */
export function isInstructionFile(path: string): boolean {
  return (
    isRulesFile(path) ||
    /(^|\/)(SKILL\.md|\.codex-review\.toml|[^/]*\.instructions\.md)$|^\.(codex|agents)\//i.test(path)
  );
}

function asScoped(path: string): Candidate | undefined {
  if (!path.endsWith('.md') && !path.endsWith('.mdc')) return undefined;
  for (const { scope, pattern } of scopedFiles) {
    const prefix = pattern.exec(path)?.[1];
    if (prefix !== undefined) return { path, folder: prefix.slice(0, -1) || '.', scope };
  }
  return undefined;
}
