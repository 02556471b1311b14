/**
 * Whether a run includes a test. Each test is in the suite `slow` or else in `main`, and `all` has both.
 * The tests of a matrix of Codex versions share their options, so the oldest half is known by its name.
 */
export function isInSuite(suite, { name, tags = [] }) {
  const isSlow = tags.includes('slow') || /\boldest\b/.test(name);
  return suite === 'all' || suite === (isSlow ? 'slow' : 'main');
}
