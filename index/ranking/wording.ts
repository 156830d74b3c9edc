import { FIELDS } from '../document.js';
import type { Evidence } from '../shard.js';

const TITLE = FIELDS.indexOf('title');
/** Words further apart than this say nothing about each other. */
const REACH = 5;

/** A word that scores: its index in the query, and its share of all the multipliers. */
export interface WordShare {
  word: number;
  share: number;
}

/** From 0 to 1: how often, and how closely, the words that are neighbours in the query stand together in the page. */
export function proximity({ titlePositions, bodyPositions }: Evidence, words: readonly WordShare[]): number {
  let sum = 0;
  for (let i = 1; i < words.length; i++) {
    const [left, right] = [words[i - 1], words[i]];
    const meetings =
      closeness(titlePositions[left.word], titlePositions[right.word]) +
      closeness(bodyPositions[left.word], bodyPositions[right.word]);
    sum += (Math.min(left.share, right.share) * meetings) / (1 + meetings);
  }
  return sum;
}

function closeness(lefts: number[], rights: number[]): number {
  let sum = 0;
  for (let l = 0, r = 0; l < lefts.length && r < rights.length;) {
    const distance = lefts[l] < rights[r] ? rights[r] - lefts[l++] : lefts[l] - rights[r++] + 1;
    if (distance <= REACH) sum += 1 / (distance * distance);
  }
  return sum;
}

/** From 0 to 1: the share of the query that the title has, times the share of the title that is the query. */
export function titleMatch({ counts, lengths }: Evidence, words: readonly WordShare[]): number {
  const found = words.filter(({ word }) => counts[word][TITLE] > 0);
  const ofQuery = found.reduce((sum, { share }) => sum + share, 0);
  return ofQuery * Math.min(1, found.length / Math.max(1, lengths[TITLE]));
}
