import { ANCHORED_TERM } from '../analysis/sections.js';
import type { Evidence } from '../model/mod.js';
import { headingMatches } from './heading-matches.js';
import type { QueryShares } from './signal.js';

/** A definition that has every word counts as much as a heading that is this much the query. */
const DEFINITION = 0.75;

/**
 * Measures, from 0 to 1, how much one heading is like the query: the share of the query that it has, times the share of it
 * that is the query. The length of a defined term does not count, since a function's parameters follow its name.
 */
export function headings(evidence: Evidence, query: QueryShares): number {
  let best = 0;
  for (const { depth, ofQuery, ofHeading } of headingMatches(evidence, query)) {
    if (depth < ANCHORED_TERM) best = Math.max(best, ofQuery * ofHeading);
    else if (depth === ANCHORED_TERM) best = Math.max(best, DEFINITION * ofQuery * ofQuery);
  }
  return best;
}
