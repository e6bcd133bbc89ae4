// What the SDK does for a user must hold on the hot path too.
import { spawn } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { SignatureV4 } from '@smithy/signature-v4';
import { expect, test } from 'vitest';
import { selfSigned } from '../support/certificate.js';
import { BIN, endedWith, toNdjson, until } from '../support/cli.js';
import { database } from '../support/database.js';
import { Faulty, type Request } from '../support/faulty.js';
import { serve } from '../support/port.js';
import { times } from '../support/random.js';

const ROWS = times(60, (i) => ({ id: `ké${i}` }));
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

class Sha256 {
  readonly #hash;
  constructor(secret?: string | Uint8Array) {
    this.#hash = secret ? createHmac('sha256', secret) : createHash('sha256');
  }
  update(data: string | Uint8Array) {
    this.#hash.update(data);
  }
  async digest() {
    return this.#hash.digest();
  }
}

async function expectSignedAsTheSdkWould(
  front: Faulty,
  region: string,
  credentials: { accessKeyId: string; secretAccessKey: string; sessionToken?: string },
) {
  const writes = front.requests.filter(({ operation }) => operation === 'BatchWriteItem');
  expect(writes.length).toBeGreaterThan(0);
  const signer = new SignatureV4({
    service: 'dynamodb',
    region,
    credentials,
    sha256: Sha256 as never,
    applyChecksum: false,
  });
  for (const { headers, body } of writes) {
    const names = /SignedHeaders=([^,]+)/.exec(headers.authorization!)![1]!.split(';');
    const signingDate = new Date(String(headers['x-amz-date']).replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
    const request = {
      method: 'POST',
      protocol: 'https:',
      hostname: '',
      path: '/',
      body,
      headers: Object.fromEntries(names.map((name) => [name, String(headers[name])])),
    };
    expect(headers.authorization).toBe((await signer.sign(request, { signingDate })).headers.authorization);
  }
}

/** Tunnels every CONNECT to one loopback server, whatever host it names, so no name is ever looked up. */
async function proxyTo(front: Faulty, isAllowed = () => true) {
  const asked = new Set<string>();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    asked.add(url!);
    if (!isAllowed()) return void socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const onward = connect(Number(new URL(front.url).port), '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const end of [socket, onward]) end.on('error', () => {});
    socket.pipe(onward).pipe(socket);
  });
  return { asked, url: `http://${await serve(proxy)}` };
}

const ROLE_PROFILE =
  '[profile job]\nrole_arn=arn:aws:iam::111122223333:role/r\nsource_profile=base\n[profile base]\naws_access_key_id=a\naws_secret_access_key=b\n';

/** Answers every AssumeRole with the same session. */
async function tokenService() {
  const requests: string[] = [];
  const credentials =
    '<AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration>';
  const sts = createServer(async (request, response) => {
    requests.push(await text(request));
    response.end(
      `<AssumeRoleResponse><AssumeRoleResult><Credentials>${credentials}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    );
  });
  return { requests, url: `http://${await serve(sts)}` };
}

async function overTls() {
  const db = await database();
  const tls = selfSigned();
  const front = await new Faulty(db.url).listen(tls);
  db.cli.env = { AWS_ENDPOINT_URL: front.url, AWS_CA_BUNDLE: db.file('ca.pem', tls.cert) };
  return { ...db, front, load: ['load', db.file('in.ndjson', toNdjson(ROWS)), '-t', db.table] };
}

test('over TLS with a profile, a session token and a table ARN, signatures equal the SDK signer’s', async () => {
  const { cli, file, table, load, front, expectItems } = await overTls();
  const AWS_SHARED_CREDENTIALS_FILE = file(
    'credentials',
    '[job]\naws_access_key_id=a\naws_secret_access_key=b/c+d\naws_session_token=to+ken==\n',
  );
  await cli.run([...load, '-t', `arn:aws:dynamodb:eu-north-1:111122223333:table/${table}`, '--profile', 'job'], {
    env: { ...NO_KEYS, AWS_SHARED_CREDENTIALS_FILE },
  });
  await expectSignedAsTheSdkWould(front, 'eu-north-1', {
    accessKeyId: 'a',
    secretAccessKey: 'b/c+d',
    sessionToken: 'to+ken==',
  });
  await expectItems(ROWS);
});

test('a certificate must be trusted, by either variable', async () => {
  const { cli, dir, load } = await overTls();
  expect((await cli.run(load, { exit: 2, env: { AWS_CA_BUNDLE: undefined } })).stderr).toMatch(/certificate/);
  await cli.run(load, { env: { AWS_CA_BUNDLE: undefined, NODE_EXTRA_CA_CERTS: `${dir}/ca.pem` } });
});

test('the proxy variables carry every request, unless NO_PROXY says otherwise', async () => {
  const { cli, load, front, expectItems } = await overTls();
  const proxy = await proxyTo(front);
  // Nothing listens at this endpoint: only the tunnel reaches the table.
  await cli.run(load, { env: { HTTPS_PROXY: proxy.url, AWS_ENDPOINT_URL: 'https://127.0.0.1:9' } });
  await expectItems(ROWS);
  expect([...proxy.asked]).toEqual(['127.0.0.1:9']);
  await cli.run(load, { env: { HTTPS_PROXY: proxy.url, NO_PROXY: '127.0.0.1' } });
  expect(proxy.asked.size).toBe(1);
});

test('an assumed role signs the writes', async () => {
  const { cli, file, load, front } = await overTls();
  const AWS_CONFIG_FILE = file('config', ROLE_PROFILE);
  const AWS_ENDPOINT_URL_STS = (await tokenService()).url;
  await cli.run([...load, '--profile', 'job'], { env: { ...NO_KEYS, AWS_CONFIG_FILE, AWS_ENDPOINT_URL_STS } });
  await expectSignedAsTheSdkWould(front, 'us-east-1', { accessKeyId: 'role', secretAccessKey: 's', sessionToken: 't' });
});

test('credentials that expire are read again; bad ones at the start are refused', async () => {
  const { cli, file, load, front, expectItems } = await overTls();
  const keys = (id: string) => file('credentials', `[default]\naws_access_key_id=${id}\naws_secret_access_key=s\n`);
  const env = { ...NO_KEYS, AWS_SHARED_CREDENTIALS_FILE: keys('old') };
  const isOld = ({ headers }: Request) => headers.authorization!.includes('=old/');
  front.refuse = () => 'UnrecognizedClientException';
  expect((await cli.run(load, { exit: 2, env })).stderr).toMatch(/did not accept the AWS credentials/);
  front.refuse = (request) => request.operation === 'BatchWriteItem' && isOld(request) && 'ExpiredTokenException';
  const { ended } = cli.start(load, { env });
  await until(() => front.count('BatchWriteItem') > 0);
  keys('new');
  endedWith(await ended, 0);
  await expectItems(ROWS);
});

test('AWS_DEFAULT_REGION comes before the profile’s region, and every request names ddbload', async () => {
  const { cli, file, load, front } = await overTls();
  const AWS_CONFIG_FILE = file('config', '[default]\nregion = us-west-2\n');
  await cli.run(load, { env: { AWS_CONFIG_FILE, AWS_REGION: undefined, AWS_DEFAULT_REGION: 'eu-west-1' } });
  expect(front.count('BatchWriteItem')).toBeGreaterThan(0);
  for (const { headers } of front.requests) {
    expect(headers.authorization).toContain('/eu-west-1/');
    expect(headers['user-agent']).toMatch(/ddbload\/\d/);
  }
});

test('the profile’s ca_bundle is trusted, and an unknown profile is refused with the known ones', async () => {
  const { cli, dir, file, load, expectItems } = await overTls();
  const profile = `[profile job]\nca_bundle = ${dir}/ca.pem\naws_access_key_id=a\naws_secret_access_key=b\n`;
  const env = { ...NO_KEYS, AWS_CA_BUNDLE: undefined, AWS_CONFIG_FILE: file('config', profile) };
  const { stderr } = await cli.run([...load, '--profile', 'jbo'], { env, exit: 2 });
  expect(stderr).toMatch(/no AWS profile "jbo".*The profiles are: job\./);
  await cli.run([...load, '--profile', 'job'], { env });
  await expectItems(ROWS);
});

test('a proxy needs no scheme, and HTTP_PROXY does not carry https', async () => {
  const { cli, load, front } = await overTls();
  const proxy = await proxyTo(front);
  await cli.run(load, { env: { HTTP_PROXY: proxy.url } });
  expect(proxy.asked.size).toBe(0);
  await cli.run(load, { env: { HTTPS_PROXY: new URL(proxy.url).host, AWS_ENDPOINT_URL: 'https://127.0.0.1:9' } });
  expect([...proxy.asked]).toEqual(['127.0.0.1:9']);
});

test('a proxy that stops opening tunnels ends the load', async () => {
  const { cli, load, front } = await overTls();
  // The SDK's first call gets a tunnel, and the workers get none.
  const proxy = await proxyTo(front, () => front.requests.length === 0);
  const { stderr } = await cli.run(load, { exit: 2, env: { HTTPS_PROXY: proxy.url } });
  expect(stderr).toMatch(/The proxy refused to connect to .* \(HTTP 403\)/);
});

test('a profile with mfa_serial asks at the terminal once, and says what to do without one', async () => {
  const { cli, dir, file, load, expectItems } = await overTls();
  const sts = await tokenService();
  const env = {
    ...process.env,
    ...cli.env,
    ...NO_KEYS,
    AWS_CONFIG_FILE: file('config', ROLE_PROFILE.replace('source_profile', 'mfa_serial=device\nsource_profile')),
    AWS_ENDPOINT_URL_STS: sts.url,
  };
  const words = [BIN, ...load, '--profile', 'job'];
  // A detached process has no terminal.
  const alone = spawn(process.execPath, words, { cwd: dir, env, detached: true });
  expect(await text(alone.stderr)).toMatch(/needs an MFA code.*no terminal.*export-credentials --profile job/);

  const command = [process.execPath, ...words];
  const viaScript =
    process.platform === 'linux' ? ['-qec', command.join(' '), '/dev/null'] : ['-q', '/dev/null', ...command];
  const atTerminal = spawn('script', viaScript, { cwd: dir, env });
  atTerminal.stdout.on('data', (shown) => /MFA code for device/.test(shown) && atTerminal.stdin.write('123456\n'));
  expect((await once(atTerminal, 'exit'))[0]).toBe(0);
  expect(sts.requests).toEqual([expect.stringContaining('TokenCode=123456')]);
  await expectItems(ROWS);
});
