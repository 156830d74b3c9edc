import { mixBits } from '../model/mod.js';
import type { IntList } from './int-list.js';

export const ABSENT = 0;
/** The seed is random so that a page's author cannot choose words that collide. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/**
 * This hash table looks up a substring without copying it. That copy is what makes a `Map` slow here. Each key's
 * characters and length are stored in `records`, just before the record that the caller keeps for that key.
 */
export class StringTable {
  size = 0;
  /** The table uses open addressing. Each slot is a pair: a hash, and where the record starts. */
  private slots = new Int32Array(2048);

  constructor(private readonly records: IntList) {}

  find(text: string, start: number, end: number): number {
    const { slots } = this;
    const records = this.records.values;
    const hash = hashOf(text, start, end);
    const mask = slots.length - 2;
    for (let slot = hash & mask; slots[slot + 1] !== ABSENT; slot = (slot + 2) & mask) {
      const record = slots[slot + 1];
      if (slots[slot] !== hash || records[record - 1] !== end - start) continue;
      let index = start;
      while (index < end && records[record - 1 - end + index] === text.charCodeAt(index)) index++;
      if (index === end) return record;
    }
    return ABSENT;
  }

  /** Adds a key and returns where its record starts. The caller must append that record next. */
  add(text: string, start: number, end: number): number {
    const { records, slots } = this;
    for (let index = start; index < end; index++) records.push(text.charCodeAt(index));
    records.push(end - start);
    if (4 * ++this.size > slots.length) {
      this.slots = new Int32Array(2 * slots.length);
      for (let slot = 0; slot < slots.length; slot += 2) {
        if (slots[slot + 1] !== ABSENT) this.place(slots[slot], slots[slot + 1]);
      }
    }
    this.place(hashOf(text, start, end), records.length);
    return records.length;
  }

  private place(hash: number, record: number): void {
    const { slots } = this;
    const mask = slots.length - 2;
    let slot = hash & mask;
    while (slots[slot + 1] !== ABSENT) slot = (slot + 2) & mask;
    slots[slot] = hash;
    slots[slot + 1] = record;
  }
}

function hashOf(text: string, start: number, end: number): number {
  let state = SEED;
  for (let index = start; index < end; index++) state = Math.imul(state ^ text.charCodeAt(index), 0x01000193);
  return mixBits(state) | 0;
}
