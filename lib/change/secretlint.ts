import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

// A `secretlint-disable` in the change must switch nothing off. The other three rules take a whole URL or key block
// for the secret, so patterns of our own stand in for them.
const scanners = rules
  .filter((rule) => !/-(filter-comments|basicauth|database-connection-string|privatekey)$/.test(rule.meta.id))
  .map((rule) => ({
    id: rule.meta.id,
    rule,
    options: rule.meta.id.endsWith('-aws') ? { enableIDScanRule: true } : {},
  }));

/** Runs secretlint's rules over a text. */
export async function lint(filePath: string, content: string): ReturnType<typeof lintSource> {
  return lintSource({
    source: { filePath, content, contentType: 'text' },
    options: { config: { rules: scanners }, noPhysicFilePath: true },
  });
}
