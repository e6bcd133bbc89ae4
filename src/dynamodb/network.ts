// How to reach the service: the same proxy and certificate settings for the SDK and for the hot path.
import { readFileSync } from 'node:fs';
import type { Dispatcher } from 'undici';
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

/** With `origin`, the dispatcher serves that origin alone, which saves a look-up per request. */
export async function createDispatcher({ proxied, ca }: Network, origin?: string): Promise<Dispatcher> {
  const [{ Agent, EnvHttpProxyAgent, Pool }, tls] = await Promise.all([
    import('undici'),
    ca ? import('node:tls') : undefined,
  ]);
  // One context for all connections: parsing a bundle takes longer than a handshake.
  const connect = { timeout: CONNECT_TIMEOUT_MS, secureContext: tls?.createSecureContext({ ca }) };
  if (proxied) return new EnvHttpProxyAgent({ connect, requestTls: connect, proxyTls: connect });
  return origin ? new Pool(origin, { connect }) : new Agent({ connect });
}
