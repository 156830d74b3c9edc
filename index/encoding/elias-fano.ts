import { bitsAt, type BitWriter, floorLog2 } from './bits.js';

/**
 * The Elias-Fano code stores `count` ascending numbers below `span`: the low bits of each as they are, and then the high
 * bits as gaps in unary. Its size follows from `count` and `span` alone, so it can be skipped or copied undecoded.
 */
export function eliasFanoBits(count: number, span: number): number {
  const low = lowBits(count, span);
  return count * low + highBits(count, span, low);
}

/** `span` must be at most 2^24. */
export function writeEliasFano(out: BitWriter, numbers: Uint32Array, start: number, count: number, span: number): void {
  const low = lowBits(count, span);
  for (let i = start; i < start + count; i++) out.bits(numbers[i] & ((1 << low) - 1), low);
  const size = highBits(count, span, low);
  let written = 0;
  for (let i = 0; i < count; i++) {
    const place = (numbers[start + i] >> low) + i;
    // A one that would stand just past the end is left out.
    if (place >= size) break;
    out.zeros(place - written);
    out.bits(1, 1);
    written = place + 1;
  }
  out.zeros(size - written);
}

/** Reads the numbers that start at bit `at`. */
export function readEliasFano(bytes: Uint8Array, at: number, count: number, span: number): number[] {
  const low = lowBits(count, span);
  const size = highBits(count, span, low);
  const highAt = at + count * low;
  const numbers: number[] = [];
  for (let i = 0, place = 0; i < count; i++, place++) {
    while (place < size) {
      const word = bitsAt(bytes, highAt + place);
      place += word === 0 ? 24 : floorLog2(word & -word);
      if (word !== 0) break;
    }
    const high = size === 0 ? 0 : Math.min(place, size) - i;
    numbers.push((high << low) | (bitsAt(bytes, at + i * low) & ((1 << low) - 1)));
  }
  return numbers;
}

/** One or two numbers are often shorter with all their bits as low bits. */
function lowBits(count: number, span: number): number {
  const all = 32 - Math.clz32(span - 1);
  if (count === 1) return all;
  const low = floorLog2(span / count);
  return count * all <= count * low + highBits(count, span, low) ? all : low;
}

function highBits(count: number, span: number, low: number): number {
  const highest = (span - 1) >> low;
  return highest === 0 ? 0 : highest + count - 1;
}
