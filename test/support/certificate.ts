import { execFileSync } from 'node:child_process';

/** A key and a certificate for 127.0.0.1 that is its own authority. */
export function selfSigned(): { key: string; cert: string } {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=loopback -keyout -';
  const pem = execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    stdio: 'pipe',
  }).toString();
  const split = pem.indexOf('-----BEGIN CERTIFICATE');
  return { key: pem.slice(0, split), cert: pem.slice(split) };
}
