import { compare } from '../commands/compare.js';
import { agreementOf, renderComparison } from '../report/comparison.js';
import { json } from '../report/escape.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ words, flags, context }: Invocation): Promise<number> {
  const analysis = await compare(words[0] ?? '', flags.name, context);
  const { review, other, both, onlyOurs, onlyTheirs } = analysis;
  const brief = ({ title, path, line }: (typeof onlyOurs)[number]) => ({ title, path, line });
  const data = {
    schema_version: 1,
    review,
    other,
    both: both.map(({ ours, theirs }) => ({ codex: brief(ours), other: brief(theirs) })),
    only_codex: onlyOurs.map(brief),
    only_other: onlyTheirs.map(brief),
    agreement: agreementOf(analysis),
  };
  await print(flags.json ? json(data) : renderComparison(analysis, other));
  return 0;
}
