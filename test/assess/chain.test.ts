import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chainFinder } from '../../lib/assess/chain.js';

const paths = ['a', 'b', 'c', 'd'];
const sideOf = (version) => (version === 0 ? '' : `100644:${String(version * 2654435761).padEnd(40, '0')}`);
const entriesBetween = (from, to) =>
  paths.flatMap((path, index) =>
    from[index] === to[index] ? [] : { path, from: sideOf(from[index]), to: sideOf(to[index]) },
  );
const linkOf = (entries) => ({ review: { entries } });

function apply(state, { review }) {
  const next = new Map(state);
  for (const { path, from, to } of review.entries) {
    if (next.get(path) !== from) return null;
    next.set(path, to);
  }
  return next;
}

test('a chain is found exactly when trying every order finds one, and it leads from the base to the end', () => {
  const tree = fc.array(fc.nat(2), { minLength: 4, maxLength: 4 });
  const step = fc.array(
    fc.record({ path: fc.constantFrom(...paths), from: fc.nat(2), by: fc.integer({ min: 1, max: 2 }) }),
    { minLength: 1, maxLength: 2 },
  );
  let found = 0;
  fc.assert(
    fc.property(tree, tree, fc.array(step, { minLength: 6, maxLength: 22 }), (from, to, steps) => {
      const links = steps.map((edits) =>
        linkOf([
          ...new Map(
            edits.map(({ path, from, by }) => [path, { path, from: sideOf(from), to: sideOf((from + by) % 3) }]),
          ).values(),
        ]),
      );
      const [start, end] = [from, to].map(
        (versions) => new Map(paths.map((path, index) => [path, sideOf(versions[index])])),
      );
      const reachable = new Map([[String([...start]), start]]);
      for (const state of reachable.values()) {
        for (const next of links.map((link) => apply(state, link)).filter(Boolean))
          reachable.set(String([...next]), next);
      }
      const chain = chainFinder(links)({ entries: entriesBetween(from, to), side: (path) => end.get(path) });
      expect(chain !== null).toBe(reachable.has(String([...end])));
      if (chain) expect(chain.reduce(apply, start)).toEqual(end);
      found += Number(chain?.length > 2);
    }),
    { seed: 7, numRuns: 3000 },
  );
  expect(found).toBeGreaterThan(100);
});

test('wrong turns among 300 independent pieces of work do not exhaust the search', () => {
  const edit = (path, from, to) => ({ path, from: sideOf(from), to: sideOf(to) });
  const works = Array.from({ length: 300 }, (_, index) => [`a${index}`, `b${index}`]);
  const links = works.flatMap(([a, b]) =>
    [[edit(a, 0, 1), edit(b, 0, 1)], [edit(a, 1, 2)], [edit(a, 0, 2)]].map(linkOf),
  );
  const entries = [...works.map(([a]) => edit(a, 0, 2)), ...works.map(([, b]) => edit(b, 0, 1))];
  expect(chainFinder(links)({ entries, side: () => '' })).toHaveLength(600);
});
