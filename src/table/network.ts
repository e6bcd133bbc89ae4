// How to reach the service: the same proxy and certificate settings for the SDK and for the workers' own requests.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import type { SecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { DdbloadError, messageOf } from '../errors.js';
import commonJs from '../util/commonjs.cjs';
import { sharedLookup } from './http/lookup.js';

export interface Network {
  /** The proxy for http:// addresses. As in the AWS CLI, it never carries https:// ones. */
  httpProxy?: string;
  httpsProxy?: string;
  /** PEM certificates to trust in place of Node's own. In shared memory, or every task in flight would hold a copy. */
  ca?: Uint8Array;
}

export const DIRECT: Network = {};
export const CONNECT_TIMEOUT_MS = 3000;

export const isAwsUrl = (url: string): boolean => /\.(amazonaws\.com|api\.aws)\b/.test(url);

export const isLoopbackUrl = (url: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);

/** Whether a proxy is set for this origin's scheme. NO_PROXY may still exempt its host. */
export function hasProxy({ httpProxy, httpsProxy }: Network, origin: string): boolean {
  return Boolean(origin.startsWith('https:') ? httpsProxy : httpProxy);
}

/** Undefined for an empty file, which leaves Node's own certificates in force. */
function readBundle(path: string, setting: string): Uint8Array | undefined {
  try {
    const bytes = readFileSync(path.replace(/^~(?=\/)/, homedir()));
    const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
    shared.set(bytes);
    return bytes.length > 0 ? shared : undefined;
  } catch (error) {
    throw new DdbloadError('connection', `Cannot read ${setting} (${messageOf(error)}). Correct or unset it.`);
  }
}

function proxyIn(variable: string): string | undefined {
  const value = (process.env[variable.toLowerCase()] || process.env[variable])?.trim();
  if (!value) return undefined;
  const url = value.includes('://') ? value : `http://${value}`;
  if (URL.canParse(url)) return url;
  // The value may hold a password, so it is not shown.
  throw new DdbloadError('connection', `${variable} is not an address. Write it as http://host:port.`);
}

export function networkFromEnvironment(profileBundle?: string): Network {
  const { AWS_CA_BUNDLE } = process.env;
  const bundle = AWS_CA_BUNDLE || profileBundle;
  return {
    httpProxy: proxyIn('HTTP_PROXY'),
    httpsProxy: proxyIn('HTTPS_PROXY'),
    ca: bundle ? readBundle(bundle, AWS_CA_BUNDLE ? 'AWS_CA_BUNDLE' : "the AWS profile's ca_bundle") : undefined,
  };
}

export const loadTls = commonJs.tls;

/** One context for all connections: parsing a bundle takes longer than a handshake. */
export const trustOnly = (ca: Network['ca']): SecureContext =>
  loadTls().createSecureContext({ ca: ca && Buffer.from(ca) });

/** For the SDK's calls where its own handler would not do, and for all calls through a proxy. */
export function createDispatcher(network: Network): Dispatcher {
  // Loaded here, since most runs need no dispatcher and it takes as long to load as a small input does.
  const { Agent, EnvHttpProxyAgent } = commonJs.undici();
  const { httpProxy = '', httpsProxy = '', ca } = network;
  const connect = { timeout: CONNECT_TIMEOUT_MS, secureContext: trustOnly(ca), lookup: sharedLookup };
  const proxied = new EnvHttpProxyAgent({ httpProxy, httpsProxy, connect, requestTls: connect, proxyTls: connect });
  // Left to itself, undici would send https:// requests to the proxy for http:// ones.
  const agent = new Agent({ connect });
  const dispatcher = agent.compose(
    (direct) => (request, handler) =>
      hasProxy(network, String(request.origin)) ? proxied.dispatch(request, handler) : direct(request, handler),
  );
  // The sockets of both must end with the run.
  const destroy = async () => void (await Promise.all([agent, proxied].map((each) => each.destroy())));
  return new Proxy(dispatcher, { get: (target, name) => (name === 'destroy' ? destroy : Reflect.get(target, name)) });
}
