// pandas stores an index of evenly spaced whole numbers as a range in the file's metadata, and writes no column for it.
import type { FileMetaData } from 'hyparquet';

/** A column whose value is `start + step * row`. */
export interface RangeColumn {
  name: string;
  start: bigint;
  step: bigint;
}

/** Only this object is parsed, since the rest may hold Python's NaN, which is not JSON. */
const FIRST_INDEX = /"index_columns": ?\[(\{(?:"(?:[^"\\]|\\.)*"|[^"}])*\})/;

/** The index, if it has a name, as after `set_index("id")`. One without a name only numbers the rows. */
export function namedRangeIndex(metadata: FileMetaData, storedColumns: string[]): RangeColumn | undefined {
  const description = metadata.key_value_metadata?.find(({ key }) => key === 'pandas')?.value ?? '';
  // The bounds have 64 bits, which JSON.parse would round unless they are in quotes.
  const exact = FIRST_INDEX.exec(description)?.[1]?.replace(/("(?:start|stop|step)": ?)(-?\d+)(?=[,}])/g, '$1"$2"');
  const index = JSON.parse(exact ?? '{}');
  if (index.kind !== 'range' || typeof index.name !== 'string' || storedColumns.includes(index.name)) return undefined;
  const [start, stop, step] = [BigInt(index.start), BigInt(index.stop), BigInt(index.step)];
  // A part of a frame may carry the range of the whole, which says nothing about the part's rows.
  if (Math.ceil(Number(stop - start) / Number(step)) !== Number(metadata.num_rows)) return undefined;
  return { name: index.name, start, step };
}
