import { MinimalReporter } from 'vitest/node';
import { isInSuite } from './suites.js';

/** Prints the failures, the tests that this machine could not run, and a short summary. */
export default class SummaryReporter extends MinimalReporter {
  // Vitest's own summary would count the other suite's tests as skipped.
  reportTestSummary(_files, errors) {
    const { provide, testNamePattern } = this.ctx.config;
    const modules = this.ctx.state.getTestModules();
    const all = modules.flatMap((module) => [...module.children.allTests()]);
    const tests = all.filter(({ fullName, tags }) => isInSuite(provide.suite, { name: fullName, tags }));
    const withState = (state) => tests.filter((test) => test.result().state === state);
    const passed = withState('passed').length;
    const failed = withState('failed').length;
    // A name pattern skips tests too, and those are no news.
    const skipped = testNamePattern ? [] : withState('skipped');
    const otherErrors = errors.length + modules.flatMap((module) => module.errors()).length;

    if (skipped.length > 0) this.log("Skipped, for want of Codex's sandbox or of a program:");
    for (const { fullName } of skipped) this.log(`  ${fullName}`);
    const counts = [`${passed} passed`, `${failed} failed`, `${skipped.length} skipped`];
    if (otherErrors > 0) counts.push(`${otherErrors} error(s) outside the tests`);
    this.log(`Tests: ${counts.join(', ')}, in ${Math.round((this.end - this.start) / 1000)} s.`);

    const leftOut = all.length - tests.length;
    const otherCommand = provide.suite === 'slow' ? 'npm test' : 'npm run test:slow';
    if (leftOut > 0) this.log(`\`${otherCommand}\` runs ${leftOut} more.`);
    // A run of a file that is wholly in the other suite must not look like a success.
    if (leftOut > 0 && passed + skipped.length === 0) process.exitCode = 1;
  }
}
