import { bitCount } from '../../encoding/bit-set.js';
import { bitsAt } from '../../encoding/bits.js';

/**
 * A window list holds ascending ordinals as the windows of a bit set that are not empty. Each takes three numbers: the
 * window, its bits, and how many ordinals come before it. A last window, past all others, has the total as its rank.
 */
export type WindowList = Int32Array;
export const BITS = 1;
export const RANK = 2;
export const STRIDE = 3;
export const PAST_ALL_WINDOWS: number = 2 ** 26 - 1;

/** Returns the offset of the first window that is not before `window`, searching from the offset `at`. */
export function seekWindow(list: WindowList, at: number, window: number): number {
  if (list[at] >= window) return at;
  // Each window is greater than the one before it, which limits how far off the wanted one can be.
  let low = (at / STRIDE) | 0;
  let high = Math.min(low + window - list[at], ((list.length / STRIDE) | 0) - 1);
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (list[middle * STRIDE] < window) low = middle;
    else high = middle;
  }
  return high * STRIDE;
}

/** Returns the rank of an ordinal, given the offset of its window and its one bit there. */
export function rankOf(list: WindowList, at: number, bit: number): number {
  return list[at + RANK] + bitCount(list[at + BITS] & ((bit - 1) | 0));
}

/** Builds one window list after another, from ordinals in ascending order. */
export class WindowListBuilder {
  private list = new Int32Array(0);
  /** This is the offset of the current window. The first place is not used. */
  private at = 0;

  /** `windows` is the most that the list can have. */
  begin(windows: number): void {
    if (this.list.length < (windows + 2) * STRIDE) this.list = new Int32Array(2 * (windows + 2) * STRIDE);
    this.at = 0;
    this.list[0] = -1;
  }

  addWindow(window: number, bits: number): void {
    const { list } = this;
    if (bits === 0) return;
    if (list[this.at] === window) list[this.at + BITS] |= bits;
    else {
      this.at += STRIDE;
      list[this.at] = window;
      list[this.at + BITS] = bits;
    }
  }

  addOrdinals(ordinals: Uint32Array, size: number): void {
    const { list } = this;
    let { at } = this;
    let window = list[at];
    let bits = list[at + BITS];
    for (let i = 0; i < size; i++) {
      // This is -1 if the ordinal opens a window, and else 0. A branch here would be mispredicted half of the time.
      const opens = (window - (ordinals[i] >> 5)) >> 31;
      window = ordinals[i] >> 5;
      at += STRIDE & opens;
      bits = (bits & ~opens) | (1 << (ordinals[i] & 31));
      list[at] = window;
      list[at + BITS] = bits;
    }
    this.at = at;
  }

  /** Adds the ordinals from `first` to `last` whose bits are set in `bytes`, from bit `at` on. */
  addBits(bytes: Uint8Array, at: number, first: number, last: number): void {
    for (let ordinal = first; ordinal <= last;) {
      const count = Math.min(last + 1, (ordinal | 31) + 1) - ordinal;
      const bits = (bitsAt(bytes, at) | (bitsAt(bytes, at + 24) << 24)) & (-1 >>> (32 - count));
      this.addWindow(ordinal >> 5, bits << (ordinal & 31));
      ordinal += count;
      at += count;
    }
  }

  finish(): WindowList {
    const { list } = this;
    const end = this.at + STRIDE;
    list[end] = PAST_ALL_WINDOWS;
    list[end + BITS] = 0;
    for (let at = STRIDE, rank = 0; at <= end; at += STRIDE) {
      list[at + RANK] = rank;
      rank += bitCount(list[at + BITS]);
    }
    return list.slice(STRIDE, end + STRIDE);
  }
}
