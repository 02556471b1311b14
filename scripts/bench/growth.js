// The size of the log after 4 and after 40 real rounds on one branch.
import { kb, ratioRow, runScenarios } from './measure.js';

const rounds = 40;

const growing = (name, edit) => async (world) => {
  const sizes = [];
  for (let round = 1; round <= rounds; round++) {
    world.commit(edit(round));
    const { verdict, message } = await world.review('--engine', 'inline');
    if (!['pass', 'fail'].includes(verdict)) throw new Error(message);
    sizes[round] = Buffer.byteLength(world.logText());
  }
  return [ratioRow(name, 'size at ten times the rounds', sizes[rounds], sizes[rounds / 10], kb, 10)];
};

export const growth = () =>
  runScenarios(
    growing('Each round adds a sound file', (round) => ({ [`f${round}.js`]: `fine(${round});\n` })),
    growing('Each round fixes a finding and brings the next', (round) => ({
      [`f${round - 1}.js`]: `fine(${round});\n`,
      [`f${round}.js`]: `use(BUG_number${round});\n`,
    })),
    growing('Each round leaves one more finding open', (round) => ({
      [`f${round}.js`]: `use(BUG_number${round}_P3);\n`,
    })),
  );
