import { describe, expect, test } from 'vitest';
import { containsEdit, sampleEdit } from '../../lib/findings/edit-sample.js';
import { fingerprintOf } from '../../lib/findings/fingerprint.js';
import { lines, Repository } from '../gate/memory/repository.js';

const first = 'const order = load(id);';
const last = 'return receiptFor(order);';
const charge = 'charge(order.user, order.total);';
const guard = 'requireAdmin(request.user);';

const sampleOf = (before: string[], after: string[]) =>
  sampleEdit({ path: 'app.js', from: '100644:old', to: '100644:new' }, before, after);

function rangeOf(before: string[], after: string[], path = 'app.js') {
  const repo = new Repository({ [path]: lines(...before) });
  repo.write({ [path]: lines(...after) });
  return repo.range();
}

describe('the sample of an edit', () => {
  test('has an added line', () => {
    expect(sampleOf([first, last], [first, charge, last])).toMatchObject({
      added: [fingerprintOf(charge)],
      removed: [],
    });
  });

  test('has a removed line, and the two lines that now meet', () => {
    expect(sampleOf([first, guard, last], [first, last])).toMatchObject({
      added: [fingerprintOf(`${first}\n${last}`)],
      removed: [fingerprintOf(guard)],
    });
  });

  test('tells a replaced line from a removed one', () => {
    expect(sampleOf([first, guard, last], [first, charge, last])).toMatchObject({
      removed: [],
      replaced: [fingerprintOf(guard)],
    });
  });

  test('has a line of one word only together with its neighbours', () => {
    const { added } = sampleOf([first, last], [first, 'requireAdmin();', last]);
    expect(new Set(added)).toEqual(new Set([`${first} requireAdmin`, `requireAdmin ${last}`].map(fingerprintOf)));
  });

  test('is empty where only the layout changed', () => {
    const sample = sampleOf([first, charge], [first, 'charge(', '  order.user,', '  order.total,', ');']);
    expect(sample).toMatchObject({ added: [], removed: [], replaced: [] });
  });

  test('has at most 12 added lines', () => {
    const added = Array.from({ length: 100 }, (_, index) => `register(handler${index});`);
    expect(sampleOf([], added).added).toHaveLength(12);
  });
});

describe('an edit is recognised', () => {
  const added = [charge, 'notifyCustomer(orderNumber);', 'archive(order.id, today);'];
  const sample = sampleOf([first, last], [first, ...added, last]);

  test('in the same file by one of its lines', () => {
    expect(containsEdit(rangeOf([first, last], [first, charge, last]), sample)).toBe(true);
  });

  test('by a line that it removed', () => {
    const removal = sampleOf([first, guard, last], [first, last]);
    expect(containsEdit(rangeOf([charge, guard], [charge]), removal)).toBe(true);
  });

  test('in an edit that deletes the line that it replaced, but not in one that replaces it differently', () => {
    const replacement = sampleOf([first, guard, last], [first, charge, last]);
    expect(containsEdit(rangeOf([first, guard, last], [first, last]), replacement)).toBe(true);
    expect(containsEdit(rangeOf([first, guard, last], [first, 'requireOwner(request.user);', last]), replacement)).toBe(
      false,
    );
  });

  test('in another file only by most of its lines', () => {
    expect(containsEdit(rangeOf([], added.slice(1), 'other.js'), sample)).toBe(true);
    expect(containsEdit(rangeOf([], added.slice(1, 2), 'other.js'), sample)).toBe(false);
  });

  test('neither in other work nor in lines that were there before', () => {
    expect(containsEdit(rangeOf([first, last], [first, guard, last]), sample)).toBe(false);
    expect(containsEdit(rangeOf(added, [guard, ...added]), sample)).toBe(false);
  });
});
