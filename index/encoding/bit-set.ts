/** A bit set has a bit for each number. The 32 bits that share one integer are called a window. */
export type BitSet = Int32Array;

export function emptyBitSet(size: number): BitSet {
  return new Int32Array((size + 31) >> 5);
}

export function bitCount(bits: number): number {
  bits = (bits - ((bits >>> 1) & 0x55555555)) | 0;
  bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
  return Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & (-bits | 0));
}

export function addBit(set: BitSet, number: number): void {
  set[number >> 5] |= 1 << (number & 31);
}

export function deleteBit(set: BitSet, number: number): void {
  set[number >> 5] &= ~(1 << (number & 31));
}

export function hasBit(set: BitSet, number: number): boolean {
  return (set[number >> 5] & (1 << (number & 31))) !== 0;
}

export function countBits(set: BitSet): number {
  let count = 0;
  for (let window = 0; window < set.length; window++) count += bitCount(set[window]);
  return count;
}

export function forEachBit(set: BitSet, visit: (number: number) => void): void {
  for (let window = 0; window < set.length; window++) {
    for (let bits = set[window]; bits !== 0; bits &= bits - 1) visit(32 * window + lowestBit(bits));
  }
}
