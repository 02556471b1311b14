/**
 * Names of files that are neither sent nor readable. Codex's globs cannot make exceptions, so the character
 * classes spell out most of `.env.*`, without `.env.example`, `.env.sample` and `.env.template`.
 */
export const secretFileGlobs: string[] = [
  '.env',
  '.env.[!est]*',
  '.env.e[!x]*',
  '.env.s[!a]*',
  '.env.t[!e]*',
  '.env.tes*',
  '*.pem',
  '*.key',
  '*.p12',
  '*.pfx',
  '*.jks',
  '*.keystore',
  'id_rsa',
  'id_dsa',
  'id_ecdsa',
  'id_ed25519',
];
