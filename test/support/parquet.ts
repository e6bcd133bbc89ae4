import { ByteWriter, type ParquetWriteOptions, parquetWrite } from 'hyparquet-writer';

export type ParquetOptions = Omit<ParquetWriteOptions, 'writer' | 'columnData'>;

/** A Parquet file of these columns. Without a schema, their types follow from their values. */
export function parquetFile(columns: Record<string, unknown[]>, options: ParquetOptions = {}): Uint8Array {
  const writer = new ByteWriter();
  parquetWrite({ writer, columnData: Object.entries(columns).map(([name, data]) => ({ name, data })), ...options });
  return new Uint8Array(writer.getBuffer());
}
