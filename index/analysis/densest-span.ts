import type { WordMatch } from './word-finder.js';

export interface WeightedSpan {
  start: number;
  end: number;
  /** This is the summed weight of the distinct words in the span. */
  weight: number;
}

/**
 * Finds the span within `room` with the most weight of distinct words. Ties go to the first, unless a later one is
 * shorter by more than `slack`. The matches must be in order, and the weights whole numbers.
 */
export function densestSpan(
  matches: readonly WordMatch[],
  weights: readonly number[],
  room: number,
  slack: number,
): WeightedSpan {
  const inSpan = new Uint32Array(weights.length);
  let best = { weight: 0, start: 0, end: 0 };
  for (let left = 0, right = 0, weight = 0; right < matches.length; right++) {
    const { word, end } = matches[right];
    if (inSpan[word]++ === 0) weight += weights[word];
    while (left < right && (inSpan[matches[left].word] > 1 || end - matches[left].start > room)) {
      if (--inSpan[matches[left].word] === 0) weight -= weights[matches[left].word];
      left++;
    }
    const { start } = matches[left];
    if (weight > best.weight || (weight === best.weight && end - start < best.end - best.start - slack)) {
      best = { weight, start, end };
    }
  }
  return { ...best, end: Math.min(best.end, best.start + room) };
}
