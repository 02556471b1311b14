// A scripted reviewer with the habits of a real one, and what its requests would cost. Both sides get the same.
import { execFileSync } from 'node:child_process';
import { run, say } from '../../test/support/model.js';
import { diffIn, earlierFindings, honestAnswer } from '../../test/support/reviewer.js';
import { loadSource } from '../source.js';

const { assumedModel, defaultPrices, habits, noTokens, price, tokensIn } = await loadSource(
  'config/prices',
  'prompt/estimate',
  'schema/usage',
);

// From the run records of kamui/code-review-bench.
const secondsPerTrip = 2.7;
const outputTokensPerSecond = 33;

// Codex cuts the output of a command at about 40 KB.
const pageBytes = 36 * 1024;

/** Has the reviewer answer while `work` runs. Returns that result, and the trips, dollars and seconds of the model. */
export async function withReader(model, work) {
  const threads = new Map();
  model.script = (request) => {
    if (!threads.has(request.thread)) threads.set(request.thread, { steps: review(request), seen: 0, trips: [] });
    const thread = threads.get(request.thread);
    const outputs = request.outputs.slice(thread.seen).map(printed);
    thread.seen = request.outputs.length;
    const items = thread.steps.next(outputs).value;
    thread.trips.push(tokensOf(request, items));
    return items;
  };
  const result = await work();
  const conversations = [...threads.values()].map(({ trips }) => trips);
  const trips = conversations.flat();
  const secondsOf = ({ output_tokens }) => secondsPerTrip + output_tokens / outputTokensPerSecond;
  return {
    ...result,
    trips: trips.length,
    dollars: total(trips, (trip) => price(trip, assumedModel, defaultPrices).cost_usd),
    // The parts of a change run side by side.
    modelMs: 1000 * Math.max(0, ...conversations.map((own) => total(own, secondsOf))),
  };
}

export const total = (items, amountOf) => items.reduce((sum, item) => sum + amountOf(item), 0);

// Each `yield` is one round trip, and comes back with what its commands printed.
function* review(request) {
  const diff = request.diffCommand ? (yield fetchDiff(request)).join('') : diffIn(request);
  // With a stand-in model, every round that was asked about a real fix answered at once. See docs/performance.md.
  if (earlierFindings(request).length > 0) {
    yield [say(honestAnswer(request))];
    return;
  }
  const places = hunksIn(diff);
  yield [...new Set(places.map(({ path }) => path))].map((path) => readAround(path, places));
  yield [run(`git grep -nw ${/^\+.*?(\w+)\(/m.exec(diff)[1]} | head -n 40`)];
  yield [say(honestAnswer({ ...request, outputs: [diff] }))];
}

// In favour of bare Codex, it knows the size beforehand: no page is wasted, and one trip fetches them all.
function fetchDiff({ diffCommand, cwd }) {
  const { length } = execFileSync('git', diffCommand.split(' ').slice(1), { cwd, env: { PATH: process.env.PATH } });
  if (length <= pageBytes) return [run(diffCommand)];
  return Array.from({ length: Math.ceil(length / pageBytes) }, (_, page) =>
    run(`${diffCommand} | tail -c +${page * pageBytes + 1} | head -c ${pageBytes}`),
  );
}

function hunksIn(diff) {
  return diff.split(/^\+\+\+ b\//m).flatMap((patch) =>
    [...patch.matchAll(/^@@ \S+ \+(\d+),(\d+)/gm)].map(([, start, count]) => ({
      path: patch.slice(0, patch.indexOf('\n')),
      first: Number(start),
      last: Number(start) + Number(count) - 1,
    })),
  );
}

function readAround(path, places) {
  const ranges = places
    .filter((place) => place.path === path)
    .map(({ first, last }) => `${Math.max(1, first - habits.linesAround)},${last + habits.linesAround}{p;d;}`);
  return run(`nl -ba ${path} | sed -n '${ranges.join(';')}'`);
}

// A command that failed or was cut would make its side look cheap.
function printed(output) {
  const [, header, text] = /^(.*?)^Output:\n(.*)$/ms.exec(output) ?? [];
  if (!header?.includes('exited with code 0') || !text || /\d+ \w+ truncated/.test(text))
    throw new Error(`The reviewer did not get all that it asked for:\n${output.slice(0, 500)}`);
  return text;
}

// What a conversation has sent before is cached input. A trip thinks even where it says little.
function tokensOf({ text, newBytes }, items) {
  const input_tokens = tokensIn(Buffer.byteLength(text));
  const written = total(items, (item) => (item.arguments ?? item.content[0].text).length);
  return {
    ...noTokens,
    input_tokens,
    cached_input_tokens: input_tokens - tokensIn(newBytes),
    output_tokens: Math.max(habits.tokensPerTrip.written, tokensIn(written)),
  };
}
