import { ANCHORS, type Evidence } from '../model/mod.js';
import { prior } from './prior.js';
import { hasOwn, isInTitle, type QueryShares } from './signal.js';

/** A word earns half of its share if it makes up this much of the text of the links. */
const HALF_DENSITY = 0.02;
const ADDED_WORDS = 5;
/** Links that bring no PageRank are believed this far. */
const LEAST_TRUST = 0.3;
/** Links often write a page's name in another form than its title does, so a word of a linked page's title earns this much. */
const BY_TITLE = 0.7;

/**
 * Measures, from 0 to 1, how much of what links say of the page is the query. A much linked page gains only for the words that
 * are common among its links, and a word counts only if the page has it too.
 */
export function linkText(evidence: Evidence, { withParts }: QueryShares): number {
  const half = HALF_DENSITY * (evidence.lengths[ANCHORS] + ADDED_WORDS);
  const said = withParts.reduce((sum, { word, share }) => {
    const count = hasOwn(evidence, word) ? evidence.counts[word][ANCHORS] : 0;
    const least = evidence.lengths[ANCHORS] > 0 && isInTitle(evidence, word) ? BY_TITLE : 0;
    return sum + share * Math.max(least, count / (count + half));
  }, 0);
  return said * (LEAST_TRUST + (1 - LEAST_TRUST) * prior(evidence));
}
