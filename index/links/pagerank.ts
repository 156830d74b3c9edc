/**
 * PageRank is computed in integers. Each function here is exact and monotonic, so ranks that start at the base only
 * rise, and each round gives the same values in whatever order its sums are made.
 */

/**
 * This integer stands for a PageRank of 1. Ranks are not rescaled to sum to 1, since a common factor would rewrite
 * every page's rank after each change. So 0.15 is the least rank, and 1 is that of each page in a closed ring of hosts.
 */
export const RANK_UNIT: number = 2 ** 24;
export const BASE_RANK: number = Math.round(0.15 * RANK_UNIT);
/** This limit keeps every product below 2^53. */
export const MAX_RANK: number = 2 ** 44;
const STORED_BITS = 16;

/** Returns what a page passes along each of its links: 0.85 of its rank, split evenly. */
export function shareOf(rank: number, outDegree: number): number {
  return Math.floor((17 * rank) / (20 * outDegree));
}

/**
 * Returns the rank that a page gets from one host whose links bring it `sum`. A sum of up to 1 counts in full, and a
 * larger one as 2 - 1 / sum, so no number of pages lets a host give more than 2. The page's own host counts half.
 */
export function hostVote(sum: number, own: boolean): number {
  const vote = sum <= RANK_UNIT ? sum : 2 * RANK_UNIT - Math.ceil((RANK_UNIT * RANK_UNIT) / sum);
  return own ? Math.floor(vote / 2) : vote;
}

/** Rounds to 16 significant bits, so that a tiny change from far away in the graph does not rewrite the stored rank. */
export function roundRank(rank: number): number {
  let step = 1;
  while (rank >= step * 2 ** STORED_BITS) step *= 2;
  return Math.round(rank / step) * step;
}
