import { createHmac, createSecretKey, hash, type KeyObject } from 'node:crypto';
import aws4 from 'aws4';
import { VERSION } from '../../util/version.js';
import type { EndpointAccess } from './endpoint.js';

const USER_AGENT = `ddbload/${VERSION} md/nodejs#${process.versions.node}`;
const HEX_DIGEST_LENGTH = 64;

const withoutDigest = (text: string) => text.slice(0, -HEX_DIGEST_LENGTH);

/**
 * Signs one operation's requests. For a second at a time they differ only in their bodies, and each text of a signature
 * ends in the digest of the one before. So aws4 writes those texts once, and a request only chains the digests.
 */
export class Signer {
  #identity = '';
  #canonicalRequest = '';
  #stringToSign = '';
  #headerLines = '';
  #key!: KeyObject;

  constructor(private readonly operation: string) {}

  /** Call this before each group of requests. */
  renew({ endpoint, credentials, clockOffsetMs }: EndpointAccess): void {
    const second = Math.floor((Date.now() + clockOffsetMs) / 1000);
    const identity = `${second} ${credentials.accessKeyId} ${credentials.secretAccessKey} ${credentials.sessionToken}`;
    if (identity === this.#identity) return;
    this.#identity = identity;
    const headers = {
      host: endpoint.host,
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-date': new Date(second * 1000).toISOString().replace(/[-:]|\.\d+/g, ''),
      'x-amz-target': `DynamoDB_20120810.${this.operation}`,
      ...(credentials.sessionToken && { 'x-amz-security-token': credentials.sessionToken }),
    };
    const request = {
      method: 'POST',
      path: endpoint.path,
      service: 'dynamodb',
      region: endpoint.signingRegion,
      headers: { ...headers },
    };
    const model = new aws4.RequestSigner(request, credentials);
    this.#canonicalRequest = withoutDigest(model.canonicalString());
    this.#stringToSign = withoutDigest(model.stringToSign());
    this.#headerLines = Object.entries({
      ...headers,
      'user-agent': USER_AGENT,
      authorization: withoutDigest(model.authHeader()),
    })
      .map((header) => header.join(': '))
      .join('\r\n');
    let key = Buffer.from(`AWS4${credentials.secretAccessKey}`);
    for (const part of model.credentialString().split('/')) key = createHmac('sha256', key).update(part).digest();
    this.#key = createSecretKey(key);
  }

  headerLines(body: Uint8Array): string {
    const requestDigest = hash('sha256', this.#canonicalRequest + hash('sha256', body));
    const signature = createHmac('sha256', this.#key)
      .update(this.#stringToSign + requestDigest)
      .digest('hex');
    return `${this.#headerLines}${signature}\r\n`;
  }
}
