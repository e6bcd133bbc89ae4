import { hash } from 'node:crypto';
import aws4 from 'aws4';
import type { Access } from './endpoint.js';

const BODY_HASH = 'x-amz-content-sha256';

/** Signs requests that leave at one moment and differ only in their bodies, so the rest is prepared once. */
export class Signer {
  readonly #signer: aws4.RequestSigner;
  readonly #headers: string[];

  constructor(operation: string, { endpoint, credentials, clockOffsetMs }: Access) {
    const headers = {
      host: endpoint.host,
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-date': new Date(Date.now() + clockOffsetMs).toISOString().replace(/[-:]|\.\d+/g, ''),
      'x-amz-target': `DynamoDB_20120810.${operation}`,
      ...(credentials.sessionToken && { 'x-amz-security-token': credentials.sessionToken }),
    };
    this.#headers = Object.entries(headers).flat();
    // The signer takes the body's hash from this header, which is itself neither signed nor sent.
    const extraHeadersToIgnore = { [BODY_HASH]: true };
    const request = {
      method: 'POST',
      path: endpoint.path,
      service: 'dynamodb',
      region: endpoint.signingRegion,
      headers,
      extraHeadersToIgnore,
    };
    this.#signer = new aws4.RequestSigner(request, credentials);
    this.#signer.prepareRequest();
  }

  /** Names and values in turn. */
  headers(body: Buffer): string[] {
    this.#signer.request.headers![BODY_HASH] = hash('sha256', body);
    return this.#headers.concat('authorization', this.#signer.authHeader());
  }
}
