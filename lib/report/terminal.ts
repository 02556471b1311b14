// The wrapping library takes longer to load than a report takes to write, so only a terminal's report imports this.
import wrapAnsi from 'wrap-ansi';

export interface Terminal {
  columns: number;
  wrapAnsi: typeof wrapAnsi;
}

export function terminalOf(columns: number): Terminal {
  return { columns, wrapAnsi };
}
