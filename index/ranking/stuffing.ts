import { FIELDS } from '../document.js';
import type { Word } from '../query/query.js';
import type { Evidence } from '../shard.js';
import type { WordShare } from './wording.js';

const TITLE = FIELDS.indexOf('title');
const BODY = FIELDS.indexOf('body');
const URL_PATH = FIELDS.indexOf('url');
const ANCHORS = FIELDS.indexOf('anchors');

/** A word that occurs in the body less often than this is never taken for stuffing. */
const MIN_REPEATS = 6;
/** The limit is above one word in eight, which honest but terse reference pages reach. */
const MAX_DENSITY = 1 / 6;
/** A pasted phrase is noticed among other text only if it has at most this many words. */
const MAX_PERIOD = 12;
const MIN_TITLE_REPEATS = 3;
const MAX_TITLE_DENSITY = 1 / 3;

/** The share of the query, from 0 to 1, that the page repeats unnaturally often or regularly. */
export function stuffing(evidence: Evidence, words: readonly WordShare[]): number {
  return words.reduce((sum, { word, share }) => sum + (isStuffed(evidence, word) ? share : 0), 0);
}

/** Whether the page is stuffed with any word that the user typed. `words` are parallel to the evidence's arrays. */
export function isStuffedFor(evidence: Evidence, words: readonly Word[]): boolean {
  return words.some(({ weight }, word) => weight >= 1 && isStuffed(evidence, word));
}

/** From 0 to 1: the share of the query that links say of the page, and the page does not. */
export function hearsay({ counts }: Evidence, words: readonly WordShare[]): number {
  const isHearsay = (count: number[]): boolean =>
    count[ANCHORS] > 0 && count[TITLE] + count[URL_PATH] + count[BODY] === 0;
  return words.reduce((sum, { word, share }) => sum + (isHearsay(counts[word]) ? share : 0), 0);
}

function isStuffed({ counts, lengths, bodyPositions }: Evidence, word: number): boolean {
  const inTitle = counts[word][TITLE];
  const inBody = counts[word][BODY];
  if (inTitle >= MIN_TITLE_REPEATS && inTitle > MAX_TITLE_DENSITY * lengths[TITLE]) return true;
  return inBody >= MIN_REPEATS && (inBody > MAX_DENSITY * lengths[BODY] || isPeriodic(bodyPositions[word]));
}

/** Whether most occurrences come at the same short distance as the one before, as in a phrase pasted over and over. */
function isPeriodic(positions: number[]): boolean {
  let beats = 0;
  for (let i = 2; i < positions.length; i++) {
    const gap = positions[i] - positions[i - 1];
    if (gap <= MAX_PERIOD && gap === positions[i - 1] - positions[i - 2]) beats++;
  }
  return beats >= MIN_REPEATS && beats > (2 / 3) * positions.length;
}
