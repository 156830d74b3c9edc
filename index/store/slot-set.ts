/** A slot set has a bit for each slot of the page table. The 32 slots that share one number are called a window. */
export type SlotSet = Int32Array;

export function bitCount(bits: number): number {
  bits -= (bits >>> 1) & 0x55555555;
  bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
  return Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

export function addSlot(set: SlotSet, slot: number): void {
  set[slot >> 5] |= 1 << (slot & 31);
}

export function deleteSlot(set: SlotSet, slot: number): void {
  set[slot >> 5] &= ~(1 << (slot & 31));
}

export function hasSlot(set: SlotSet, slot: number): boolean {
  return (set[slot >> 5] & (1 << (slot & 31))) !== 0;
}

export function countSlots(set: SlotSet): number {
  let count = 0;
  for (let window = 0; window < set.length; window++) if (set[window] !== 0) count += bitCount(set[window]);
  return count;
}

export function* slotsOf(set: SlotSet): Generator<number> {
  for (let window = 0; window < set.length; window++) {
    for (let bits = set[window]; bits !== 0; bits &= bits - 1) yield 32 * window + lowestBit(bits);
  }
}
