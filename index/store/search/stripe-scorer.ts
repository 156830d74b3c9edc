import { type BitSet, lowestBit } from '../../encoding/bit-set.js';
import { intersect } from './stripe-matcher.js';
import { STRIPE, STRIPE_PAGES, type WordCursor } from './word-cursor.js';
import type { WorkMeter } from './work.js';

const WORD_WORK = 60;
const essential = new Int32Array(STRIPE);
const scores = new Float64Array(STRIPE_PAGES);

/**
 * Scores the pages of a stripe that may reach a threshold, and removes the others from `pages`. This is MaxScore over the
 * blocks' bounds: a page goes only if a bound of its score is strictly below the threshold. The scores are indexed by
 * the page's place in the stripe, and are valid until the next call. `words` must be sorted by rising multiplier.
 */
export function scoreStripe(
  words: WordCursor[],
  stripe: number,
  pages: BitSet,
  threshold: number,
  meter: WorkMeter,
): Float64Array | undefined {
  const present = words.filter((word) => word.load(stripe));
  meter.done += WORD_WORK * (1 + present.length);
  if (threshold === 0) {
    meter.done += resetScores(pages);
    for (const word of present) word.addScores(pages, scores);
    return scores;
  }
  for (const word of present) word.findBounds();
  if (!keepRequired(present, pages, threshold) || !keepEssential(present, pages, threshold)) return undefined;
  meter.done += resetScores(pages) * (1 + (present.length >> 1));
  for (const word of present) word.addBounds(pages, scores, 1);
  // Each word's bound gives way to its score, the rarest word's first, so few pages need the counts of the longest lists.
  for (let i = present.length - 1; i >= 0; i--) {
    if (!keepReaching(pages, threshold)) return undefined;
    present[i].addBounds(pages, scores, -1);
    present[i].addScores(pages, scores);
  }
  return keepReaching(pages, threshold) ? scores : undefined;
}

/** Drops the pages that lack a word, or are not strong in one, without which the threshold is out of reach. */
function keepRequired(words: WordCursor[], pages: BitSet, threshold: number): boolean {
  let total = 0;
  for (const word of words) total += word.maxScore;
  if (total < threshold) return false;
  for (const word of words) {
    const others = total - word.maxScore;
    if (others >= threshold) continue;
    if (!intersect(pages, others + word.weakScore < threshold ? word.strong : word.any, 0, 0)) return false;
  }
  return true;
}

/**
 * Gives the commonest words an allowance each, of their weak or their highest score, while the sum stays below the
 * threshold. A page can reach the threshold only if it may exceed some word's allowance.
 */
function keepEssential(words: WordCursor[], pages: BitSet, threshold: number): boolean {
  let sum = 0;
  let weak = 0;
  let highest = 0;
  for (; weak < words.length && sum + words[weak].weakScore < threshold; weak++) sum += words[weak].weakScore;
  for (; highest < weak; highest++) {
    sum += words[highest].maxScore - words[highest].weakScore;
    if (sum >= threshold) break;
  }
  if (weak === 0) return true;
  for (let window = 0; window < STRIPE; window++) essential[window] = 0;
  for (let i = highest; i < words.length; i++) {
    const exceeding = i < weak ? words[i].strong : words[i].any;
    for (let window = 0; window < STRIPE; window++) essential[window] |= exceeding[window];
  }
  return intersect(pages, essential, 0, 0);
}

/** Returns the number of pages. */
function resetScores(pages: BitSet): number {
  let count = 0;
  for (let window = 0; window < STRIPE; window++) {
    for (let bits = pages[window]; bits !== 0; bits &= bits - 1, count++) scores[32 * window + lowestBit(bits)] = 0;
  }
  return count;
}

function keepReaching(pages: BitSet, threshold: number): boolean {
  let left = 0;
  for (let window = 0; window < STRIPE; window++) {
    for (let bits = pages[window]; bits !== 0; bits &= bits - 1) {
      if (scores[32 * window + lowestBit(bits)] < threshold) pages[window] ^= bits & -bits;
    }
    left |= pages[window];
  }
  return left !== 0;
}
