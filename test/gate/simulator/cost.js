// The ceilings on what the model is asked.
import assert from 'node:assert/strict';

/**
 * A change goes to the model a second time only if a reviewer has since said something new about a finding, or left
 * one unanswered. `sent` lists the files that the reviewer was shown, and is null if it was not called.
 */
export function checkCallWasNeeded(world, change, { sent, isPlain }) {
  if (!isPlain) return;
  world.tally.reviews++;
  if (sent === null) return;
  world.tally.calls++;
  const last = world.asked.get(change.key);
  const since = world.log.records.slice(last ?? 0, -1);
  const hasNews = since.some(
    ({ unanswered, changeKey }, index) => unanswered.length > 0 || (index > 0 && changeKey !== change.key),
  );
  assert.ok(last === undefined || hasNews, 'The same change was sent to the model again for no reason');
  world.asked.set(change.key, world.log.records.length - 1);
}
