import type { Layout } from './layout.js';
import type { Splitter } from './records.js';

/** A place between two records of a source. */
export interface Mark {
  /** In the source's text, once that is decompressed and decoded. */
  offset: number;
  /** From 1. */
  line: number;
  /** Records before it. */
  record: number;
}

export const BEGINNING: Mark = { offset: 0, line: 1, record: 0 };

/** The first bytes of a source's text. */
export interface Head {
  bytes: Buffer;
  /** Nothing follows them. */
  isWhole: boolean;
}

/** What the head of a source shows about the rest. */
export interface Detected {
  layout: Layout;
  /** Where the first record may be. */
  start: Mark;
  /** `resumed` says that splitting begins at a record rather than at `start`. */
  splitter(resumed: boolean): Splitter;
  /** For formats that name their columns up front. `missing` are those required and not there. */
  columns?: { names: string[]; missing: string[] };
  /** The head holds no whole record, so the layout is only a guess. */
  needsMore?: boolean;
  /** Choices made on the user's behalf. */
  notices: string[];
}
