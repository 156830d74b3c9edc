import { ANCHORED_TERM } from '../analysis/sections.js';
import type { Evidence } from '../model/mod.js';
import { headingMatches } from './heading-matches.js';
import type { QueryShares } from './signal.js';

/**
 * Measures, from 0 to 1, how much one defined term is the query and nothing else. That tells the entry of a glossary or of a
 * list of options from a longer term, such as a function that has the word among its parameters.
 */
export function definition(evidence: Evidence, query: QueryShares): number {
  return headingMatches(evidence, query).reduce(
    (best, { depth, ofQuery, ofHeading }) => (depth < ANCHORED_TERM ? best : Math.max(best, ofQuery * ofHeading)),
    0,
  );
}
