import { serveMcp } from '../hosts/mcp.js';
import { type Invocation, version } from './invocation.js';

export async function run({ context }: Invocation): Promise<number> {
  await serveMcp(context, version);
  return context.signal.aborted ? 130 : 0;
}
