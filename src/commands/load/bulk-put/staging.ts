// One run's folder on S3. Nothing outside it is ever written or removed.
//   items/part-N.json.gz   what the operation reads
//   origins/part-N         for each line of that part, the row of the input that it came from
//   output/...             what the operation reports
import { buffer } from 'node:stream/consumers';
import type { BulkPutRequest } from '../../../table/bulk-operations.js';
import type { Files } from '../../../util/files/files.js';
import { failure, listFolder, parseFolder } from '../../../util/files/s3-client.js';
import { readAhead } from '../../../util/read-ahead.js';
import { retry } from '../../../util/retry.js';
import type { Part } from '../../shared/parts.js';

const REMOVALS_AT_ONCE = 16;

export class Staging {
  constructor(
    private readonly files: Files,
    /** It ends in a slash. */
    readonly folder: string,
  ) {}

  get places(): Pick<BulkPutRequest, 'InputS3Configuration' | 'OutputS3Configuration'> {
    const { Bucket: S3Bucket, Key } = parseFolder(this.folder);
    return {
      InputS3Configuration: {
        S3Bucket,
        S3KeyPrefix: `${Key}items/`,
        InputFormat: 'DYNAMODB_JSON',
        InputCompressionType: 'GZIP',
      },
      OutputS3Configuration: {
        S3Bucket,
        S3KeyPrefix: `${Key}output/`,
        OutputType: ['ERROR', 'CONDITION_CHECK_FAILURE'],
      },
    };
  }

  #originsOf(part: string): string {
    return `${this.folder}origins/${part.replace(/\..*/, '')}`;
  }

  async put({ name, packed, origins }: Part): Promise<void> {
    await this.files.write(this.#originsOf(name), origins);
    await this.files.write(`${this.folder}items/${name}`, packed);
  }

  readOrigins(part: string): Promise<Buffer> {
    return buffer(this.files.read(this.#originsOf(part)));
  }

  /** The addresses of the objects at any depth. */
  async list(subfolder: '' | 'items/' | 'output/' = ''): Promise<string[]> {
    const location = this.folder + subfolder;
    const client = await this.files.s3Client();
    const address = parseFolder(location);
    const objects = await retry(() => listFolder(client, address)).catch(failure('state', 'list', address));
    return objects.map(({ name }) => location + name);
  }

  async remove(subfolder: '' | 'items/' = ''): Promise<void> {
    const removals = readAhead(await this.list(subfolder), REMOVALS_AT_ONCE, (each) => this.files.remove(each));
    for await (const _removed of removals) {
      // Reading each result is what starts the next removal.
    }
  }
}
