import { maskerFor } from '../change/secrets.js';
import { planAccess } from '../codex/readable.js';
import { readStandingInstructions } from '../codex/settings.js';
import type { Preview } from '../schema/preview.js';
import type { Material, Setting } from './reviewer.js';

/** For a dry run: what reaches the provider beside our prompts. */
export async function disclose(
  { job, place, read }: Setting,
  material: Material,
): Promise<Pick<Preview, 'also_sent' | 'readable'>> {
  const standing = readStandingInstructions(job.env);
  const mask = await maskerFor(standing.map(({ text }) => text));
  const also_sent = standing.map(({ source, text }) => ({
    source: mask(text) === text ? source : `${source}, whose secret is masked only here`,
    text: mask(text),
  }));
  if (material.kind === 'nothing') return { also_sent, readable: [] };

  const wanted = [...(material.kind === 'commits' ? material.dependencies.map(({ target }) => target) : []), ...read];
  const { readable } = planAccess({
    env: job.env,
    root: place.project.home,
    private: [place.root, place.project.home],
    wanted,
  });
  const copy = `a copy of ${material.kind === 'commits' ? 'the content and its base' : 'this folder'}, without secret files`;
  return { also_sent, readable: [copy, "the system's folders and Codex itself", ...readable] };
}
