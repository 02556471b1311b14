/** Names each test that this machine could not run. */
export default class SkippedReporter {
  onInit(vitest) {
    this.isFiltered = Boolean(vitest.config.testNamePattern);
  }

  onTestRunEnd(modules) {
    const names = modules.flatMap((module) => [...module.children.allTests('skipped')].map((test) => test.fullName));
    if (names.length === 0 || this.isFiltered) return;
    console.log(
      `Skipped, for want of Codex's sandbox or of a program:\n${names.map((name) => `  ${name}\n`).join('')}`,
    );
  }
}
