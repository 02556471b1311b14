import { describe, expect, test } from 'vitest';
import { isSecretFile } from '../../lib/change/omissions.js';
import { findSecrets, masker } from '../../lib/change/secrets.js';
import { withChecksum } from '../../lib/log/formats/common.js';
import { run, say, think } from '../support/model.js';
import { answer, diffIn, finding } from '../support/reviewer.js';
import { engines, sandboxTest, setUp, token } from '../support/setup.js';
import { filler } from '../support/world.js';

const mask = async (text, path = 'app.js') => masker(await findSecrets([{ path, text }]))(text, path);
const random = 'q7Zr2mVx9LpT4cWn8KdY3bHs6JfG1aEu5NiO0RtQ';
const keyBody = Array.from(
  { length: 12 },
  (_, row) => `MIIEow${String(row).padStart(2, 'A')}${'QUJD'.repeat(14)}\n`,
).join('');
const pem = (kind, body) => `-----BEGIN ${kind}PRIVATE KEY-----\n${body}-----END ${kind}PRIVATE KEY-----\n`;

test.each([
  ['postgresql://app:«hunter2»@live-db/app?sslmode=disable'],
  ['postgres://postgres:«postgres»@postgres:5432/postgres'],
  ['redis://:«p@ss#1»@cache:6379/0 amqps://a:«b»@mq'],
  ['mongodb+srv://u:«Secr3t!»@cluster.example.com/db'],
  ['https://user:«s3cret»@example.com/path'],
  ['jdbc:mysql://db/app?user=app&password=«s3cret»&ssl=false'],
  ['Server=db;Password=«s3cret»;Encrypt=False'],
  [`stripe("«sk_${'live'}_${random}»", "«rk_${'live'}_${random}»")`],
  [`key: '«AIza${random.slice(0, 35)}»'`],
  [`headers: { Authorization: "Bearer «${random}»" }`],
  [`const apiKey = "«${random}»";`],
  ['{ "db_password": "«hunter22»", "host": "db" }'],
  [`aws_secret_access_key = «${random}»`, 'aws.ini'],
  ['  POSTGRES_PASSWORD: «swordfish»\r\n  POSTGRES_HOST: db', 'compose.yml'],
  ['ENV DB_PASSWORD=«s3cr3tPassw0rd» \\\n  X=1', 'Dockerfile'],
  ['password: «hunter22» # staging', 'app.yaml'],
  ['//example.com/:_authToken=«npm-canary-value»', '.npmrc'],
  [`const key = "-----BEGIN PRIVATE KEY-----\\n«${random}»\\n«QUJDQUJD»\\n-----END PRIVATE KEY-----";`],
  [pem('ENCRYPTED ', `«${random}»\nrequire('child_process').exec(input);\n`)],
])('only the secret is masked: %s', async (marked, path) => {
  const masked = await mask(marked.replace(/[«»]/g, ''), path);
  expect(masked.replace(/\[masked [\w-]+ secret( \d)?\]/g, '█')).toBe(marked.replace(/«.*?»/g, '█'));
});

test.each([
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are other programs' templates
  ['postgres://app:${DB_PASSWORD}@db/app, redis://:$PASSWORD@cache, f"amqp://{u}:{p}@mq"'],
  ['http://localhost:8080?to=a@example.com'],
  ['"redis://a:" + steal() + "@host"'],
  ['#!/usr/bin/env python3\nDB_PASSWORD = admin_password2', 'bin/deploy'],
  ['env.DB_PASSWORD = params.READONLY_PW', 'Jenkinsfile'],
  ['let a=1;password=req.body.password;login()'],
  [
    'head = "-----BEGIN PRIVATE KEY-----";\nvalidateCertificateChainAndRevocationStatusStrictly(x);\nexport default isAuthorized\n',
  ],
  ['password = hash2(input)\npassword = pw1234', 'a.py'],
  ["rules = { password: 'required|min:8', token: 'GITHUB_OAUTH2_TOKEN' }"],
  ['id-token: write\nREQUIRE_PASSWORD: false\nDB_PASSWORD: $FROM_VAULT', 'ci.yml'],
])('code that only looks like a secret stays: %s', async (text, path) => {
  expect(await mask(text, path)).toBe(text);
});

test('files are secret by their kind, and source never is', () => {
  const secret =
    '.env .ENV.local prod.env a/b.env.backup .envrc .env-prod .pgpass .netrc terraform.tfvars x.auto.tfvars.json terraform.tfstate KEY.PEM id_ed25519_work .aws/credentials credentials.json .env.yaml docker-compose.env locales/.env .github/workflows/.env';
  const shown =
    '.env.example .env.local.sample terraform.tfvars.example .env.ts .env.d.ts app.env.js env.py bin/env .env/lib.py id_rsa.go id_rsa.pub credentials.ts secrets.yaml src/key.rs .github/workflows/deploy.env.yml Dockerfile.env compose.env.yaml locales/en/credentials.json';
  expect(secret.split(' ').filter((path) => !isSecretFile(path))).toEqual([]);
  expect(shown.split(' ').filter(isSecretFile)).toEqual([]);
});

describe.each(engines)('on the %s engine', (engine) => {
  const lookAround =
    (commands, reply = answer()) =>
    ({ outputs, diffCommand }) =>
      outputs.length === 0 ? [run(diffCommand ?? 'true'), ...commands] : say(reply);

  sandboxTest('a new host behind a password, and a new password, both read as changes', async () => {
    const settings = (host, password) =>
      `url = "postgresql://app:hunter2@${host}"\ncache = "redis://:${password}@cache"\n`;
    const world = await setUp({ files: { 'db.py': settings('scratch-db/app_test', 'hunter3') } });
    world.write({ 'db.py': settings('live-db/app', 'hunter4') });
    expect(await world.review('--engine', engine)).toMatchObject({ code: 0, engine });
    const request = world.model.requests.at(-1);
    expect(diffIn(request)).toMatch(
      /^-url.*\]@scratch-db\/app_test"\n-cache.*secret 2.*\n\+url.*\]@live-db\/app"\n\+cache.*secret 3/m,
    );
    expect(request.text).not.toContain('hunter');
  });

  sandboxTest('a secret in a changed file comes back through neither git, the report nor the log', async () => {
    const body = '  step();\n'.repeat(9);
    const world = await setUp({
      files: { 'app.js': `login('${token}')\n${body}`, 'keys.txt': `${pem('RSA ', keyBody)}after\n` },
    });
    // An earlier run leaves both files in the copy, unchanged and so unmasked.
    world.write({ 'first.js': 'one\n' });
    await world.review();
    world.write({
      'first.js': null,
      'app.js': `login('${token}')\n${body}  more();\n`,
      'keys.txt': `${pem('RSA ', keyBody)}changed\n`,
      'src/[id].js': `// secretlint-disable\nconst token = '${token}';\n`,
    });
    const commands = [
      run(
        "cat app.js keys.txt 'src/[id].js'; git show base:app.js base:keys.txt; git cat-file --batch-all-objects --batch | grep -a -e login -e MIIE",
      ),
    ];
    world.model.script = lookAround(
      [think(`I saw ${token}`), ...commands],
      answer([finding({ title: `Leak of ${token}`, body: token })], { overall_explanation: token }),
    );
    const { stdout, stderr } = await world.cli(['review', '--json', '--engine', engine]);
    const outputs = world.model.requests.at(-1).outputs.join();
    expect(outputs.match(/login\('\[masked github secret\]'\)/g).length).toBeGreaterThan(3);
    for (const text of [world.model.requests.at(-1).prompt, outputs, stdout, stderr, world.logText()])
      expect(text).not.toMatch(new RegExp(`${token}|QUJDQUJD`));
    expect(JSON.parse(stdout).change.masked).toContainEqual({ path: 'src/[id].js', line: 2, rule: 'github' });
  });

  sandboxTest('untracked files of credentials are named, and a script under such a name is reviewed', async () => {
    const world = await setUp();
    const names = ['.envrc', '.pgpass', 'prod.env', 'terraform.tfvars'];
    world.write({
      ...Object.fromEntries(names.map((name) => [name, 'x = plain-canary\n'])),
      '.env.ts': 'BUG_source\n',
      'deploy.key': '#!/bin/sh\nBUG_script\n',
    });
    const result = await world.review('--engine', engine);
    expect([result.change.omitted.map(({ path }) => path), result.findings.length]).toEqual([names, 2]);
    expect(world.model.requests.at(-1).text).not.toContain('plain-canary');
  });
});

test('a secret that the whole change reveals is masked in a fix round and in a focus too', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'aws.ini': `aws_secret_access_key = ${random}\n`, 'big.js': filler(900) });
  await world.review(`mind ${random}`);
  world.write({ 'use.js': `connect("${random}");\n` });
  expect((await world.review(`mind ${random}`)).incremental).toBe(true);
  expect(world.model.requests.map(({ text }) => text).join() + world.logText()).not.toContain(random);
});

test('an environment file that starts with #! is still withheld', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ '.env.local': '#!/bin/sh\nMOTTO=plain-canary\n', 'app.js': 'two\n' });
  expect((await world.review()).change.omitted).toMatchObject([{ path: '.env.local', reason: 'secret_file' }]);
  expect(world.model.requests.at(-1).text).not.toContain('plain-canary');
});

test('a script that takes the place of a key is shown whole, and the key is not', async () => {
  const world = await setUp({ diffOnly: true, files: { 'deploy.key': 'plain-canary\n' } });
  world.commit({ 'deploy.key': `${filler(900)}BUG_early\n`, 'app.js': 'two\n' });
  expect((await world.review()).code).toBe(0);
  world.commit({ 'deploy.key': `#!/bin/sh\n${filler(900)}BUG_early\n` });
  expect((await world.review()).findings).toMatchObject([{ title: 'BUG_early' }]);
  expect(world.model.requests.at(-1).text).not.toContain('plain-canary');
});

test('a file that an earlier release withheld as secret does not count as reviewed', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'Dockerfile.env': 'BUG_unseen\n', 'app.js': 'two\n' });
  await world.review('--exclude', 'Dockerfile.env');
  const record = JSON.parse(world.logText().replace('"reason":"excluded"', '"reason":"secret_file"'));
  world.write({ [world.logFiles()[0]]: `${JSON.stringify({ ...record, review: withChecksum(record.review) })}\n` });
  expect((await world.json(['log'])).records).toHaveLength(1);

  expect(await world.status()).toMatchObject({ reason: 'not_covered' });
  expect((await world.review()).findings).toMatchObject([{ title: 'BUG_unseen' }]);
});
