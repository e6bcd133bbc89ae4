// Starts AWS's DynamoDB Local, from the folder that DYNAMODB_LOCAL_DIR names, for the end-to-end tests.
import { spawn } from 'node:child_process';
import pRetry from 'p-retry';
import { freePort } from './port.js';

export default async function start(): Promise<() => void> {
  const cwd = process.env.DYNAMODB_LOCAL_DIR;
  if (!cwd) throw new Error('Run .ci/install-dynamodb-local DIR, and set DYNAMODB_LOCAL_DIR=DIR.');
  const port = await freePort();
  const words = [
    '-Djava.library.path=DynamoDBLocal_lib',
    '-jar',
    'DynamoDBLocal.jar',
    '-inMemory',
    '-sharedDb',
    '-disableTelemetry',
    '-port',
    `${port}`,
  ];
  const server = spawn('java', words, { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
  const stop = () => void server.kill('SIGKILL');
  process.env.TEST_DYNAMODB_URL = `http://127.0.0.1:${port}`;
  await pRetry(() => fetch(process.env.TEST_DYNAMODB_URL!), { retries: 200, minTimeout: 200, factor: 1 }).catch(
    (error) => {
      stop();
      throw error;
    },
  );
  return stop;
}
