import { bitCount } from '../encoding/bit-set.js';
import { mixBits } from '../model/mod.js';

const SHINGLE_WORDS = 5;
/** The sketch is a one-permutation MinHash that keeps one bit of the least shingle hash in each bin. */
const BINS = 512;
const EMPTY = 0x7fffffff;
/** Two pages with fewer words than this may well say the same by chance. */
const MIN_WORDS = 16;
const NEAR_DUPLICATE = 0.9;
/** Half of the bins whose shingles differ agree by chance. */
const MAX_DIFFERING_BITS = ((1 - NEAR_DUPLICATE) * BINS) / 2;

/** Turns the hashes of a text's words into those of its shingles, of 30 bits each, in place. A very short text has none. */
export function shinglesOf(words: Int32Array): Int32Array {
  const count = words.length < MIN_WORDS ? 0 : words.length - SHINGLE_WORDS + 1;
  for (let first = 0; first < count; first++) {
    let state = 0;
    for (let i = first; i < first + SHINGLE_WORDS; i++) state = (Math.imul(state, 0x01000193) + words[i]) | 0;
    words[first] = mixBits(state) >>> 2;
  }
  return words.subarray(0, count);
}

/** A text with no shingles gets an empty sketch. */
export function sketchOf(shingles: Int32Array): Uint8Array {
  if (shingles.length === 0) return new Uint8Array(0);
  const least = new Int32Array(BINS).fill(EMPTY);
  for (let i = 0; i < shingles.length; i++) {
    const shingle = shingles[i];
    const bin = shingle % BINS;
    if (shingle < least[bin]) least[bin] = shingle;
  }
  const sketch = new Uint8Array(BINS / 8);
  for (let bin = 0; bin < BINS; bin++) {
    // An empty bin borrows from the first full one in an order of its own, which is the same for every page.
    let shingle = least[bin];
    for (let probe = bin; shingle === EMPTY; probe += BINS) shingle = least[(mixBits(probe) >>> 2) % BINS];
    sketch[bin >> 3] |= (mixBits(shingle ^ Math.imul(bin, 0x9e3779b1)) & 1) << (bin & 7);
  }
  return sketch;
}

/** Estimates the Jaccard similarity of two pages' shingles, from 0 to 1. An empty sketch resembles nothing. */
export function resemblance(a: Uint8Array, b: Uint8Array): number {
  return Math.max(0, 1 - (2 * differingBits(a, b, BINS)) / BINS);
}

export function isNearDuplicate(a: Uint8Array, b: Uint8Array): boolean {
  return differingBits(a, b, MAX_DIFFERING_BITS) <= MAX_DIFFERING_BITS;
}

/** Stops counting past `enough`, which rules out nearly every pair of a window within a few bytes. */
function differingBits(a: Uint8Array, b: Uint8Array, enough: number): number {
  if (a.length !== BINS / 8 || b.length !== BINS / 8) return BINS;
  let differing = 0;
  for (let i = 0; i < BINS / 8 && differing <= enough; i++) differing += bitCount(a[i] ^ b[i]);
  return differing;
}
