import { FIELDS } from '../document.js';
import type { Evidence } from '../shard.js';

const TITLE = FIELDS.indexOf('title');
const HEADINGS = FIELDS.indexOf('headings');
/** Words further apart than this say nothing about each other. */
const REACH = 5;
/** The meetings of two words that earn half of what any number would. */
const HALF_MEETINGS = 1;

/** A word of the query by its index, and its share of the multipliers of the words that it is listed with. */
export interface WordShare {
  word: number;
  share: number;
}

/** From 0 to 1: how often, and how closely, the words that are neighbours in the query stand together in the page. */
export function proximity({ titlePositions, bodyPositions }: Evidence, words: readonly WordShare[]): number {
  let sum = 0;
  for (let i = 1; i < words.length; i++) {
    const left = words[i - 1];
    const right = words[i];
    const meetings =
      closeness(titlePositions[left.word], titlePositions[right.word]) +
      closeness(bodyPositions[left.word], bodyPositions[right.word]);
    sum += (Math.min(left.share, right.share) * meetings) / (HALF_MEETINGS + meetings);
  }
  return sum;
}

/** Each occurrence meets the next one of the other word. An identifier shares a position with its part: no meeting. */
function closeness(lefts: number[], rights: number[]): number {
  let sum = 0;
  for (let l = 0, r = 0; l < lefts.length && r < rights.length;) {
    const distance = lefts[l] < rights[r] ? rights[r] - lefts[l++] : lefts[l] - rights[r++];
    if (distance > 0 && distance <= REACH) sum += 1 / (distance * distance);
  }
  return sum;
}

/** From 0 to 1: the share of the query that the title has, times the share of the title that is the query. */
export function titleMatch({ titlePositions, lengths }: Evidence, words: readonly WordShare[]): number {
  const places: number[] = [];
  let ofQuery = 0;
  for (const { word, share } of words) {
    if (titlePositions[word].length === 0) continue;
    ofQuery += share;
    if (!places.includes(titlePositions[word][0])) places.push(titlePositions[word][0]);
  }
  return ofQuery * Math.min(1, places.length / Math.max(1, lengths[TITLE]));
}

/** From 0 to 1: the share of the query that stands in the title or a heading, where a page defines what others mention. */
export function headingMatch({ counts }: Evidence, words: readonly WordShare[]): number {
  return words.reduce(
    (sum, { word, share }) => sum + (counts[word][TITLE] + counts[word][HEADINGS] > 0 ? share : 0),
    0,
  );
}
