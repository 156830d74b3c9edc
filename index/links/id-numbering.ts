import type { PageId } from '../model/mod.js';

/** Numbers page ids from 0 in the order in which it meets them, and keeps a count for each. It is a flat hash table. */
export class IdNumbering {
  size = 0;
  /** Both are indexed by number, and are replaced as they grow. */
  ids: Float64Array;
  counts: Uint32Array;
  /** A slot holds a number plus 1, or 0 if it is free. At most half are in use. */
  private slots: Uint32Array;

  constructor(expected: number) {
    const capacity = 2 ** Math.ceil(Math.log2(expected + 16));
    this.ids = new Float64Array(capacity);
    this.counts = new Uint32Array(capacity);
    this.slots = new Uint32Array(2 * capacity);
  }

  /** Adds to an id's count, and returns its number. */
  add(id: PageId, count: number): number {
    if (this.size === this.ids.length) this.grow();
    const slot = this.slotOf(id);
    if (this.slots[slot] === 0) {
      this.ids[this.size] = id;
      this.slots[slot] = ++this.size;
    }
    const number = this.slots[slot] - 1;
    this.counts[number] += count;
    return number;
  }

  private slotOf(id: PageId): number {
    const { slots, ids } = this;
    const mask = slots.length - 1;
    // The low bits of an id are those of a hash.
    let slot = id & mask;
    while (slots[slot] !== 0 && ids[slots[slot] - 1] !== id) slot = (slot + 1) & mask;
    return slot;
  }

  private grow(): void {
    const { ids, counts } = this;
    (this.ids = new Float64Array(2 * ids.length)).set(ids);
    (this.counts = new Uint32Array(2 * ids.length)).set(counts);
    this.slots = new Uint32Array(4 * ids.length);
    for (let number = 0; number < this.size; number++) this.slots[this.slotOf(ids[number])] = number + 1;
  }
}
