// The SDK decides where requests go and who signs them; the workers' own requests copy what it does.
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Network } from '../network.js';

export interface Endpoint {
  origin: string;
  path: string;
  /** The Host header. */
  host: string;
  signingRegion: string;
  network: Network;
}

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** Which bodies travel as gzip. */
export interface Compression {
  requests: boolean;
  answers: boolean;
}

/** What a worker needs to make a request now. */
export interface EndpointAccess {
  endpoint: Endpoint;
  credentials: Credentials;
  /** To add to this machine's clock. */
  clockOffsetMs: number;
  timeoutMs: number;
  compression: Compression;
}

interface SignedRequest {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  headers: Record<string, string>;
}

/**
 * Returns a function that gives the endpoint of the client's latest DescribeTable. That covers FIPS, dual-stack and
 * account endpoints, table ARNs and every way of configuring them, with no rule repeated here.
 */
export function watchEndpoint(client: DynamoDBClient, network: Network, region: string): () => Endpoint | undefined {
  let endpoint: Endpoint | undefined;
  client.middlewareStack.add(
    (next, { commandName }) =>
      (args) => {
        if (commandName !== 'DescribeTableCommand') return next(args);
        const { protocol, hostname, port, path, headers } = args.request as SignedRequest;
        const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}`);
        const signingRegion = /Credential=[^/]+\/\d+\/([^/]+)/.exec(headers.authorization ?? '')?.[1] ?? region;
        endpoint = { origin: url.origin, path, host: url.host, signingRegion, network };
        return next(args);
      },
    { step: 'deserialize', priority: 'low' },
  );
  return () => endpoint;
}
