import type { Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** Words that are further apart than this do not count as close. */
const MAX_DISTANCE = 5;

/** Measures, from 0 to 1, how often and how closely neighbouring query words occur together in the page. */
export function proximity({ titlePositions, bodyPositions }: Evidence, { withParts: words }: QueryShares): number {
  let sum = 0;
  for (let i = 1; i < words.length; i++) {
    const left = words[i - 1];
    const right = words[i];
    const pairs =
      closeness(titlePositions[left.word], titlePositions[right.word]) +
      closeness(bodyPositions[left.word], bodyPositions[right.word]);
    // The measure saturates: one adjacent pair earns half of what any number would.
    sum += (Math.min(left.share, right.share) * pairs) / (1 + pairs);
  }
  return sum;
}

/** Pairs each occurrence with the next of the other word. An identifier and its part, at one position, are no pair. */
function closeness(lefts: number[], rights: number[]): number {
  let sum = 0;
  for (let l = 0, r = 0; l < lefts.length && r < rights.length;) {
    const distance = lefts[l] < rights[r] ? rights[r] - lefts[l++] : lefts[l] - rights[r++];
    if (distance > 0 && distance <= MAX_DISTANCE) sum += 1 / (distance * distance);
  }
  return sum;
}
