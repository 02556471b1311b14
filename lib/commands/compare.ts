import { parse, resolve } from 'node:path';
import { type Comparison, matchRemarks } from '../compare/match.js';
import { parseRemarks, type Remark } from '../compare/parse.js';
import type { Caller } from '../schema/options.js';
import { isPassOrFail } from '../schema/result.js';
import { readText } from '../util/text-file.js';
import { findResult } from './records.js';

export interface Analysis extends Comparison<Remark> {
  /** The id of the review that was compared. */
  review: string;
  other: string;
}

/** Sets another reviewer's findings beside those of this branch's last completed review. It writes nothing. */
export async function compare(file: string, name: string | undefined, caller: Caller): Promise<Analysis> {
  const { remarks, tool } = parseRemarks(await readText(resolve(caller.cwd ?? '.', file), 16 * 1024 ** 2), file);
  const { id, findings } = await findResult(caller, undefined, isPassOrFail);
  const ours = findings
    .filter(({ state }) => state !== 'fixed')
    .map(({ title, path, line_start, line_end }) => ({ title, path, line: line_start, lineEnd: line_end }));
  return { review: id, other: name ?? tool ?? parse(file).name, ...matchRemarks(ours, remarks) };
}
