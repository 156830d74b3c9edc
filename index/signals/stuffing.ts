import { BODY, type Evidence, TITLE, type Word } from '../model/mod.js';
import { type QueryShares, shareWhere } from './signal.js';

/** A word that occurs in the body less often than this is never taken for stuffing. */
const MIN_REPEATS = 6;
/** The limit is above one word in eight, which honest but terse reference pages reach. */
const MAX_DENSITY = 1 / 6;
/** A pasted phrase is noticed among other text only if it has at most this many words. */
const MAX_PERIOD = 12;
const MIN_TITLE_REPEATS = 3;
const MAX_TITLE_DENSITY = 1 / 3;

/** Returns the share of the query, from 0 to 1, that the page repeats unnaturally often or regularly. */
export function stuffing(evidence: Evidence, { typed }: QueryShares): number {
  return shareWhere(typed, (word) => isStuffed(evidence, word));
}

/** Tells whether the page is stuffed with any word that the user typed. `words` are in the evidence's order. */
export function isStuffedFor(evidence: Evidence, words: readonly Word[]): boolean {
  return words.some(({ weight }, word) => weight >= 1 && isStuffed(evidence, word));
}

function isStuffed({ counts, lengths, bodyPositions }: Evidence, word: number): boolean {
  const inTitle = counts[word][TITLE];
  const inBody = counts[word][BODY];
  if (inTitle >= MIN_TITLE_REPEATS && inTitle > MAX_TITLE_DENSITY * lengths[TITLE]) return true;
  return inBody >= MIN_REPEATS && (inBody > MAX_DENSITY * lengths[BODY] || isPeriodic(bodyPositions[word]));
}

/** Tells whether most occurrences repeat the same short gap, as they do in a phrase that is pasted over and over. */
function isPeriodic(positions: number[]): boolean {
  let repeats = 0;
  for (let i = 2; i < positions.length; i++) {
    const gap = positions[i] - positions[i - 1];
    if (gap <= MAX_PERIOD && gap === positions[i - 1] - positions[i - 2]) repeats++;
  }
  return repeats >= MIN_REPEATS && repeats > (2 / 3) * positions.length;
}
