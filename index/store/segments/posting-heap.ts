import { grownBytes } from '../../encoding/growth.js';
import { EMPTY_SLOT, HashSlots } from '../../encoding/hash-slots.js';
import { mixBits } from '../../model/mod.js';
import type { TextKey } from '../postings/text-key.js';

export const NO_TEXT = 0;
/** A text's header has these four integers, and then its key. */
const START = 0;
const END = 1;
const LIMIT = 2;
const LENGTH_AND_TIERS = 3;
const HEADER = 4;
const TIER_BITS = 4;
/** A text's first postings lie right after its key, in this many bytes. Most texts never need more. */
const FIRST_BYTES = 16;
/** The seed is random so that a page's author cannot choose words that collide. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/**
 * Keeps a growing run of bytes for each text, all in one array. A run moves when it is full, so a flush reads it in one
 * piece. A text is named by the index of its header.
 */
export class PostingHeap {
  bytes: Uint8Array = new Uint8Array(1024);
  private characters = Buffer.from(this.bytes.buffer);
  private integers = new Int32Array(this.bytes.buffer);
  private used = 4;
  private readonly texts = new HashSlots(256);

  /** This counts the texts. */
  get size(): number {
    return this.texts.size;
  }

  get usedBytes(): number {
    return this.used + this.texts.slots.byteLength;
  }

  keyOf(text: number): TextKey {
    const start = 4 * (text + HEADER);
    return this.characters.toString('latin1', start, start + (this.integers[text + LENGTH_AND_TIERS] >> TIER_BITS));
  }

  /** Returns a mask with a bit for each tier in which the text has postings. */
  tiersOf(text: number): number {
    return this.integers[text + LENGTH_AND_TIERS] & ((1 << TIER_BITS) - 1);
  }

  startOf(text: number): number {
    return this.integers[text + START];
  }

  endOf(text: number): number {
    return this.integers[text + END];
  }

  /** Returns the text whose key is these bytes. An unknown one is added if `add` is set, and is `NO_TEXT` otherwise. */
  find(key: Uint8Array, start: number, end: number, add: boolean): number {
    const { bytes, integers } = this;
    const { slots } = this.texts;
    let state = SEED;
    for (let at = start; at < end; at++) state = Math.imul(state ^ key[at], 0x01000193);
    const hash = mixBits(state) | 0;
    const mask = slots.length - 2;
    for (let slot = hash & mask; slots[slot + 1] !== EMPTY_SLOT; slot = (slot + 2) & mask) {
      const text = slots[slot + 1];
      if (slots[slot] !== hash || integers[text + LENGTH_AND_TIERS] >> TIER_BITS !== end - start) continue;
      const shift = 4 * (text + HEADER) - start;
      let at = start;
      while (at < end && key[at] === bytes[at + shift]) at++;
      if (at === end) return text;
    }
    return add ? this.add(key, start, end, hash) : NO_TEXT;
  }

  /** Appends a posting of this tier to a text's run: `label` as a varint, and then these bytes of `source`. */
  append(text: number, tier: number, label: number, source: Uint8Array, start: number, end: number): void {
    const size = end - start + (((31 - Math.clz32(label | 1)) / 7) | 0) + 1;
    if (this.integers[text + END] + size > this.integers[text + LIMIT]) this.move(text, size);
    const { bytes, integers } = this;
    let to = integers[text + END];
    for (; label > 127; label >>= 7) bytes[to++] = label | 128;
    bytes[to++] = label;
    for (let at = start; at < end; at++) bytes[to++] = source[at];
    integers[text + END] = to;
    integers[text + LENGTH_AND_TIERS] |= 1 << tier;
  }

  private add(key: Uint8Array, start: number, end: number, hash: number): number {
    const text = this.allocate(4 * HEADER + end - start + FIRST_BYTES) >> 2;
    const { bytes, integers } = this;
    let to = 4 * (text + HEADER);
    for (let at = start; at < end; at++) bytes[to++] = key[at];
    integers[text + START] = integers[text + END] = to;
    integers[text + LIMIT] = this.used;
    integers[text + LENGTH_AND_TIERS] = (end - start) << TIER_BITS;
    this.texts.add(hash, text);
    return text;
  }

  private move(text: number, more: number): void {
    const start = this.startOf(text);
    const size = this.endOf(text) - start;
    const to = this.allocate(2 * size + more + FIRST_BYTES);
    this.bytes.copyWithin(to, start, start + size);
    this.integers[text + START] = to;
    this.integers[text + END] = to + size;
    this.integers[text + LIMIT] = this.used;
  }

  private allocate(size: number): number {
    const start = this.used;
    this.used += (size + 3) & ~3;
    if (this.used > this.bytes.length) {
      const grown = new Uint8Array(Math.max(this.used, grownBytes(this.bytes.length)));
      grown.set(this.bytes);
      this.bytes = grown;
      this.characters = Buffer.from(grown.buffer);
      this.integers = new Int32Array(grown.buffer);
    }
    return start;
  }
}
