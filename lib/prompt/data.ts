// Keeps text from the repository from passing for a part of our prompt.

/** Content cannot spell a marker, nor start a line of its own with a separator that git does not know. */
export function asData(text: string): string {
  const pictures: Record<string, string> = { '\0': '␀', '\r': '␍' };
  return text
    .replace(/(DIFF|PLAN|(?<=^|\n)FILE)_(START|END)/g, '$1＿$2')
    .replace(/[\0\v\f\u0085\u2028\u2029]|\r(?!\n)/g, (character) => pictures[character] ?? '␤');
}

export function quote(name: string): string {
  return /^[\w.@/][\w.@/+-]*$/.test(name) ? name : JSON.stringify(name);
}

/** Restores a marker's name in text that a model copied from a prompt. */
export function fromData(text: string): string {
  return text.replace(/(DIFF|PLAN|FILE)＿(START|END)/g, '$1_$2');
}
