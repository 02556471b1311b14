// Opens a log that an earlier build wrote, together with the git history behind it.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setUp } from './setup.js';
import { projectRoot } from './world.js';

const folderOf = (format) => join(projectRoot, `test/log/format-${format}`);

export async function worldWithLog(format) {
  const world = await setUp({ files: null });
  const history = readFileSync(join(folderOf(format), 'history.fast-export'));
  await world.exec('git', ['fast-import', '--quiet'], { input: history });
  world.git('reset', '-q', '--hard');
  world.addRemote();
  cpSync(folderOf(format), join(world.state, 'projects/team-project'), { recursive: true });
  return world;
}

/** What `status` said of each branch, in the build that wrote the log. */
export const storedStatuses = (format) => JSON.parse(readFileSync(join(folderOf(format), 'statuses.json'), 'utf8'));

/** The log's complete lines, as they are stored. */
export const storedRecords = (world) =>
  world
    .logText()
    .match(/^.*"checksum":"\w+"\}\}$/gm)
    .map((line) => JSON.parse(line));
