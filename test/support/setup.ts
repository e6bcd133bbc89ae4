// Keeps every test, and every process that a test starts, away from AWS and from the user's own settings.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

for (const name of Object.keys(process.env)) {
  if (/^AWS_|^(https?|no)_proxy$/i.test(name)) delete process.env[name];
}

const home = mkdtempSync(join(tmpdir(), 'ddbload-test-home-'));
afterAll(() => rmSync(home, { recursive: true, force: true }));

Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'dummy',
  AWS_SECRET_ACCESS_KEY: 'dummy-secret',
  AWS_REGION: 'us-east-1',
  // The discard port: a test that forgets its endpoint fails here.
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: join(home, 'config'),
  AWS_SHARED_CREDENTIALS_FILE: join(home, 'credentials'),
  XDG_STATE_HOME: join(home, 'state'),
});
