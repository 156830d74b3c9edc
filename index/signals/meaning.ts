import { floorLog2 } from '../encoding/bits.js';
import { type Evidence, type PageSimilarity, SIMILARITY_UNIT } from '../model/mod.js';

/** For a query in prose, a page is judged by its own vector with this weight, and by that of its best passage with the rest. */
const PAGE_SHARE = 0.5;

/**
 * Returns a page's similarity to the query as a cosine. `prose` says how far the query is prose, up to 1. A name or an
 * identifier seeks one entry of a page, so then only the best passage counts.
 */
export function closeness({ page, bestPassage }: PageSimilarity, prose = 1): number {
  return (bestPassage + PAGE_SHARE * prose * (page - bestPassage)) / SIMILARITY_UNIT;
}

/**
 * Returns the cosine from which a page that has none of the words is a result. It rises with the number of pages, as
 * that of the page which is closest by mere chance does.
 */
export function leastCloseness(pages: number): number {
  return Math.min(0.45, 0.22 + 0.015 * floorLog2(pages + 1));
}

/**
 * Turns the similarities of a window's pages into scores: each cosine times `best` and `prose`, and none below 0. A page with
 * no vectors gets the median, so that it neither gains nor loses by that.
 */
export function meaningScores(similarities: (PageSimilarity | undefined)[], best: number, prose: number): number[] {
  const cosines = similarities.map((similarity) => similarity && closeness(similarity, prose));
  const known = cosines.filter((cosine) => cosine !== undefined).sort((a, b) => a - b);
  const median = known[known.length >> 1];
  return cosines.map((cosine = median) => (known.length === 0 ? 0 : best * prose * (cosine - Math.min(0, known[0]))));
}

export function meaning({ meaning: score = 0 }: Evidence): number {
  return score;
}
