/** One file, object or stream of input. */
export interface Source {
  /** As shown in messages and rejects: a path as the user spelled it, an s3:// address, or "stdin". */
  name: string;
  /** In stored bytes, before any decompression. Absent for a stream. */
  size?: number;
  /** Names this exact content (absolute place, size, time of change or ETag). Absent if it can be read only once. */
  version?: string;
  /**
   * The stored bytes from `start` up to `end` (exclusive). Failures are DdbloadErrors that name the source.
   * With `mayReuse`, a block holds only until the next is asked for.
   */
  read(start?: number, end?: number, mayReuse?: boolean): AsyncIterable<Uint8Array>;
  /** Its lines are DynamoDB JSON that this program made from objects. */
  marshalled?: boolean;
  /** Set on the data files of a full table export, whose keys are unique: what the manifest promises. */
  exported?: { itemCount: number; md5: string };
}
