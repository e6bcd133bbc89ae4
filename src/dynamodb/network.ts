// How to reach the service: the same proxy and certificate settings for the SDK and for the hot path.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Dispatcher, Pool } from 'undici';
import { DdbloadError, messageOf } from '../errors.js';

export interface Network {
  /** Whether the proxy variables apply. */
  proxied: boolean;
  /** PEM certificates to trust in place of Node's own. */
  ca?: string;
}

export const DIRECT: Network = { proxied: false };
export const CONNECT_TIMEOUT_MS = 3000;

export function networkFromEnvironment(): Network {
  const { AWS_CA_BUNDLE: bundle, https_proxy, HTTPS_PROXY, http_proxy, HTTP_PROXY } = process.env;
  const proxied = Boolean(https_proxy || HTTPS_PROXY || http_proxy || HTTP_PROXY);
  try {
    return { proxied, ca: bundle ? readFileSync(bundle, 'utf8') : undefined };
  } catch (error) {
    throw new DdbloadError('connection', `Cannot read AWS_CA_BUNDLE (${messageOf(error)}). Correct or unset it.`);
  }
}

const require = createRequire(import.meta.url);

/** The pool's own module loads in a fifth of the time that all of undici takes. */
export const loadPool = (): typeof Pool => require('undici/lib/dispatcher/pool.js');

/** With `origin`, the dispatcher serves that origin alone, which saves a look-up per request. */
export function createDispatcher({ proxied, ca }: Network, origin?: string): Dispatcher {
  // One context for all connections: parsing a bundle takes longer than a handshake.
  const connect = { timeout: CONNECT_TIMEOUT_MS, secureContext: ca && require('node:tls').createSecureContext({ ca }) };
  if (origin && !proxied) return new (loadPool())(origin, { connect });
  const { Agent, EnvHttpProxyAgent }: typeof import('undici') = require('undici');
  return proxied ? new EnvHttpProxyAgent({ connect, requestTls: connect, proxyTls: connect }) : new Agent({ connect });
}
