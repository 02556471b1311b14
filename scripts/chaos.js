// npm run chaos [-- --kills 200 --seed 1]
import { argv } from 'zx';
import { runChaos } from '../test/support/chaos.js';

const { kills = 200, seed = 1 } = argv;
const { runs, byKind, finished } = await runChaos({ kills, seed });
console.log(
  `${kills} kills in ${runs} runs (${JSON.stringify(byKind)}). All ${finished} finished records are in the log and on the remote.`,
);
