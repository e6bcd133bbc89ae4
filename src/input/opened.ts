import type { Piece } from './chunker.js';
import type { Detected, Mark } from './detected.js';
import type { Source } from './source.js';

/** Where reading goes on: `skip` records after the record at the mark. */
export interface Position extends Mark {
  skip: number;
}

/** A source whose format is known. Its rows can be read once. */
export interface Opened extends Pick<Detected, 'layout' | 'needsMore' | 'columns' | 'notices'> {
  /** Some records, without using them up: the first ones and, if `spread`, others from further in. */
  samples(spread: boolean): Promise<Piece[]>;
  /** From the record at `from`, or from the start. */
  pieces(from?: Mark): AsyncIterable<Piece>;
  /** How much of the source lies before the end of `piece`, from 0 to 1. */
  shareRead(piece: Piece): number;
  /** Copies a source that can be read only once to one that can be read again. */
  spool(): Promise<Source>;
  close(): void;
}
