// A real S3 server on loopback: the `minio` on PATH, which .ci/install-s3-server provides.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import pRetry from 'p-retry';
import { freePort } from './port.js';

export interface S3Server {
  /** For AWS_ENDPOINT_URL_S3. The server accepts the dummy credentials that every test has. */
  endpoint: string;
  client: S3;
  /** Makes a new bucket with these objects, and returns its name. */
  bucket(objects?: Record<string, string | Uint8Array>): Promise<string>;
  stop(): Promise<void>;
}

export async function startS3Server(): Promise<S3Server> {
  const home = mkdtempSync(join(tmpdir(), 'ddbload-test-s3-'));
  const address = `127.0.0.1:${await freePort()}`;
  const server = spawn('minio', ['server', '--quiet', '--address', address, join(home, 'data')], {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: {
      PATH: process.env.PATH,
      HOME: home,
      MINIO_ROOT_USER: process.env.AWS_ACCESS_KEY_ID,
      MINIO_ROOT_PASSWORD: process.env.AWS_SECRET_ACCESS_KEY,
      // No calls to the outside, and no second port.
      MINIO_UPDATE: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
      MINIO_BROWSER: 'off',
    },
  });
  const endpoint = `http://${address}`;
  const client = new S3({ endpoint });
  async function stop() {
    client.destroy();
    if (server.pid && server.kill('SIGKILL')) await once(server, 'exit');
    rmSync(home, { recursive: true, force: true });
  }
  try {
    await once(server, 'spawn');
    await pRetry(() => client.listBuckets(), { retries: 100, minTimeout: 100, factor: 1 });
  } catch (cause) {
    await stop();
    throw new Error('minio did not start. Run .ci/install-s3-server DIR, and put DIR/bin on PATH.', { cause });
  }
  return {
    endpoint,
    client,
    async bucket(objects = {}) {
      const Bucket = randomUUID();
      await client.createBucket({ Bucket });
      await Promise.all(
        Object.entries(objects).map(([Key, content]) => client.putObject({ Bucket, Key, Body: Buffer.from(content) })),
      );
      return Bucket;
    },
    stop,
  };
}
