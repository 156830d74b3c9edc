import type { Evidence } from '../model/mod.js';

/** Maps PageRank to between 0 and 1, so that no number of links can earn more than the signal's weight. */
export function prior({ rank = 1 }: Evidence): number {
  return rank / (1 + rank);
}
