// Starting Node and loading the command is a quarter of a review, and most of a status. The command does no more for
// these two than parse its flags, call the library and print the result, so most tests can do without that start.
import { createProgram } from '../../lib/cli/program.js';

/** Has a checkout's `review` and `status` call the built library. Its `cli` and `json` still start the command. */
export function useLibrary(checkout) {
  let isBusy = false;

  async function run(args) {
    const { name, words, options, flags } = parse(args);
    // Runs that overlap must be processes of their own, and only the command has flags such as --background.
    if (isBusy || Object.keys(flags).length > 0) return checkout.json(args);
    isBusy = true;
    try {
      const library = await import('../../dist/index.js');
      const focus = name === 'review' ? { focus: words.join(' ') } : {};
      const result = await library[name]({ ...options, ...focus, ...checkout.context });
      return { ...JSON.parse(JSON.stringify(result)), code: library.exitCodeOf(result) };
    } finally {
      isBusy = false;
    }
  }

  checkout.review = (...args) => run(['review', ...args]);
  checkout.status = (...args) => run(['status', ...args]);
  return checkout;
}

function parse(args) {
  const invocations = [];
  createProgram((invocation) => invocations.push(invocation)).parse(args, { from: 'user' });
  return invocations[0];
}
