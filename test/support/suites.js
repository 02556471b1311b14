/**
 * Whether a run includes a test. Each test is in the suite `slow` or else in `main`, and `all` has both.
 * The tests of a matrix share their options, so the halves for the oldest Codex and for its native reviewer are known by name.
 */
export function isInSuite(suite, { name, tags = [] }) {
  const isSlow = tags.includes('slow') || /\boldest\b|^'?native'? engine on\b/.test(name);
  return suite === 'all' || suite === (isSlow ? 'slow' : 'main');
}
