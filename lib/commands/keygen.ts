import { generateKeyPairSync } from 'node:crypto';
import { publicKeyText } from '../log/signature.js';

/** A new pair of keys for signing records. */
export function keygen(): { private_key: string; public_key: string } {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  return {
    private_key: privateKey.export({ type: 'pkcs8', format: 'der' }).toString('base64'),
    public_key: publicKeyText(publicKey),
  };
}
