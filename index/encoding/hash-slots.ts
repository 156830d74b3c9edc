/** No value of a table may be this. */
export const EMPTY_SLOT = 0;

/**
 * Holds the slots of a hash table with open addressing. Each slot is a pair of a hash and a value. The owner has the keys, so it does
 * the look-up itself: from `hash & (slots.length - 2)` in steps of 2, up to an empty slot.
 */
export class HashSlots {
  size = 0;
  slots: Int32Array;

  /** `length` must be a power of two. */
  constructor(length: number) {
    this.slots = new Int32Array(length);
  }

  /** Adds a value whose key is not in the table. The table grows so that at most half of its slots are used. */
  add(hash: number, value: number): void {
    if (4 * ++this.size > this.slots.length) {
      const old = this.slots;
      this.slots = new Int32Array(2 * old.length);
      for (let slot = 0; slot < old.length; slot += 2) {
        if (old[slot + 1] !== EMPTY_SLOT) this.place(old[slot], old[slot + 1]);
      }
    }
    this.place(hash, value);
  }

  private place(hash: number, value: number): void {
    const { slots } = this;
    const mask = slots.length - 2;
    let slot = hash & mask;
    while (slots[slot + 1] !== EMPTY_SLOT) slot = (slot + 2) & mask;
    slots[slot] = hash;
    slots[slot + 1] = value;
  }
}
