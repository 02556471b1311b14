import { describe, expect, test } from 'vitest';
import {
  addsMostOf,
  findSnippet,
  repeatsEdit,
  sampleEdit,
  tokensOf,
  toSnippet,
} from '../../lib/findings/fingerprint.js';

describe('a snippet', () => {
  const snippet = toSnippet("charge(user, 'EUR', total)");

  test('is made of words and operators, without the punctuation that formatters change', () => {
    expect(tokensOf('if (größe >= 10) { say("hi", $x); }')).toEqual(['if', 'größe', '>', '=', '10', 'say', 'hi', '$x']);
  });

  test('contains no source, only a count of tokens and a hash', () => {
    expect(snippet).toMatch(/^4:[0-9a-z]{1,7}$/);
  });

  test('is found on each line where it starts, however it is laid out', () => {
    const file = ['start();', 'charge(', '  user,', '  "EUR",', '  total,', ');', "charge(user,'EUR',total);"];
    expect(findSnippet(snippet, file)).toEqual([2, 7]);
  });

  test.each([
    ['another word', "charge(user, 'USD', total)"],
    ['another order', "charge(total, 'EUR', user)"],
    ['a longer name', "recharge(user, 'EUR', total)"],
  ])('is not found in code with %s', (_, line) => {
    expect(findSnippet(snippet, [line])).toEqual([]);
  });
});

describe('the sample of an edit', () => {
  const [first, last] = ['const order = load(id);', 'return receiptFor(order);'];
  const charge = 'charge(order.user, order.total);';
  const guard = 'requireAdmin(request.user);';

  test('has an added line', () => {
    expect(sampleEdit([first, last], [first, charge, last])).toEqual([toSnippet(charge)]);
  });

  test('has a removed line, marked "-", and the two lines that now meet', () => {
    const sample = sampleEdit([first, guard, last], [first, last]);
    expect(new Set(sample)).toEqual(new Set([`-${toSnippet(guard)}`, toSnippet(`${first}\n${last}`)]));
  });

  test('has a replaced line, marked "~"', () => {
    expect(sampleEdit([first, guard, last], [first, charge, last])).toEqual([
      toSnippet(charge),
      `~${toSnippet(guard)}`,
    ]);
  });

  test('leaves out a line that is too short to recognise', () => {
    expect(sampleEdit([first, last], [first, 'else', last])).not.toContain(toSnippet('else'));
  });

  test('is empty where only the layout changed', () => {
    expect(sampleEdit([first, charge], [first, 'charge(', '  order.user,', '  order.total,', ');'])).toEqual([]);
  });

  test('has at most 12 added lines', () => {
    const added = Array.from({ length: 100 }, (_, index) => `register(handler${index});`);
    expect(sampleEdit([], added)).toHaveLength(12);
  });

  describe('is recognised', () => {
    const added = [charge, 'notify(order.user.email);', 'archive(order.id, today);'];
    const sample = sampleEdit([first, last], [first, ...added, last]);

    test('in the same file by one of its lines', () => {
      expect(repeatsEdit(sample, [first, last], [first, charge, last])).toBe(true);
    });

    test('in an edit that cuts out the line that it replaced', () => {
      const replacement = sampleEdit([first, guard, last], [first, charge, last]);
      expect(repeatsEdit(replacement, [first, guard, last], [first, last])).toBe(true);
    });

    test('in another file only by most of its lines', () => {
      expect(addsMostOf(sample, [], added.slice(0, 2))).toBe(true);
      expect(addsMostOf(sample, [], added.slice(0, 1))).toBe(false);
    });

    test('neither in other work nor in lines that were there before', () => {
      expect(repeatsEdit(sample, [first, last], [first, guard, last])).toBe(false);
      expect(repeatsEdit(sample, added, [guard, ...added])).toBe(false);
    });
  });
});
