import { IntList } from '../../encoding/int-list.js';
import { mixBits } from '../../model/mod.js';

export const NO_KEY = -1;
/** The seed is random so that a page's author cannot choose words that collide. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** Numbers keys in the order in which they are added. It takes them as runs of bytes, so that no string is made. */
export class KeyTable {
  /** The keys lie here one after another. */
  private pool = Buffer.alloc(1024);
  private readonly ends = new IntList();
  /** The table uses open addressing. Each slot is a pair: a hash, and the key's number plus 1. */
  private slots = new Int32Array(256);

  get size(): number {
    return this.ends.length;
  }

  get bytes(): number {
    return this.pool.length + 4 * this.size + this.slots.byteLength;
  }

  keyAt(number: number): string {
    return this.pool.toString('latin1', this.startOf(number), this.ends.values[number]);
  }

  /** Returns a key's number. An unknown key gets the next number if `add` is set, and is `NO_KEY` otherwise. */
  numberOf(bytes: Uint8Array, start: number, end: number, add: boolean): number {
    const { slots, pool } = this;
    let state = SEED;
    for (let at = start; at < end; at++) state = Math.imul(state ^ bytes[at], 0x01000193);
    const hash = mixBits(state) | 0;
    const mask = slots.length - 2;
    for (let slot = hash & mask; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (slots[slot] !== hash) continue;
      const number = slots[slot + 1] - 1;
      const shift = this.startOf(number) - start;
      if (this.ends.values[number] !== end + shift) continue;
      let at = start;
      while (at < end && bytes[at] === pool[at + shift]) at++;
      if (at === end) return number;
    }
    return add ? this.add(bytes, start, end, hash) : NO_KEY;
  }

  private startOf(number: number): number {
    return number === 0 ? 0 : this.ends.values[number - 1];
  }

  private add(bytes: Uint8Array, start: number, end: number, hash: number): number {
    let to = this.startOf(this.size);
    if (to + end - start > this.pool.length) this.pool = Buffer.concat([this.pool], 2 * (to + end - start));
    for (let at = start; at < end; at++) this.pool[to++] = bytes[at];
    this.ends.push(to);
    if (4 * this.size > this.slots.length) {
      const old = this.slots;
      this.slots = new Int32Array(2 * old.length);
      for (let slot = 0; slot < old.length; slot += 2) if (old[slot + 1] !== 0) this.place(old[slot], old[slot + 1]);
    }
    this.place(hash, this.size);
    return this.size - 1;
  }

  private place(hash: number, value: number): void {
    const { slots } = this;
    const mask = slots.length - 2;
    let slot = hash & mask;
    while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
    slots[slot] = hash;
    slots[slot + 1] = value;
  }
}
