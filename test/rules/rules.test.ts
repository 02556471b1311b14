import { expect, test } from 'vitest';
import { sandboxTest, setUp } from '../support/setup.js';

const instructions = (frontMatter, text) => `---\n${frontMatter}\n---\n${text}\n`;

test("the base's rules for the changed paths go to the reviewer, each text once, and the report names them", async () => {
  const applying = {
    'AGENTS.md': 'RULE-agents',
    'REVIEW.md': 'RULE-review',
    '.cursor/BUGBOT.md': 'RULE-bugbot',
    '.github/copilot-instructions.md': 'RULE-copilot',
    '.github/instructions/a.instructions.md': instructions('applyTo: "docs/**, **/*.{js,ts}"', 'RULE-globs'),
    '.github/instructions/b.instructions.md': `\uFEFF${instructions('applyTo: **/*.ts # bare', 'RULE-windows').replaceAll('\n', '\r\n')}`,
    '.github/instructions/deep/c.instructions.md': instructions(
      "applyTo:\n  - 'src/**'\nexcludeAgent: coding-agent",
      'RULE-list',
    ),
    'src/CLAUDE.md': 'RULE-claude',
    'src/.cursor/BUGBOT.md': 'RULE-nested',
  };
  const others = {
    'CLAUDE.md': 'RULE-shadowed',
    'src/REVIEW.md': 'RULE-review\r\n',
    'web/AGENTS.md': 'RULE-elsewhere',
    '.github/instructions/d.instructions.md': instructions('applyTo: "**/*.py"', 'RULE-python'),
    '.github/instructions/e.instructions.md': instructions(
      'applyTo: "**"\nexcludeAgent: ["code-review"]',
      'RULE-excluded',
    ),
    '.github/instructions/f.instructions.md': 'RULE-unscoped',
  };
  const world = await setUp({ files: { ...applying, ...others } });
  world.commit({ 'src/a.ts': '1\n' });
  const result = await world.review();
  expect(result.change.rules).toEqual(Object.keys(applying));
  expect(world.model.requests[0].text.match(/RULE-\w+/g)).toEqual(
    Object.values(applying).map((text) => /RULE-\w+/.exec(text)[0]),
  );
  expect((await world.cli(['show'])).stdout).toContain('Rules: AGENTS.md, REVIEW.md');

  world.commit({ 'REVIEW.md': 'RULE-own\n' });
  expect((await world.review('--full')).engine).toBe('inline');
  expect(world.model.requests.at(-1).prompt.split('DIFF_START')[0]).toMatch(/^(?!.*RULE-own).*RULE-review/s);
});

sandboxTest('25 KB of rules leave the native engine in play', async () => {
  const world = await setUp({ files: { 'AGENTS.md': `${'Keep "é" in mind.\n'.repeat(1500)}LAST-RULE` } });
  world.commit({ 'a.js': '1\n' });
  expect([(await world.review()).engine, world.model.requests[0].text.includes('LAST-RULE')]).toEqual(['native', true]);
});
