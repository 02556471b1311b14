import { keygen } from '../commands/keygen.js';
import { json } from '../report/escape.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ flags }: Invocation): Promise<number> {
  const keys = keygen();
  const text = `Give this private key to CI as the secret CODEX_REVIEW_SIGNING_KEY. It is not stored anywhere.

${keys.private_key}

Add the public key to .codex-review.toml on the default branch:

[signers]
ci = "${keys.public_key}"
`;
  await print(flags.json ? json({ schema_version: 1, ...keys }) : text);
  return 0;
}
