import { parseJson } from '../util/json.js';

/** A model's last message, taken apart. */
export interface Message {
  /** Without the model's thinking. */
  text: string;
  /** The JSON objects that stand in that text, in order. */
  objects: unknown[];
  /** Whether the words around them leave the last object standing as the answer. */
  isFinal: boolean;
}

const thinkingTags = 'think|thinking|thought|reasoning|analysis|scratchpad';
const opensThinking = new RegExp(`^\\s*<(${thinkingTags})>`, 'i');
// Some gateways swallow the opening tag.
const closesThinking = new RegExp(`</(${thinkingTags})>(?=\\s*(\\n|[{\`]|$))`, 'i');

// Words around the answer that say it is not one, or that name a defect which it lacks.
const takesItBack = [
  /\b((could|did|can|have|was) ?(not|n['’]t)|can['’]t|unable|failed)\b(?! (find|identify|spot|found|identified|(see|notice) any)\b)/i,
  /\b(sorry|draft|placeholder|preliminary|would (be|look))\b/i,
  /\b(an?|is|this) (example|template)\b|\b(example|template|sample)( (answer|output|response|review))?:/i,
  /\[P[0-2]\]|\b(P[0-2]|critical|blocker|bug|warning)\W{0,2}:|\b(do not|don['’]t) (ship|merge)\b/i,
];

// Text after the answer could be a second thought, so each of its sentences must be a known way of signing off.
const signOffs = [
  /^(please )?(let me know|feel free to ask) if (you|there('s| is| are)|anything)\b[^,;:]{0,80}$/,
  /^(i )?hope (this|that|it) (helps|is (helpful|useful))$/,
  /^(i('m| am) )?happy to [^,;:]{0,80}$/,
  /^(that|this)('s| is| was) (all|it|everything)( (i have|i found|from me|for now|for this (review|change|patch|diff)))?$/,
  /^(that|this)('s| is| concludes| completes| ends) (my|the) (full |complete |final )?(review|answer|analysis)$/,
  /^(the |my )?(review|analysis) (is )?(done|complete|completed|finished)$/,
  /^(i('m| am) |all )?(done|finished)$/,
  /^end( of (the )?(review|answer|analysis|response|output))?$/,
  /^(no|nothing) (other|further|more|else)( (issues|findings|comments))?( (found|to add|to report))?$/,
  /^(thanks|thank you|good luck|cheers)$/,
];
const secondThought = /\b(but|however|wait|actually)\b/i;

/** Without a schema, models put their answer after their thinking, in a fence, or after a few words. An answer has `field`. */
export function splitMessage(message: string, field = 'findings'): Message {
  const text = withoutThinking(message).trim();
  const objects: unknown[] = [];
  let [before, copied] = ['', 0];
  for (const [start, end] of findObjects(text)) {
    const object = parseJson(text.slice(start, end));
    if (object === undefined || !Object.hasOwn(object as object, field)) continue;
    objects.push(object);
    [before, copied] = [text.slice(copied, start), end];
  }
  const after = text
    .slice(copied)
    .replace(/^\s*(```|~~~|<\/\w+>)/, '')
    .trim();
  return { text, objects, isFinal: !takesItBack.some((pattern) => pattern.test(before + after)) && isSignOff(after) };
}

function isSignOff(text: string): boolean {
  if (secondThought.test(text)) return false;
  for (const sentence of text
    .toLowerCase()
    .replaceAll('’', "'")
    .split(/[.!\n]/)) {
    // Markdown emphasis, rules and emoji around the words mean nothing.
    const words = /\p{L}(.*\p{L})?/u.exec(sentence)?.[0];
    if (words !== undefined && !signOffs.some((pattern) => pattern.test(words))) return false;
  }
  return true;
}

function withoutThinking(message: string): string {
  // An answer may quote such a tag.
  if (parseJson(message) !== undefined) return message;
  const tag = opensThinking.exec(message)?.[1];
  const close = (tag ? new RegExp(`</${tag}>`, 'i') : closesThinking).exec(message);
  if (!close) return tag ? '' : message;
  const isQuoted = !tag && findObjects(message).some(([start, end]) => start < close.index && close.index < end);
  return isQuoted ? message : withoutThinking(message.slice(close.index + close[0].length));
}

// The outermost balanced braces that open as a JSON object does.
function findObjects(text: string): [number, number][] {
  const spans: [number, number][] = [];
  const opening = /\{\s*"/g;
  const token = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    let depth = 1;
    token.lastIndex = found.index + 1;
    while (depth > 0) {
      const next = token.exec(text)?.[0];
      if (next === undefined) return spans;
      depth += Number(next === '{') - Number(next === '}');
    }
    spans.push([found.index, token.lastIndex]);
    opening.lastIndex = token.lastIndex;
  }
  return spans;
}
