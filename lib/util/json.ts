/** Undefined, which no JSON text yields, means that the text is not JSON. Callers decide what that means. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
