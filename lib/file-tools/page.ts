// Codex cuts the middle out of a tool's output at about 40 KB, and older versions count it with JSON's escapes.
const pageBytes = 24 * 1024;

/** The output of one call. */
export interface Page {
  /** Adds a line, or returns false if the page is full. */
  add: (line: string) => boolean;
  text: () => string;
}

export function createPage(): Page {
  const lines: string[] = [];
  let bytes = 0;
  return {
    add: (line) => {
      bytes += Buffer.byteLength(JSON.stringify(line));
      if (bytes <= pageBytes) lines.push(line);
      return bytes <= pageBytes;
    },
    text: () => lines.join('\n'),
  };
}
