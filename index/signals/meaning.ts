import { type Evidence, type PageSimilarity, SIMILARITY_UNIT } from '../model/mod.js';

/** A page is judged by its own vector with this weight, and by that of its best passage with the rest. */
const PAGE_SHARE = 0.5;

/** Returns a page's similarity to the query as a cosine. */
export function closeness({ page, bestPassage }: PageSimilarity): number {
  return (PAGE_SHARE * page + (1 - PAGE_SHARE) * bestPassage) / SIMILARITY_UNIT;
}

/**
 * Turns the similarities of a window's pages into scores, of which the least is 0. A page with no vectors gets the
 * median, so that it neither gains nor loses by that.
 */
export function meaningScores(similarities: (PageSimilarity | undefined)[], bestScore: number): number[] {
  const known = similarities.flatMap((similarity) => (similarity ? closeness(similarity) : [])).sort((a, b) => a - b);
  const median = known[known.length >> 1];
  return similarities.map((similarity) =>
    known.length === 0 ? 0 : bestScore * ((similarity ? closeness(similarity) : median) - Math.min(0, known[0])),
  );
}

export function meaning({ meaning: score = 0 }: Evidence): number {
  return score;
}
