// Some of Codex's errors leave out the fact that the user needs. It is found in Codex's record or the environment.
import { readFileSync } from 'node:fs';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { formatTime, messageOf } from '../util/words.js';
import type { Rollout } from './rollout.js';

export function addContext(failure: Problem, env: Environment, { limitResetsAt }: Rollout): Problem {
  if (failure.reason === 'quota' && limitResetsAt !== undefined) {
    const time = formatTime(new Date(limitResetsAt * 1000).toISOString());
    // On a workspace plan, Codex blames credits or a spend cap when the plan's own allowance is used up.
    const next = /^Wait/.test(failure.next) ? failure.next : `Wait until then. Or ${lowerFirst(failure.next)}`;
    return new Problem(
      'quota',
      `The plan's usage limit is reached, and resets at ${time} UTC. ${failure.message}`,
      next,
    );
  }
  // Codex reports a certificate that it does not trust exactly as it reports a network that is down.
  const couldBeCertificate = failure.reason === 'network' && /error sending request|certificate/i.test(failure.message);
  return couldBeCertificate ? explainCertificates(failure, env) : failure;
}

function explainCertificates(failure: Problem, env: Environment): Problem {
  const variable = ['CODEX_CA_CERTIFICATE', 'SSL_CERT_FILE'].find((name) => env[name]);
  const fix = "set CODEX_CA_CERTIFICATE to a PEM file with your company's CA certificate";
  if (variable === undefined)
    return new Problem('network', failure.message, `Check the network. If a proxy inspects TLS, ${fix}.`);

  const file = env[variable] as string;
  const fault = describeCertificateProblem(file);
  if (fault)
    return new Problem('codex_setup', `${variable} is ${file}, ${fault}. ${failure.message}`, `Correct that: ${fix}.`);
  const next = `Check the network, and that ${file} has the CA certificate of any proxy. Otherwise ${fix}.`;
  return new Problem('network', failure.message, next);
}

function describeCertificateProblem(file: string): string | undefined {
  try {
    return /-----BEGIN (TRUSTED )?CERTIFICATE-----/.test(readFileSync(file, 'latin1'))
      ? undefined
      : 'which has no certificate in PEM form';
  } catch (error) {
    return `which cannot be read (${messageOf(error)})`;
  }
}

function lowerFirst(sentence: string): string {
  return sentence.charAt(0).toLowerCase() + sentence.slice(1);
}
