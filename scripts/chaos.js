// npm run chaos [-- --kills 200 --seed 1]
import { parseArgs } from 'node:util';
import { runChaos } from '../test/support/chaos.js';

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '200' }, seed: { type: 'string', default: '1' } },
});
const kills = Number(values.kills);
const seed = Number(values.seed);
const { runs, byKind, finished } = await runChaos({ kills, seed });
console.log(
  `${kills} kills in ${runs} runs (${JSON.stringify(byKind)}). All ${finished} finished records are in the log and on the remote.`,
);
