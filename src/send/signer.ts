import aws4 from 'aws4';
import type { Access } from './endpoint.js';

/** Signs requests for one operation. All but the body is the same for a second at a time, and is prepared once. */
export class Signer {
  #identity = '';
  #signer: aws4.RequestSigner | undefined;
  #headers: string[] = [];

  constructor(private readonly operation: string) {}

  /** Names and values in turn. */
  headers(body: Buffer, { endpoint, credentials, clockOffsetMs }: Access): string[] {
    const second = Math.floor((Date.now() + clockOffsetMs) / 1000);
    const { accessKeyId, secretAccessKey, sessionToken } = credentials;
    const identity = `${second} ${accessKeyId} ${secretAccessKey} ${sessionToken}`;
    if (identity !== this.#identity) {
      const headers = {
        host: endpoint.host,
        'content-type': 'application/x-amz-json-1.0',
        'x-amz-date': new Date(second * 1000).toISOString().replace(/[-:]|\.\d+/g, ''),
        'x-amz-target': `DynamoDB_20120810.${this.operation}`,
        ...(sessionToken && { 'x-amz-security-token': sessionToken }),
      };
      const request = {
        method: 'POST',
        path: endpoint.path,
        service: 'dynamodb',
        region: endpoint.signingRegion,
        headers,
      };
      this.#signer = new aws4.RequestSigner(request, credentials);
      this.#identity = identity;
      this.#headers = Object.entries(headers).flat();
    }
    const signer = this.#signer!;
    // The first signature prepares the request; with no body yet, that adds no Content-Length to go stale.
    if (signer.request.body === undefined) signer.sign();
    signer.request.body = body;
    return [...this.#headers, 'authorization', signer.authHeader()];
  }
}
