/**
 * PageRank in whole numbers. Each function here is exact and never falls when its input rises, so ranks that start at
 * the base only rise, and come to rest at the same values in whatever order the sums are made.
 */

/** A rank of 1. */
export const RANK_UNIT: number = 2 ** 24;
export const BASE_RANK: number = Math.round(0.15 * RANK_UNIT);
/** Keeps every product below 2^53. */
export const MAX_RANK: number = 2 ** 44;
const STORED_BITS = 16;

/** What a page passes along each of its links: 0.85 of its rank, split evenly. */
export function shareOf(rank: number, outDegree: number): number {
  return Math.floor((17 * rank) / (20 * outDegree));
}

/**
 * What a page gets from one host whose links bring it `sum`. Up to 1 it counts in full, and beyond as 2 - 1 / sum, so
 * no number of pages lets a host give more than 2. The page's own host counts half.
 */
export function hostVote(sum: number, own: boolean): number {
  const vote = sum <= RANK_UNIT ? sum : 2 * RANK_UNIT - Math.ceil((RANK_UNIT * RANK_UNIT) / sum);
  return own ? Math.floor(vote / 2) : vote;
}

/** Rounds to 16 bits, so that a faint echo of a far change does not rewrite the page's entry. */
export function roundRank(rank: number): number {
  let step = 1;
  while (rank >= step * 2 ** STORED_BITS) step *= 2;
  return Math.round(rank / step) * step;
}
