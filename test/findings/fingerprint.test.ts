import { describe, expect, test } from 'vitest';
import {
  allProbesOf,
  chooseProbes,
  findFingerprint,
  fingerprintOf,
  isDistinct,
  tokensOf,
} from '../../lib/findings/fingerprint.js';

describe('a fingerprint', () => {
  const fingerprint = fingerprintOf("charge(user, 'EUR', total)");

  test('is made of words and operators, without the punctuation that formatters change', () => {
    expect(tokensOf('if (größe >= 10) { say("hi", $x); }')).toEqual(['if', 'größe', '>', '=', '10', 'say', 'hi', '$x']);
  });

  test('contains no source, only a count of tokens and a hash', () => {
    expect(fingerprint).toMatch(/^4:[0-9a-z]{1,7}$/);
  });

  test('is found on each line where it starts, however it is laid out', () => {
    const file = ['start();', 'charge(', '  user,', '  "EUR",', '  total,', ');', "charge(user,'EUR',total);"];
    expect(findFingerprint(fingerprint, file)).toEqual([2, 7]);
  });

  test.each([
    ['another word', "charge(user, 'USD', total)"],
    ['another order', "charge(total, 'EUR', user)"],
    ['a longer name', "recharge(user, 'EUR', total)"],
  ])('is not found in code with %s', (_, line) => {
    expect(findFingerprint(fingerprint, [line])).toEqual([]);
  });
});

test('many searches of one file find the same as the first few', () => {
  const file = Array.from({ length: 200 }, (_, index) => `charge(order${index % 100});`);
  for (let index = 0; index < 100; index++) {
    expect(findFingerprint(fingerprintOf(`charge(order${index})`), file)).toEqual([index + 1, index + 101]);
  }
});

test.each(['const total =', 'return null;', 'if err != nil {', 'console.log(result);', 'requireAdmin();'])(
  '%s is too common or too short to identify code by',
  (line) => {
    expect(isDistinct(line)).toBe(false);
  },
);

test('a probe is found among those of the same code in another layout', () => {
  const probes = chooseProbes(["charge(customer, 'EUR', total)"], 2);
  expect(probes).toHaveLength(2);
  expect(allProbesOf(['await charge(', '  customer,', '  "EUR",', '  total,', ');'])).toEqual(
    expect.arrayContaining(probes),
  );
});
