import packageJson from '../../package.json' with { type: 'json' };
import type { Caller } from '../schema/options.js';

export const version: string = packageJson.version;

/** A parsed command line. Each command's file exports `run(invocation)`, which returns the exit code. */
export interface Invocation {
  name: string;
  words: string[];
  /** The options of the command's mode, unchecked: the mode checks them. */
  options: Record<string, unknown>;
  /** The flags that only the command line has. */
  flags: {
    json?: boolean;
    format?: string;
    output?: string;
    quiet?: boolean;
    background?: boolean;
    project?: boolean;
    name?: string;
  };
  context: Required<Pick<Caller, 'cwd' | 'env' | 'signal'>>;
  /** This program's entry point. */
  script: string;
  help: () => string;
}
