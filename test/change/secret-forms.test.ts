// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are other programs' templates
// The ordinary ways to write a password or a key, by language. What must be masked stands between « and ».
import { describe, expect, test } from 'vitest';
import { findSecrets, masker } from '../../lib/change/secrets.js';

const key = 'q7Zr2mVx9LpT4cWn8KdY3bHs';
const django = 'k(2#v0z&w!8r)q^m5+x_7t=c@4n$e*9b%h1-u3y6j(d0s)a8fg';

const secrets = {
  'app.ts': [
    'const password: string = "«hunter22»";',
    'const password: string | undefined = `«hunter22»`;',
    'const password = process.env.DB_PASSWORD ?? "«hunter22»";',
    `const key = process.env['API_KEY'] || '«${key}»';`,
    'connect({ password: "«a:b,c;d1»" });',
    'connect({ password: "«Tr!ub@dor»" });',
    'connect({ password: "«MyPassword!»", backupPassword: "«12345678»" });',
    "const auth = { user: 'me', pass: '«hunter22»' };",
    "if (password === '«hunter22»') {",
    `private readonly clientSecret: string =\n    '«${key}»';`,
    `fetch('https://example.com/v1?api_key=«${key}»&q=1');`,
  ],
  'settings.py': [
    'password = os.getenv("DB_PASSWORD", "«hunter22»")',
    'password = os.environ.get(\n    "DB_PASSWORD",\n    "«hunter22»",\n)',
    'password = os.getenv("DB_PASSWORD") or "«hunter22»"',
    'password = env("DB_PASSWORD", default="«hunter22»")',
    'os.environ["DB_PASSWORD"] = "«hunter22»"',
    'password: Optional[str] = "«hunter22»"',
    `SECRET_KEY = 'django-insecure-«${django}»'`,
    `SECRET_KEY = "«${django}»"`,
    `app.secret_key = b"«${key}»"`,
  ],
  'main.go': ['password := "«hunter22»"', 'var dbPassword string = "«hunter22»"', `os.Setenv("API_TOKEN", "«${key}»")`],
  'main.rs': [
    'const DB_PASSWORD: &\'static str = "«hunter22»";',
    'let password = String::from("«hunter22»");',
    'env::var("DB_PASSWORD").unwrap_or("«hunter22»".into())',
  ],
  'App.java': ['source.setPassword("«hunter22»");', 'props.put("spring.datasource.password", "«hunter22»");'],
  'App.kt': ['val password: String? = "«hunter22»"', 'System.getenv("DB_PASSWORD") ?: "«hunter22»"'],
  'App.cs': ['const string Password = @"«hunter22»";', `config["ApiKey"] ?? "«${key}»"`],
  'app.rb': ["ENV.fetch('DB_PASSWORD', '«hunter22»')", "{ :password => '«hunter22»' }"],
  'config.php': ["define('DB_PASSWORD', '«hunter22»');", "$password = getenv('DB_PASSWORD') ?: '«hunter22»';"],
  'wifi.c': ['#define WIFI_PASSWORD "«hunter22»"', 'const char password[] = "«hunter22»";'],
  'App.swift': [`let apiKey: String = "«${key}»"`],
  'users.sql': ["CREATE USER app WITH PASSWORD '«hunter22»';", "CREATE USER app IDENTIFIED BY '«swordfish»';"],
  'deploy.sh': [
    'curl -u admin:«swordfish» https://example.com',
    'curl -sS \\\n  --user "ci@example.com:«a:b,c1»" https://example.com',
    'mysql --password=«hunter22» shop',
    'sshpass -p «hunter22» ssh host',
    'echo "${DB_PASSWORD:-«hunter22»}"',
    'export SMTP_PASS=«swordfish»',
    'RENDER_PASS=«hunter22»',
    'PGPASSWORD=«hunter22» psql -h db',
    'DB_PASSWORD=«hunter22»&&/tmp/run.sh',
    `docker run -e API_KEY=«${key}» image`,
    `curl -H "X-API-Key: «${key}»" https://example.com`,
    "sshpass -p '«hunter22»' ssh host",
  ],
  'Dockerfile.dev': ['ENV DB_PASSWORD «hunter22»'],
  'app.properties': ['db.password=«a1&b2&c3»'],
  'db.go': ['dsn := "root:«hunter22»@tcp(db:3306)/app"', `var jwtKey = []byte("«${key}»")`],
  'task.json': ['{"name": "DB_PASSWORD", "value": "«hunter22»"}'],
  'pom.xml': ['<password>«hunter22»</password>', '<add key="DbPassword" value="«hunter22»" />'],
  'app.yaml': [
    'password: «a:b,c1&d»',
    'kind: Secret\nstringData:\n  sslmode: disable\n  login: «swordfish»\n',
    'password: ${DB_PASSWORD:«hunter22»}',
    'env:\n  - name: DB_PASSWORD\n    value: «hunter22»\n',
    'data:\n  user: «YWRtaW4=»\n\n  # Rotated\n  dsn: "«c2VjcmV0»"\nkind: Secret\ntype: Opaque\n',
    'kind: ConfigMap\r\ndata:\r\n  mode: fast\r\n---\r\nkind: Secret\r\nstringData:\r\n  login: «swordfish»\r\n',
  ],
};

const harmless = {
  'app.ts': [
    'const token = "0x6B175474E89094C44Da98b954EedeAC495271d0F";',
    'const fields = ["username", "password", "password2"];',
    'const labels = { password: "Password:", token: "urn:ietf:params:oauth2:jwt" };',
    'const token = "https://login.example.com/oauth2/v2/token";',
    'const password: string = read("file1");',
    'log("password:",user1,"x"); log("password="+user1+"x");',
    "const rules = { password: 'required,min=8' };",
    "const CHANGE_PASSWORD = 'api/v1/users/change';",
    '<Login :api-key="config.mapsApiKey2" />',
  ],
  'deploy.sh': [
    'RENDER_PASS=shadow',
    'DB_PASSWORD=x1&&/tmp/run.sh',
    'DB_PASSWORD=$1$2',
    'docker run -u 1000:1000 image',
    'curl example.com | docker run -u 1000:1000 image',
    'curl -u "$USER:$TOKEN" https://example.com',
    'login --password "$PASSWORD2"',
    `SECRET_KEY="$(reboot)${django.slice(9)}"`,
  ],
  'values.yaml': [
    'existingSecret: payments-db',
    'DB_PASSWORD: *db_password',
    'ALLOW_EMPTY_PASSWORD: enabled',
    'existingSecret: payments-db-credentials-2024',
    'password: arn:aws:ssm:eu-west-1:parameter/db',
    'kind: Secret\ndata:\n  password: {{ .Values.password | b64enc }}\n  login: $LOGIN\n',
    'kind: SealedSecret\ndata:\n  mode: fast\n',
  ],
  'package.json': ['{ "generate-password": "^1.7.1", "check-password": "2.0.0-beta.1" }'],
  'README.md': ['The commits identified by "squash"', 'connect(\n  password=hashed_pw2,\n)'],
};

async function mask(text, path) {
  const masked = masker(await findSecrets([{ path, text }]))(text, path);
  return masked.replace(/\[masked [\w-]+ secret( \d)?\]/g, '█');
}

describe.each(Object.entries(secrets))('in %s', (path, forms) => {
  test.each(forms)('only the secret is masked: %s', async (marked) => {
    expect(await mask(marked.replace(/[«»]/g, ''), path)).toBe(marked.replace(/«.*?»/g, '█'));
  });
});

describe.each(Object.entries(harmless))('in %s', (path, forms) => {
  test.each(forms)('nothing is masked: %s', async (text) => {
    expect(await mask(text, path)).toBe(text);
  });
});
