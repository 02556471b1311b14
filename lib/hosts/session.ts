// Finds the checkouts that an agent's session works in.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { openTurn, type Turn } from '../commands/turn.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { uniqueBy } from '../util/collections.js';

export interface Session {
  turns: Turn[];
  /** Why some checkouts are not watched. */
  problems: Problem[];
}

// Each checkout is frozen at every prompt, so a session in a home folder cannot have them all watched.
const mostCheckouts = 20;
const deepest = 3;
const mostFolders = 2000;

/** The checkout that each folder is in, or else those below it. */
export async function openSession(id: string, folders: string[], caller: Caller): Promise<Session> {
  const session: Session = { turns: [], problems: [] };
  const open = async (cwd: string, mayDescend: boolean): Promise<void> => {
    try {
      session.turns.push(await openTurn(id, { ...caller, cwd }));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.reason !== 'not_a_repository') session.problems.push(error);
      else if (mayDescend) await Promise.all(findCheckoutsBelow(cwd, session).map((root) => open(root, false)));
    }
  };
  await Promise.all([...new Set(folders)].map((folder) => open(folder, true)));
  const turns = uniqueBy(session.turns, ({ root }) => root).sort((a, b) => a.root.localeCompare(b.root));
  return { ...session, turns };
}

function findCheckoutsBelow(top: string, session: Session): string[] {
  const roots: string[] = [];
  let level = [top];
  for (let depth = 1; depth <= deepest; depth++) {
    const folders = Map.groupBy(level.flatMap(listFolders).slice(0, mostFolders), (folder) =>
      existsSync(join(folder, '.git')),
    );
    roots.push(...(folders.get(true) ?? []));
    level = folders.get(false) ?? [];
  }
  if (roots.length <= mostCheckouts) return roots;
  const message = `${top} has ${roots.length} repositories below it, which is more than ${mostCheckouts}, so the hook watches none.`;
  session.problems.push(new Problem('usage', message, 'Start the session nearer to your work.'));
  return [];
}

function listFolders(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    const wanted = entries.filter(
      (entry) => entry.isDirectory() && !/^(\.|node_modules$|Library$|AppData$)/.test(entry.name),
    );
    return wanted.map(({ name }) => join(folder, name));
  } catch {
    // A folder that we may not list has nothing that the agent could edit.
    return [];
  }
}
