import { floorLog2 } from '../encoding/bits.js';
import { type Evidence, type PageSimilarity, SIMILARITY_UNIT } from '../model/mod.js';

/** A page is judged by its own vector with this weight, and by that of its best passage with the rest. */
const PAGE_SHARE = 0.4;

/** Returns a page's similarity to the query as a cosine. */
export function closeness({ page, bestPassage }: PageSimilarity): number {
  return (PAGE_SHARE * page + (1 - PAGE_SHARE) * bestPassage) / SIMILARITY_UNIT;
}

/**
 * Returns the cosine from which a page that has none of the words is a result. It rises with the number of pages, as
 * that of the page which is closest by mere chance does.
 */
export function leastCloseness(pages: number): number {
  return Math.min(0.45, 0.22 + 0.015 * floorLog2(pages + 1));
}

/**
 * Turns the similarities of a window's pages into scores: each cosine times `unit`, and none below 0. A page with no vectors gets the
 * median, so that it neither gains nor loses by that.
 */
export function meaningScores(similarities: (PageSimilarity | undefined)[], unit: number): number[] {
  const known = similarities.flatMap((similarity) => (similarity ? closeness(similarity) : [])).sort((a, b) => a - b);
  const median = known[known.length >> 1];
  return similarities.map((similarity) =>
    known.length === 0 ? 0 : unit * ((similarity ? closeness(similarity) : median) - Math.min(0, known[0])),
  );
}

export function meaning({ meaning: score = 0 }: Evidence): number {
  return score;
}
