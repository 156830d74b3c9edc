import type { Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** Returns the share of the query's pairs of adjacent words, framing words included, that the page has in that order. */
export function wording({ bodyPositions }: Evidence, { sequence }: QueryShares): number {
  let pairs = 0;
  for (let i = 1; i < sequence.length; i++) {
    pairs += Number(isFollowed(bodyPositions[sequence[i - 1]], bodyPositions[sequence[i]]));
  }
  return pairs === 0 ? 0 : pairs / (sequence.length - 1);
}

function isFollowed(lefts: number[], rights: number[]): boolean {
  for (let l = 0, r = 0; l < lefts.length && r < rights.length;) {
    if (rights[r] === lefts[l] + 1) return true;
    if (rights[r] <= lefts[l]) r++;
    else l++;
  }
  return false;
}
