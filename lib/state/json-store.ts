import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type * as z from 'zod';
import { listIfPresent, readIfPresent } from '../util/files.js';
import { parseJson } from '../util/json.js';
import { replaceFile } from '../util/replace-file.js';
import { type Project, privateFolder } from './project.js';

/** Small JSON files beside the log: finished parts, conversations, background runs. */
export interface JsonStore<Note> {
  path: (name: string) => string;
  /** Undefined for a note that is missing or unreadable. Each can be done without. */
  read: (name: string) => Note | undefined;
  names: () => string[];
  write: (name: string, note: Note) => void;
  remove: (name: string) => void;
}

export function openJsonStore<Note>(
  project: Project,
  topic: 'parts' | 'conversations' | 'runs' | 'sync' | 'proposals',
  schema: z.ZodType<Note>,
): JsonStore<Note> {
  const path = (name: string): string => join(project.folder, topic, `${name}.json`);
  return {
    path,
    read: (name) => {
      const bytes = readIfPresent(path(name));
      return bytes ? schema.safeParse(parseJson(bytes.toString())).data : undefined;
    },
    names: () => listIfPresent(join(project.folder, topic)).flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []),
    write: (name, note) => {
      privateFolder(join(project.folder, topic));
      replaceFile(path(name), JSON.stringify(note), { mode: 0o600, fsync: false });
    },
    remove: (name) => rmSync(path(name), { force: true }),
  };
}
