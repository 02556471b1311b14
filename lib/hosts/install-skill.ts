import { join } from 'node:path';
import skillPage from '../../plugin/skills/codex-review/SKILL.md?raw';
import challengePage from '../../sections/challenge.md?raw';
import consultPage from '../../sections/consult.md?raw';
import manifest from '../../sections/manifest.json' with { type: 'json' };
import reviewPage from '../../sections/review.md?raw';
import { Problem } from '../schema/reasons.js';
import { readIfPresent, userHome } from '../util/files.js';
import { claudeFolder, type Edit, type Installation } from './installation.js';

const files = {
  'SKILL.md': skillPage,
  'sections/review.md': reviewPage,
  'sections/challenge.md': challengePage,
  'sections/consult.md': consultPage,
  'sections/manifest.json': `${JSON.stringify(manifest, null, 2)}\n`,
};

/** Between them, the two folders are read by Claude Code, Codex, Cursor, Gemini CLI, Copilot and opencode. */
export function planSkill(installation: Installation, wanted: boolean): Edit[] {
  const hosts = [claudeFolder(installation), join(installation.projectRoot ?? userHome(installation.env), '.agents')];
  return hosts.flatMap((host) => {
    const folder = join(host, 'skills', 'codex-review');
    const isOthers = readIfPresent(join(folder, 'SKILL.md'))?.includes('installed-by: codex-review') === false;
    if (isOthers && wanted)
      throw new Problem(
        'usage',
        `${folder} holds another skill of the same name.`,
        'Move it away, then install again.',
      );
    return isOthers
      ? []
      : Object.entries(files).map(([name, content]) => ({
          path: join(folder, name),
          content: wanted ? content : null,
        }));
  });
}
