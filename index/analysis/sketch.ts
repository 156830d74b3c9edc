import { mixBits } from '../model/mod.js';

const SHINGLE_WORDS = 5;
/** The sketch is a one-permutation MinHash: each bin keeps 4 bits of the least shingle hash in it, or 0 if empty. */
const BINS = 256;
const VALUES = 15;
const EMPTY = 0x7fffffff;
/** Two pages with fewer words than this may well say the same by chance. */
const MIN_WORDS = 16;
const NEAR_DUPLICATE = 0.9;

/** Sketches a text from the hashes of its words, in order. A very short text gets an empty sketch. */
export function sketchOf(words: Int32Array): Uint8Array {
  if (words.length < MIN_WORDS) return new Uint8Array(0);
  const least = new Int32Array(BINS).fill(EMPTY);
  for (let first = 0; first + SHINGLE_WORDS <= words.length; first++) {
    let state = 0;
    for (let i = first; i < first + SHINGLE_WORDS; i++) state = (Math.imul(state, 0x01000193) + words[i]) | 0;
    const shingle = mixBits(state) | 0;
    const bin = shingle & (BINS - 1);
    if (shingle >>> 8 < least[bin]) least[bin] = shingle >>> 8;
  }
  const sketch = new Uint8Array(BINS / 2);
  for (let bin = 0; bin < BINS; bin++) {
    if (least[bin] !== EMPTY) sketch[bin >> 1] |= (1 + (least[bin] % VALUES)) << (4 * (bin & 1));
  }
  return sketch;
}

/** Estimates the Jaccard similarity of two pages' shingles, from 0 to 1. An empty sketch resembles nothing. */
export function resemblance(a: Uint8Array, b: Uint8Array): number {
  if (a.length !== BINS / 2 || b.length !== BINS / 2) return 0;
  let used = 0;
  let shared = 0;
  let equal = 0;
  for (let bin = 0; bin < BINS; bin++) {
    const x = (a[bin >> 1] >> (4 * (bin & 1))) & 0xf;
    const y = (b[bin >> 1] >> (4 * (bin & 1))) & 0xf;
    if (x !== 0 || y !== 0) used++;
    if (x !== 0 && y !== 0) shared++;
    if (x !== 0 && x === y) equal++;
  }
  // For every VALUES - 1 bins seen to differ, one more differs but agrees by chance.
  return used === 0 ? 0 : Math.max(0, equal - (shared - equal) / (VALUES - 1)) / used;
}

export function isNearDuplicate(a: Uint8Array, b: Uint8Array): boolean {
  // Reranking compares over a thousand pairs, and this loop rules out nearly all of them within a few bytes.
  for (let i = 0, differing = 0; i < a.length && i < b.length; i++) {
    if (a[i] !== b[i] && ++differing > (1 - NEAR_DUPLICATE) * BINS) return false;
  }
  return resemblance(a, b) >= NEAR_DUPLICATE;
}
