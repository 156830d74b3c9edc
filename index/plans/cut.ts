import type { WordLists } from './list-state.js';

/** A cut gives the impact down to which each word's lists are read, and estimates how many postings that takes. */
export interface ListCut {
  levels: Map<WordLists, number>;
  postings: number;
}

/** Returns the cut that reads these words' lists to the end. */
export function cutAtEnds(words: WordLists[]): ListCut {
  return {
    levels: new Map(words.map((word) => [word, 0])),
    postings: words.reduce((sum, word) => sum + word.unread, 0),
  };
}

interface CutPoint {
  level: number;
  postings: number;
}

/**
 * Finds a cheap cut below which no page can reach `threshold`, which must be positive. It is greedy: each step takes
 * the part of a word's outline that lowers the bound most for each posting read.
 */
export function cutBelow(words: WordLists[], threshold: number): ListCut {
  const curves = words
    .filter((word) => word.multiplier > 0)
    .map((word) => ({ word, at: { level: word.next, postings: 0 }, stops: cutPointsOf(word) }));
  let excess = curves.reduce((sum, { word }) => sum + word.multiplier * word.next, 0) - threshold + 1;

  while (excess > 0) {
    let best: { curve: (typeof curves)[number]; stop: CutPoint; rate: number } | undefined;
    for (const curve of curves) {
      const { word, at } = curve;
      const enough = Math.max(0, at.level - Math.ceil(excess / word.multiplier));
      const last = { level: enough, postings: word.estimateAbove(enough) };
      for (const stop of [...curve.stops.filter(({ level }) => level > enough), last]) {
        if (stop.level >= at.level) continue;
        const rate = Math.min(excess, word.multiplier * (at.level - stop.level)) / (stop.postings - at.postings + 1);
        if (best === undefined || rate > best.rate) best = { curve, stop, rate };
      }
    }
    if (best === undefined) break;
    excess -= best.curve.word.multiplier * (best.curve.at.level - best.stop.level);
    best.curve.at = best.stop;
  }
  return {
    levels: new Map(curves.map(({ word, at }) => [word, at.level])),
    postings: curves.reduce((sum, { at }) => sum + at.postings, 0),
  };
}

/** Returns the levels at which a word's lists may be cut. They come from the outline of its longest list. */
function cutPointsOf(word: WordLists): CutPoint[] {
  const longest = word.lists.toSorted((a, b) => b.unread - a.unread).at(0);
  return [...new Set(longest?.outline)].map((level) => ({ level, postings: word.estimateAbove(level) }));
}
