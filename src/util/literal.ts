/** The first `count` bytes of a word. */
function maskOf(count: number): number {
  if (count >= 4) return -1;
  return count <= 0 ? 0 : (1 << (count * 8)) - 1;
}

/**
 * Fixed text that is compared and written eight bytes at a time, as doubles. That is exact, since no eight bytes of UTF-8
 * spell a NaN. Short text takes no loop: in one, the compiler repeats all its checks of the view at each step.
 */
export class Literal {
  /** How far past the text's start a write may reach, or past its end if that is more; a comparison reaches `OVERREAD`. */
  static readonly PADDING = 24;
  static readonly OVERREAD = 8;

  readonly length: number;
  private readonly doubles: number[] = [];
  private readonly first: number;
  private readonly second: number;
  private readonly third: number;
  /** The last eight bytes. */
  private readonly last: number;
  // Text of fewer than eight is compared as two words.
  private readonly low: number;
  private readonly high: number;
  private readonly lowMask: number;
  private readonly highMask: number;

  constructor(readonly text: string) {
    const length = Buffer.byteLength(text);
    const padded = Buffer.allocUnsafe(Math.max(Literal.PADDING, (length + 7) & ~7)).fill(0);
    padded.write(text);
    const view = new DataView(padded.buffer, padded.byteOffset);
    this.length = length;
    for (let at = 0; at < padded.length; at += 8) this.doubles.push(view.getFloat64(at, true));
    this.first = view.getFloat64(0, true);
    this.second = view.getFloat64(8, true);
    this.third = view.getFloat64(16, true);
    this.last = view.getFloat64(Math.max(0, length - 8), true);
    this.low = view.getInt32(0, true);
    this.high = view.getInt32(4, true);
    this.lowMask = maskOf(length);
    this.highMask = maskOf(length - 4);
  }

  /** Returns where it ends. */
  writeAt(view: DataView, at: number): number {
    view.setFloat64(at, this.first, true);
    view.setFloat64(at + 8, this.second, true);
    view.setFloat64(at + 16, this.third, true);
    if (this.length > 24) this.#writeRest(view, at);
    return at + this.length;
  }

  #writeRest(view: DataView, at: number): void {
    for (let i = 3; i < this.doubles.length; i++) view.setFloat64(at + i * 8, this.doubles[i]!, true);
  }

  isAt(view: DataView, at: number): boolean {
    const { length } = this;
    if (length < 8)
      return (
        (view.getInt32(at, true) & this.lowMask) === this.low &&
        (view.getInt32(at + 4, true) & this.highMask) === this.high
      );
    return (
      view.getFloat64(at, true) === this.first &&
      view.getFloat64(at + length - 8, true) === this.last &&
      (length <= 16 || this.#isMiddleAt(view, at))
    );
  }

  #isMiddleAt(view: DataView, at: number): boolean {
    for (let i = 1; i * 8 + 8 < this.length; i++)
      if (view.getFloat64(at + i * 8, true) !== this.doubles[i]) return false;
    return true;
  }
}
