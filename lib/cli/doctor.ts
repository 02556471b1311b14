import { doctor } from '../commands/doctor.js';
import { describeInstalled } from '../hosts/installed.js';
import { json, line } from '../report/escape.js';
import { wrap } from '../report/prose.js';
import { terminalOf } from '../report/terminal.js';
import { locateCheckout } from '../run/checkout.js';
import { doctorOptions, parseOptions } from '../schema/options.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ options, flags, context, script }: Invocation): Promise<number> {
  const { checks, access } = await doctor(context, parseOptions(doctorOptions, options));
  context.signal.throwIfAborted();
  const checkout = await locateCheckout(context).catch(() => null);
  const installed = describeInstalled({ projectRoot: checkout?.root ?? null, env: context.env, script }, checkout);
  for (const name of ['skill', 'hooks'] as const) checks.push({ name, ok: true, detail: installed[name], fix: null });
  const ok = checks.every((check) => check.ok);
  const rows = checks.map((check) => {
    const state = check.ok === null ? 'skip' : check.ok ? 'ok  ' : 'FAIL';
    const text = `${state}  ${check.name}: ${line(check.detail)}${check.fix ? `\n      Fix: ${line(check.fix)}` : ''}`;
    return `${wrap(text, process.stdout.isTTY ? terminalOf(process.stdout.columns || 80) : {})}\n`;
  });
  await print(flags.json ? json({ schema_version: 1, ok, access, checks }) : rows.join(''));
  return ok ? 0 : 3;
}
