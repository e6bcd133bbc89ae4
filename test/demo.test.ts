import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ROOT } from './support/cli.js';

test('the demo loads, and reads back from the table and the index, with no AWS settings at all', () => {
  const env = { ...process.env, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, AWS_REGION: undefined };
  const printed = execFileSync(process.execPath, [`${ROOT}examples/demo.js`], { env, encoding: 'utf8', stdio: 'pipe' });
  expect(printed).toMatch(
    /1,500 written[\s\S]*customer c007\n.*"customer":\{"S":"c007"\}[\s\S]*in Kyoto\n.*"city":\{"S":"Kyoto"\}/,
  );
});
