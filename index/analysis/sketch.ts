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

/** Sketches a text from the hashes of its words, in order. A very short text gets an empty sketch. */
export function sketchOf(words: Int32Array): Uint8Array {
  if (words.length < MIN_WORDS) return new Uint8Array(0);
  const least = new Int32Array(BINS).fill(EMPTY);
  for (let first = 0; first + SHINGLE_WORDS <= words.length; first++) {
    let state = 0;
    for (let i = first; i < first + SHINGLE_WORDS; i++) state = (Math.imul(state, 0x01000193) + words[i]) | 0;
    const shingle = mixBits(state) >>> 2;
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
