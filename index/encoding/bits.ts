import { ByteWriter } from './bytes.js';

/** With up to 7 bits of a byte already used, this many more still fit a 31-bit integer. */
const WORD_BITS = 24;

export function floorLog2(value: number): number {
  return 31 - Math.clz32(value | 1);
}

/** Returns the order of exponential Golomb code that suits `count` numbers which sum to about `sum`. */
export function codeOrder(sum: number, count: number): number {
  return Math.min(WORD_BITS, floorLog2(sum / (3 * count)));
}

/** Returns the 24 bits from bit `at` on, with zeros past the end. */
export function bitsAt(bytes: Uint8Array, at: number): number {
  const byte = at >> 3;
  let word = 0;
  if (byte + 3 < bytes.length)
    word = bytes[byte] | (bytes[byte + 1] << 8) | (bytes[byte + 2] << 16) | (bytes[byte + 3] << 24);
  else for (let i = byte; i < bytes.length; i++) word |= bytes[i] << (8 * (i - byte));
  return (word >> (at & 7)) & ((1 << WORD_BITS) - 1);
}

/** Writes bits, the lowest of each byte first. */
export class BitWriter extends ByteWriter {
  private pending = 0;
  private pendingBits = 0;

  /** `value` must fit `count` bits, at most 24. */
  bits(value: number, count: number): void {
    let pending = this.pending | (value << this.pendingBits);
    let left = this.pendingBits + count;
    this.reserve(4);
    for (; left >= 8; left -= 8, pending >>= 8) this.bytes[this.length++] = pending;
    this.pending = pending;
    this.pendingBits = left;
  }

  /** Writes `value + 2^order` as exponential Golomb: a 0 for each bit past `order + 1`, a 1, then its lower bits. */
  code(value: number, order: number): void {
    const shifted = value + (1 << order);
    const width = floorLog2(shifted);
    const zeros = width - order;
    if (shifted < 1 << WORD_BITS && zeros + 1 + width <= WORD_BITS) {
      this.bits((((shifted ^ (1 << width)) << 1) | 1) << zeros, zeros + 1 + width);
    } else this.longCode(shifted, order);
  }

  zeros(count: number): void {
    for (; count > WORD_BITS; count -= WORD_BITS) this.bits(0, WORD_BITS);
    this.bits(0, count);
  }

  /** Copies `count` bits of `source`, from bit `at` on. */
  copyBits(source: Uint8Array, at: number, count: number): void {
    for (; count > WORD_BITS; count -= WORD_BITS, at += WORD_BITS) this.bits(bitsAt(source, at), WORD_BITS);
    this.bits(bitsAt(source, at) & ((1 << count) - 1), count);
  }

  /** Pads to a whole byte. */
  align(): void {
    if (this.pendingBits > 0) this.bits(0, 8 - this.pendingBits);
  }

  private longCode(shifted: number, order: number): void {
    let width = order;
    for (; 2 ** (width + 1) <= shifted; width++) this.bits(0, 1);
    this.bits(1, 1);
    for (let rest = shifted; width > 0; width--, rest = Math.floor(rest / 2)) this.bits(rest % 2, 1);
  }
}

export class BitReader {
  /** This is the read position, in bits. */
  at: number;

  constructor(
    readonly bytes: Uint8Array,
    byte: number,
  ) {
    this.at = 8 * byte;
  }

  bits(count: number): number {
    const value = bitsAt(this.bytes, this.at) & ((1 << count) - 1);
    this.at += count;
    return value;
  }

  code(order: number): number {
    const word = bitsAt(this.bytes, this.at);
    const zeros = 31 - Math.clz32(word & -word);
    const width = zeros + order;
    if (word === 0 || zeros + 1 + width > WORD_BITS) return this.longCode(order);
    this.at += zeros + 1 + width;
    return ((word >> (zeros + 1)) & ((1 << width) - 1)) + (1 << width) - (1 << order);
  }

  /** Reads `count` codes into `out`, from index `start` on, and adds `least` to each. */
  codes(order: number, least: number, out: Uint32Array, start: number, count: number): void {
    const { bytes } = this;
    const offset = least - (1 << order);
    let { at } = this;
    for (let i = start; i < start + count; i++) {
      const word = bitsAt(bytes, at);
      const ones = 32 - Math.clz32(word & -word);
      const width = ones - 1 + order;
      if (word !== 0 && ones + width <= WORD_BITS) {
        out[i] = ((word >> ones) & ((1 << width) - 1)) + (1 << width) + offset;
        at += ones + width;
      } else {
        this.at = at;
        out[i] = this.longCode(order) + least;
        at = this.at;
      }
    }
    this.at = at;
  }

  /** Bits past the end read as zeros, so a loop that waits for a one must call this. */
  requireMore(): void {
    if (this.at > 8 * this.bytes.length) throw new RangeError('the data ends too early');
  }

  private longCode(order: number): number {
    let width = order;
    for (; this.bits(1) === 0; width++) this.requireMore();
    let shifted = 2 ** width;
    for (let bit = 0; bit < width; bit++) shifted += this.bits(1) * 2 ** bit;
    return shifted - 2 ** order;
  }
}
