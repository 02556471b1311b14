import { maskerFor } from '../change/secrets.js';
import { planReadList } from '../codex/readable.js';
import { readStandingInstructions } from '../codex/settings.js';
import type { Preview } from '../schema/preview.js';
import type { Access } from '../schema/result.js';
import type { FolderContent } from './folder.js';
import { privateFolders, type ReviewerOptions } from './setup.js';

/** For a dry run: what reaches the provider beside our prompts. */
export async function disclose(
  { context, checkout, read, profile }: ReviewerOptions,
  content: FolderContent,
  access: Access,
): Promise<Pick<Preview, 'also_sent' | 'readable'>> {
  const standing = readStandingInstructions({ env: context.env, profile });
  const mask = await maskerFor(standing.map(({ text }) => text));
  const also_sent = standing.map(({ source, text }) => ({
    source: mask(text) === text ? source : `${source}, whose secret is masked only here`,
    text: mask(text),
  }));
  if (content.kind === 'nothing') return { also_sent, readable: [] };

  const copy = `a copy of ${content.kind === 'commits' ? 'the content and its base' : 'this folder'}, without secret files`;
  const dependencies = content.kind === 'commits' ? content.dependencies.map(({ target }) => target) : [];
  if (access === 'files') return { also_sent, readable: [copy, ...dependencies] };

  const { readable } = planReadList({
    env: context.env,
    root: checkout.project.home,
    private: privateFolders(checkout),
    mustRead: [...dependencies, ...read],
  });
  return { also_sent, readable: [copy, "the system's folders and Codex itself", ...readable] };
}
