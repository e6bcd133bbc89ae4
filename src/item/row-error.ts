export type RejectCode =
  | 'syntax'
  | 'encoding'
  | 'columns'
  | 'ambiguous'
  | 'type'
  | 'number'
  | 'key'
  | 'name'
  | 'set'
  | 'depth'
  | 'size'
  | 'template'
  | 'transform'
  | 'service';

/** Why one row cannot be stored. It costs no other row. */
export class RowError extends Error {
  constructor(
    readonly code: RejectCode,
    reason: string,
  ) {
    super(reason);
  }
}
