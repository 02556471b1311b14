// toLocaleString would spend 15 ms on loading locale data.
export function formatNumber(whole: number): string {
  return String(whole).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function count(amount: number, noun: string): string {
  return `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a, b, c and 4 more". */
export function nameSome(names: string[], most = 8): string {
  const rest = names.length - most;
  return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const fillerWords = new Set(
  'a an and are as at be by can for from in is it its may not of on or p0 p1 p2 p3 the to when with'.split(' '),
);

/** The meaningful words of a text, in lower case and without their endings. */
export function stemsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  const meaningful = words.filter((word) => !fillerWords.has(word));
  return new Set(meaningful.map((word) => word.replace(/(?<=.{3})(ing|ed|es|e|s)$/, '')));
}

/** From 0 for no shared word to 1 for the same words. This is the Dice coefficient. */
export function wordOverlap(a = new Set<string>(), b = new Set<string>()): number {
  return (2 * [...a].filter((word) => b.has(word)).length) / (a.size + b.size || 1);
}

/** An ISO time to the minute, as "2027-01-31 12:00". */
export function formatTime(timestamp: string): string {
  return timestamp.slice(0, 16).replace('T', ' ');
}

export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`;
}
