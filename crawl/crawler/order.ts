/** What is known of a URL's standing. */
export interface Standing {
  /** Links to it from the pages of its own host. */
  inlinks: number;
  /** Links to it from other hosts. */
  cited?: number;
  /** Its PageRank, from 0.15 for a page that nothing links to. */
  rank?: number;
}

const CITATION_WEIGHT = 4;
const RANK_WEIGHT = 16;
/** Coarse steps, so that a new link seldom moves a URL in the queue on disk. */
const STEPS_PER_DOUBLING = 3;
const MAX_STEP = 63;
const MAX_DEPTH = 15;

export const FIRST = 0;
export const LAST: number = (MAX_STEP + 2) * (MAX_DEPTH + 1);

/** At least 1. It orders the frontier and weighs the refresh budget. */
export function importance({ inlinks, cited = 0, rank = 0 }: Standing): number {
  return 1 + inlinks + CITATION_WEIGHT * cited + RANK_WEIGHT * rank;
}

/** A URL's place in its host's queue, between `FIRST` and `LAST`: seeds, then by importance, then the shallowest. */
export function placeInQueue(standing: Standing, depth: number): number {
  if (depth === 0) return FIRST;
  const step = Math.min(MAX_STEP, Math.floor(STEPS_PER_DOUBLING * Math.log2(importance(standing))));
  return (MAX_STEP - step + 1) * (MAX_DEPTH + 1) + Math.min(depth, MAX_DEPTH);
}
