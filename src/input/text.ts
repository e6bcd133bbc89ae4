// From a source's stored bytes to UTF-8 text.
import { DdbloadError } from '../errors.js';
import { type Peeked, peek } from './peek.js';
import type { ByteSource } from './source.js';

const HEAD_BYTES = 1 << 17;
const SIGNATURE_BYTES = 16;
/** A tar archive has its signature at byte 257, so more is looked at when it has arrived. */
const LONGEST_SIGNATURE_BYTES = 265;

/** It calls `noteGrowth` with the bytes that it has made so far for each byte that it took. */
type Decompress = (
  stored: AsyncIterable<Buffer>,
  name: string,
  noteGrowth: (ratio: number) => void,
) => AsyncIterable<Buffer>;

/** A signature is a pattern for a file's first bytes, in hexadecimal. */
const COMPRESSIONS: { signature: RegExp; load(): Promise<Decompress> }[] = [
  { signature: /^1f8b/, load: async () => (await import('./gzip.js')).gunzip },
  // A zstd file starts with a frame of data, or with one that is to be skipped.
  { signature: /^(28b52ffd|5.2a4d18)/, load: async () => (await import('./zstd.js')).unzstd },
];

const startingWith = (...texts: string[]) =>
  new RegExp(`^(${texts.map((text) => Buffer.from(text).toString('hex')).join('|')})`);

const UNREAD_KINDS: [signature: RegExp, what: string, remedy: string][] = [
  [/^504b0[35]0[46]/, 'a workbook or zip archive that has been compressed again', 'Decompress it first'],
  [/^d0cf11e0/, 'an old (xls) or password-protected Excel workbook', 'Save it as xlsx without a password'],
  [/^425a683.3141/, 'compressed with bzip2', 'Pipe it in: bzip2 -dc FILE | ddbload load -'],
  [/^fd377a585a/, 'compressed with xz', 'Pipe it in: xz -dc FILE | ddbload load -'],
  [/^.{514}7573746172(2020)?00/, 'a tar archive', 'Unpack it, and name its files or their folder'],
  [/^(377abcaf271c|526172211a07)/, 'a 7z or RAR archive', 'Unpack it, and name its files or their folder'],
  [startingWith('ARROW1\0'), 'an Arrow or Feather file', 'Save it as Parquet'],
  [
    startingWith('--\n-- PostgreSQL database dump', 'PGDMP\x01', '-- MySQL dump', 'PRAGMA foreign_keys='),
    'an SQL dump',
    'Export each table as CSV or JSON',
  ],
  [/^(e00100ea|24696f6e5f315f30)/, 'Amazon Ion', 'Export the table as DynamoDB JSON'],
  [/^4f626a01/, 'Avro', 'Export it as CSV, JSON or Parquet'],
  [/^53514c69746520666f726d6174/, 'an SQLite database', 'Export the table as CSV or JSON'],
  [/^(fffe0000|0000feff)/, 'UTF-32 text', 'Save it as UTF-8'],
];
const BYTE_ORDER_MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };

export interface Text extends Peeked {
  /** Where the text starts among the stored bytes, if it is those bytes and so can be read from any offset. */
  storedAt?: number;
  /** Bytes of text for each stored byte, so far. */
  expansion(): number;
}

/** How much each step has made of what it took. */
interface Growth {
  inflated: number;
  decoded: number;
}

export const signatureOf = ({ bytes }: Peeked): string => bytes.toString('hex', 0, LONGEST_SIGNATURE_BYTES);

export const peekStored = (source: ByteSource): Promise<Peeked> =>
  peek(source.read(), SIGNATURE_BYTES, (head) => head.length > 3);

/** Decodes a block, or with none the end of the text. It throws at an invalid byte. */
async function decoderFor(encoding: string): Promise<(block?: Buffer) => string> {
  if (encoding !== 'euc-kr') {
    const decoder = new TextDecoder(encoding, { fatal: true });
    return (block) => decoder.decode(block, { stream: block !== undefined });
  }
  // Node's decoder lacks the 8,822 syllables that Windows added to this encoding, and garbles them without an error.
  const decoder = (await import('iconv-lite')).default.getDecoder('cp949');
  return (block) => {
    const text = (block ? decoder.write(block) : decoder.end()) ?? '';
    if (text.includes('\ufffd')) throw new RangeError('invalid byte');
    return text;
  };
}

async function* transcode(
  stored: AsyncIterable<Buffer>,
  encoding: string,
  name: string,
  growth: Growth,
): AsyncIterable<Buffer> {
  const decoder = await decoderFor(encoding);
  let position = 0;
  let textBytes = 0;
  const decode = (block?: Buffer) => {
    try {
      return Buffer.from(decoder(block));
    } catch {
      throw new DdbloadError('input', `${name} is not valid ${encoding} after byte ${position}. Check --encoding.`);
    }
  };
  for await (const block of stored) {
    const text = decode(block);
    position += block.length;
    textBytes += text.length;
    growth.decoded = textBytes / position;
    yield text;
  }
  yield decode();
}

export async function* skipBytes(blocks: AsyncIterable<Buffer>, count: number): AsyncIterable<Buffer> {
  let left = count;
  for await (const block of blocks) {
    if (left < block.length) yield block.subarray(left);
    left = Math.max(0, left - block.length);
  }
}

function refuseUnread(content: Peeked, name: string, encoding: string): void {
  const signature = signatureOf(content);
  const [, what, remedy] = UNREAD_KINDS.find(([pattern]) => pattern.test(signature)) ?? [];
  if (what) throw new DdbloadError('input', `${name} is ${what}, which ddbload does not read. ${remedy}.`);
  if (encoding === 'utf-8' && content.bytes.subarray(0, 4).includes(0)) {
    throw new DdbloadError(
      'input',
      `${name} is not UTF-8 text. If it is UTF-16, pass --encoding utf-16le or utf-16be.`,
    );
  }
}

const hasTwoLines = (head: Buffer) => /\S[^\n]*\n[^\n]*\n|\}\s*\n/.test(head.toString('latin1', 0, 1 << 12));

/** UTF-8 passes through unchecked: the workers check it, and reject only the rows at fault. */
export async function openText(source: ByteSource, stored: Peeked, encodingGiven = 'utf-8'): Promise<Text> {
  const growth: Growth = { inflated: 1, decoded: 1 };
  const compression = COMPRESSIONS.find(({ signature }) => signature.test(signatureOf(stored)));
  const decompress = await compression?.load();
  const inflated = decompress?.(stored.all, source.name, (ratio) => {
    growth.inflated = ratio;
  });
  const content = inflated ? await peek(inflated, SIGNATURE_BYTES) : stored;
  const [mark = '', encoding = encodingGiven] =
    Object.entries(BYTE_ORDER_MARKS).find(([hex]) => signatureOf(content).startsWith(hex)) ?? [];
  refuseUnread(content, source.name, encoding);
  const isUtf8 = encoding === 'utf-8';
  const blocks = isUtf8
    ? skipBytes(content.all, mark.length / 2)
    : transcode(content.all, encoding, source.name, growth);
  const text = await peek(blocks, HEAD_BYTES, source.version === undefined ? hasTwoLines : undefined);
  const isSeekable = isUtf8 && !compression && source.version !== undefined && !source.exported && !source.isSequential;
  const close = () => {
    for (const stage of [text, content, stored]) stage.close();
  };
  return {
    ...text,
    close,
    expansion: () => growth.inflated * growth.decoded,
    storedAt: isSeekable ? mark.length / 2 : undefined,
  };
}
