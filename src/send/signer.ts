import { hash } from 'node:crypto';
import aws4 from 'aws4';
import type { Access } from './endpoint.js';

const BODY_HASH = 'x-amz-content-sha256';

/** Works out the parts of a signature that do not depend on the body only once. */
class PreparedSigner extends aws4.RequestSigner {
  #canonical: string | undefined;
  #signed: string | undefined;
  #scope: string | undefined;

  override canonicalHeaders(): string {
    this.#canonical ??= super.canonicalHeaders();
    return this.#canonical;
  }

  override signedHeaders(): string {
    this.#signed ??= super.signedHeaders();
    return this.#signed;
  }

  override credentialString(): string {
    this.#scope ??= super.credentialString();
    return this.#scope;
  }
}

/** Signs one operation's requests. They differ only in their bodies for a second at a time, so the rest is prepared once. */
export class Signer {
  #identity = '';
  #signer!: aws4.RequestSigner;
  #headers: string[] = [];

  constructor(private readonly operation: string) {}

  /** Comes before each group of requests. */
  renew({ endpoint, credentials, clockOffsetMs }: Access): void {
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
    this.#headers = Object.entries(headers).flat();
    // The signer takes the body's hash from this header, which is itself neither signed nor sent.
    const extraHeadersToIgnore = { [BODY_HASH]: true };
    const request = {
      method: 'POST',
      path: endpoint.path,
      service: 'dynamodb',
      region: endpoint.signingRegion,
      extraHeadersToIgnore,
    };
    this.#signer = new PreparedSigner({ ...request, headers: { ...headers, [BODY_HASH]: '' } }, credentials);
    this.#signer.prepareRequest();
  }

  /** Names and values in turn. */
  headers(body: Buffer): string[] {
    this.#signer.request.headers![BODY_HASH] = hash('sha256', body);
    return this.#headers.concat('authorization', this.#signer.authHeader());
  }
}
