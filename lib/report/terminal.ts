// The wrapping library takes longer to load than a report takes to write, so only a terminal's report imports this.
import wrapAnsi from 'wrap-ansi';

export interface Terminal {
  columns: number;
  wrapAnsi: typeof wrapAnsi;
  /** The current folder, from the repository's root. A terminal opens a path from there. */
  folder: string;
}

export function terminalOf(columns: number, folder = ''): Terminal {
  return { columns, wrapAnsi, folder };
}
