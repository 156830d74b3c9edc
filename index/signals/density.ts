import { BODY, type Evidence } from '../model/mod.js';
import type { QueryShares } from './signal.js';

/** A word earns half of its share if it makes up this much of the text. */
const HALF_DENSITY = 0.006;
/** This many words are added to every text, so that one mention does not make a very short page dense. */
const ADDED_WORDS = 400;

/** Measures, from 0 to 1, how much of the whole page is about the query. A long page that only mentions it has little. */
export function density({ counts, lengths }: Evidence, { withVariants }: QueryShares): number {
  const half = HALF_DENSITY * (lengths[BODY] + ADDED_WORDS);
  return withVariants.reduce(
    (sum, { word, share }) => sum + (share * counts[word][BODY]) / (counts[word][BODY] + half),
    0,
  );
}
