// Other folders reach this one only through import(), so a run without S3 never loads its SDK.
import { type _Object, paginateListObjectsV2, S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { DdbloadError, detailOf } from '../../errors.js';
import type { ErrorCode } from '../../summary.js';
import type { AwsConfig } from '../../table/connection.js';
import { statusOf } from '../retry.js';
import type { Notify } from '../text.js';
import { S3_SCHEME } from './location.js';
import { tryEachAccess } from './s3-access.js';

/** S3 redirects a request to its bucket's Region, so any Region will do when the user has set none. */
const FALLBACK_REGION = 'us-east-1';
const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

/** Spelled as the SDK's commands take it. */
export interface Address {
  Bucket: string;
  Key: string;
}

export function parseAddress(location: string): Address {
  const [Bucket, ...path] = location.slice(S3_SCHEME.length).split('/');
  if (!Bucket) throw new DdbloadError('usage', `${location} names no bucket. Write it as s3://bucket/key.`);
  return { Bucket, Key: path.join('/') };
}

/** The key ends in a slash, so that the folder `data` does not take in `data-old`. */
export function parseFolder(location: string): Address {
  return parseAddress(location.endsWith('/') ? location : `${location}/`);
}

export const formatAddress = ({ Bucket, Key }: Address): string => `${S3_SCHEME}${Bucket}/${Key}`;

export const inFolder = ({ Bucket, Key }: Address, name: string): Address => ({ Bucket, Key: Key + name });

function newClient(config: S3ClientConfig): S3Client {
  const hasOwnEndpoint = async () => Boolean(await client.config.serviceConfiguredEndpoint?.());
  const client: S3Client = new S3Client({
    ...config,
    followRegionRedirects: true,
    // A server of the user's own seldom has a host name for each bucket. The SDK's endpoint parameters take a
    // provider here, although one of the client's overlapping types does not say so.
    forcePathStyle: hasOwnEndpoint as unknown as boolean,
    // S3 has no checksum for a range, and every download here is one.
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
  return client;
}

export function createClient(aws: AwsConfig, notify?: Notify): S3Client {
  let configuredRegion: Promise<string> | undefined;
  function region(): Promise<string> {
    configuredRegion ??= new S3Client(aws).config.region().catch(() => FALLBACK_REGION);
    return configuredRegion;
  }
  const config = { ...aws, region };
  const client = newClient(config);
  tryEachAccess(client, () => newClient({ ...config, ...UNSIGNED }), notify);
  return client;
}

/** Every object below a folder, at any depth, each with its name relative to the folder. */
export async function listFolder(client: S3Client, { Bucket, Key }: Address): Promise<(_Object & { name: string })[]> {
  const objects = [];
  for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix: Key })) {
    for (const object of page.Contents ?? []) objects.push({ ...object, name: object.Key!.slice(Key.length) });
  }
  // The console marks a folder with an empty object of its name.
  return objects.filter((object) => !object.Key!.endsWith('/'));
}

const ACTIONS = { read: 's3:GetObject', list: 's3:ListBucket', write: 's3:PutObject', remove: 's3:DeleteObject' };
export type S3Verb = keyof typeof ACTIONS;

/** Whether a conditional write found another object than it expected, or none. */
export const isConditionFailure = (error: unknown): boolean =>
  ['PreconditionFailed', 'ConditionalRequestConflict', 'NoSuchKey'].includes((error as Error).name);

function remedyFor(error: unknown, verb: S3Verb): string {
  const status = statusOf(error);
  if ((error as Error).name === 'InvalidObjectState') return 'Restore it from the archive first';
  if (status === 403) {
    const ofMissingObject =
      verb === 'read' ? '. Without s3:ListBucket, a missing object is refused in the same way' : '';
    return `Check the credentials, and that they allow ${ACTIONS[verb]}${ofMissingObject}`;
  }
  if (status === 404) return 'Check the address';
  return 'Check the credentials, the region and the network';
}

/** A rejection handler that throws one sentence with the remedy. */
export function failure(code: ErrorCode, verb: S3Verb, address: Address): (error: unknown) => never {
  return (error) => {
    const detail = detailOf(error);
    const message = `Cannot ${verb} ${formatAddress(address)} (${detail}). ${remedyFor(error, verb)}.`;
    throw new DdbloadError(code, message, { cause: error });
  };
}
